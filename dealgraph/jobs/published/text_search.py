"""This module searches today's companies in a user's own words, and says how it read them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from dealgraph.errors import InputError
from dealgraph.formatting import listing
from dealgraph.graph.runs import Run
from dealgraph.jobs.company_index import CompanyIndex
from dealgraph.jobs.published.files import require_model, run_path
from dealgraph.jobs.read_context import ReadContext, cached_in_context
from dealgraph.models.array_types import Indices
from dealgraph.models.descriptions.search import SearchResult

LONGEST_TEXT = 5_000  # characters
LEAST_SCORE = 0.2
GOOD_MATCH = 0.8  # as a share of the best company's score
_TELLING_WEIGHT = 0.5  # as a share of the most telling word's
_WORDS_SHOWN, _RELATED_SHOWN = 8, 3


@dataclass(frozen=True)
class TextSearch:
    """This is the outcome of one search."""

    run: Run
    _index: CompanyIndex
    _result: SearchResult
    _context: ReadContext

    @cached_property
    def matches(self) -> pl.DataFrame:
        """Return the matching companies, the best first: each one's `position` in the directory, `score` and `row`."""
        rows = np.flatnonzero(self._result.scores >= LEAST_SCORE)
        found = pl.DataFrame(
            {"stored_id": self._index.ids.gather(rows), "row": rows, "score": self._result.scores[rows]}
        )
        found = found.join(self._context.directory.redirects, on="stored_id").cast({"score": pl.Float64})
        return found.sort("score", "position", descending=[True, False]).unique(
            "position", keep="first", maintain_order=True
        )

    @property
    def good_matches(self) -> pl.DataFrame:
        """Return the matches that come near the best one."""
        return self.matches.filter(pl.col("score") >= GOOD_MATCH * pl.col("score").max())

    def flag_matches(self, least_share: float = GOOD_MATCH, *, with_all_words: bool = False) -> pl.Series:
        """Flag the matches that have at least this share of the best score, and if asked, every word of the query."""
        near_best = self.matches.filter(pl.col("score") >= least_share * pl.col("score").max())
        if with_all_words:
            rows = self._index.texts.texts_with_all(self._result.words)
            near_best = near_best.filter(pl.col("row").is_in(rows.tolist()))
        return pl.repeat(False, len(self._context.directory.ids), eager=True).scatter(near_best["position"], True)

    def matched_words(self, rows: Indices) -> list[list[str]]:
        """Return the words by which each of these rows of `matches` was found."""
        return self._index.texts.matched_words(self._result.words, rows)

    @property
    def telling_words(self) -> tuple[str, ...]:
        """Return the words of the query that say much, as the texts spell them, the most telling first."""
        words = sorted((word for word in self._result.words if word.weight), key=lambda word: -word.weight)
        telling = (word for word in words if word.weight >= _TELLING_WEIGHT * words[0].weight)
        closest = ((word, self._index.texts.spellings(word.terms[:1])[0]) for word in telling)
        return tuple(term for word, term in closest if term.removesuffix("s") == word.word.removesuffix("s"))

    def notes(self) -> list[str]:
        """Say which words were searched for, with the others that count as them, and which were left out."""
        words = sorted((word for word in self._result.words if len(word.terms)), key=lambda word: -word.weight)
        readings = []
        for word in words[:_WORDS_SHOWN]:
            start = word.word.removesuffix("s")[:4]  # other forms of the same word would tell a reader nothing
            related = [text for text in self._index.texts.spellings(word.terms) if not text.startswith(start)]
            readings.append(f"{word.word} (or {', '.join(related[:_RELATED_SHOWN])})" if related else word.word)
        more = f"; and {len(words) - _WORDS_SHOWN} lesser words" if len(words) > _WORDS_SHOWN else ""
        notes = [f"The text was read as: {'; '.join(readings)}{more}."] if words else []
        if unknown := [word.word for word in self._result.words if not len(word.terms)]:
            left_out = listing([f'"{word}"' for word in unknown], _WORDS_SHOWN)
            notes.append(f"Left out, since no company's text has a like word: {left_out}.")
        if self._result.lacked_model:
            notes.append("No word vectors are at hand, so a word that no company's text has cannot be read by meaning.")
        return notes or ["The text has no word that says what a company does."]


def search_companies(context: ReadContext, text: str) -> TextSearch:
    """Search the current index of descriptions."""
    if len(text) > LONGEST_TEXT:
        raise InputError(f"--about takes at most {LONGEST_TEXT:,} characters. A sentence or two works best.")
    run = context.run("descriptions")
    require_model(context, run)
    index = _cached_index(context)
    return TextSearch(run, index, index.search(text), context)


@cached_in_context
def _cached_index(context: ReadContext) -> CompanyIndex:
    return CompanyIndex.load(run_path(context, context.current_runs["descriptions"], "index.json").parent)
