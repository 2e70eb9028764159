"""This module finds companies by the first letters of a name, as a user types them."""

import polars as pl

from dealgraph.ingest.identity import names
from dealgraph.ingest.identity.directory import CompanyDirectory

# These are the points of closeness for each way in which the typed text can match a name.
_WITHIN_WORD = -2
_TYPO = 1
_STARTS_WORD = 2
_STARTS_NAME = 4
_EXACT = 6
_CERTAIN = 100
_FEWEST_LETTERS_FOR_TYPO = 4


def search_names(directory: CompanyDirectory, text: str, count: int) -> pl.DataFrame:
    """Return the directory's rows that match best. One point of closeness is worth being e times as well known."""
    typed = " ".join(text.split())[:200].lower()
    if not typed:
        return directory.companies.clear()
    by_alias = _closeness(directory.aliases, typed)
    by_spelling = _closeness(directory.name_keys, names.parse(typed).core or typed)
    # Capitals mean the ticker. In lower case, "ford" may as well be the start of a better-known name.
    ticker_closeness = _CERTAIN if text.strip().isupper() else _EXACT
    by_ticker = directory.by_ticker(pl.DataFrame({"typed": [typed]})).select("id", closeness=pl.lit(ticker_closeness))
    by_typo = _one_typo_away(directory, typed).select("id", closeness=pl.lit(_TYPO))
    hits = pl.concat([by_alias, by_spelling, by_ticker, by_typo])
    if hits.is_empty():
        near = [name.lower() for name in directory.near_names(typed)]
        hits = directory.aliases.filter(pl.col("text").is_in(near)).select("id", closeness=pl.lit(0))
    hits = hits.group_by("id").agg(pl.col("closeness").max())
    positions = directory.ids.search_sorted(hits["id"])
    scores = hits["closeness"] + directory.companies["facts"].gather(positions).log1p()
    # However well known a company is, a typo in its name comes after a name that is typed in full.
    score, closeness = pl.col("score"), pl.col("closeness")
    best_exact = score.filter(closeness >= _EXACT).max()
    capped = pl.when(closeness == _TYPO).then(pl.min_horizontal(score, best_exact)).otherwise(score)
    ranked = hits.with_columns(position=positions, score=scores).sort(
        capped, closeness, score, "position", descending=[True, True, True, False]
    )
    return directory.companies[ranked["position"].head(count)]


def _one_typo_away(directory: CompanyDirectory, typed: str) -> pl.DataFrame:
    """Return the well-known companies whose name is one wrong, missing, extra or swapped letter from the text."""
    from rapidfuzz import distance, process  # only a search needs it

    known = directory.well_known_names
    if len(typed) < _FEWEST_LETTERS_FOR_TYPO:
        return known.clear()
    near = process.extract(typed, known["text"].to_list(), scorer=distance.OSA.distance, score_cutoff=1, limit=None)
    return known[[position for _, _, position in near]] if near else known.clear()


def _closeness(index: pl.DataFrame, typed: str) -> pl.DataFrame:
    text = pl.col("text")
    closeness = (
        pl.when(text == typed)
        .then(_EXACT if len(typed) > 2 else _EXACT - 1)
        .when(text.str.starts_with(typed))
        .then(_STARTS_NAME)
        .when(text.str.contains(f" {typed}", literal=True))
        .then(_STARTS_WORD)
        .otherwise(_WITHIN_WORD)
    )
    return index.filter(text.str.contains(typed, literal=True)).select("id", closeness=closeness)
