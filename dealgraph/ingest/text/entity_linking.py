"""This module links stored spans to the companies that the ledger knows. It reads no text.

A name is known from the start if a list of companies has it, and otherwise from its first fact or story. So what is
dated later does not change whom an earlier story names.
"""

from collections.abc import Callable, Iterable, Iterator

import polars as pl

from dealgraph.frame_operations import map_distinct
from dealgraph.ingest.identity import names, records
from dealgraph.ingest.ledger import table_schemas
from dealgraph.ingest.ledger.table_schemas import LedgerTables
from dealgraph.ingest.text.spans import CONFIDENT, INFERRED, NAMED, ORDINARY, OTHER

# A story votes for a name if it infers a company from it, and against if it uses it for something else.
# Later stories may rely on a name that leads by this many votes.
_MIN_VOTES = 2
_MIN_VOTES_FOR_WORD = 3  # An ordinary word needs this many.

_EVIDENCE = pl.col("evidence")
_IS_CONFIDENT = _EVIDENCE.is_in(CONFIDENT)
_NAME_KEY = "name:" + pl.col("name")


def link_spans(
    rows_about: Callable[[pl.Series], LedgerTables], read_batches: Callable[[], Iterable[pl.DataFrame]]
) -> Iterator[pl.DataFrame]:
    """Return the spans that name a company, each with its raw `key`.

    `read_batches` gives the spans with their `story` and `date`, in batches of whole stories. It is called twice:
    the first pass learns the names, and the second links them. `rows_about` is as in `with_story_rows`.
    """
    news_names_by_batch, used_names = [], []
    for spans in read_batches():
        news_names_by_batch.append(_news_names(spans))
        used_names += [spans["core"].unique(), spans["name"].unique().str.to_lowercase()]
    news_names = pl.concat(news_names_by_batch)
    rows = rows_about(pl.concat(used_names).unique())
    parties = rows["parties"].filter(~pl.col("tentative")).join(records.fact_counts(rows), on="key", how="left")
    parties = parties.with_columns(since=records.KNOWN_SINCE)
    votes = _votes(news_names)
    known_names = _known_names(parties, news_names, votes)
    known_tickers = _known_tickers(parties, news_names)
    return (_link_batch(spans, known_names, known_tickers, votes) for spans in read_batches())


def _news_names(spans: pl.DataFrame) -> pl.DataFrame:
    """Return each name of a company or of something else, with the date `since` which it is used.

    A name that the text does not prove to be a company's has a row for each story.
    """
    telling = spans.filter(_IS_CONFIDENT | (_EVIDENCE == OTHER))
    telling = telling.with_columns(story=pl.when(_EVIDENCE != NAMED).then("story"))
    return telling.group_by("name", "core", "ticker", "evidence", "story").agg(since=pl.col("date").min())


def _votes(news_names: pl.DataFrame) -> pl.DataFrame:
    """Return each core's `votes` up to each day: the stories that infer a company, less those that show none."""
    voters = news_names.filter(_EVIDENCE != NAMED).unique(["core", "story", "evidence"])
    by_day = voters.group_by("core", "since").agg(votes=pl.when(_EVIDENCE == INFERRED).then(1).otherwise(-1).sum())
    return by_day.sort("since").with_columns(pl.col("votes").cum_sum().over("core"))


def _known_names(parties: pl.DataFrame, news_names: pl.DataFrame, votes: pl.DataFrame) -> pl.DataFrame:
    """Return for each `lookup_key` the day `since` which it is known.

    `since_as_word` holds where it is an ordinary word, and `since_stated` counts only sources other than news.

    A lookup key is a name's core. A name with an apostrophe also has its core with an apostrophe at the end.
    """
    stated = parties.select("since", name=pl.concat_list("name", "aliases", "former_names"))
    stated = stated.explode("name").drop_nulls()
    stated = stated.with_columns(name=map_distinct(stated["name"], names.variants, pl.List(pl.String))).explode("name")
    cores = map_distinct(stated["name"], lambda name: names.parse(name).core, pl.String)
    stated = stated.with_columns(core=cores, since_as_word="since", since_stated="since")
    agreed = votes.group_by("core").agg(
        since=pl.col("since").filter(pl.col("votes") >= _MIN_VOTES).min(),
        since_as_word=pl.col("since").filter(pl.col("votes") >= _MIN_VOTES_FOR_WORD).min(),
    )
    inferred = news_names.filter(_EVIDENCE == INFERRED).group_by("name", "core").agg(first_use=pl.col("since").min())
    inferred = inferred.join(agreed.drop_nulls("since"), on="core")
    inferred = inferred.with_columns(since=pl.max_horizontal("since", "first_use")).drop("first_use")
    named = news_names.filter(_EVIDENCE == NAMED).select("since", "name", "core")
    known = pl.concat([stated, named, inferred], how="diagonal")
    with_apostrophe = known.filter(pl.col("name").str.contains("'")).with_columns(pl.col("core") + "'")
    known = pl.concat([known, with_apostrophe])
    return known.group_by(lookup_key="core").agg(pl.col("since", "since_as_word", "since_stated").min())


def _known_tickers(parties: pl.DataFrame, news_names: pl.DataFrame) -> pl.DataFrame:
    """Return each `symbol` with the key of its `owner` and the day `since` which it is known."""
    stated = parties.select("since", "name", "key", symbol="tickers", outside_news=True).explode("symbol")
    from_news = news_names.select("since", "name", key=_NAME_KEY, symbol="ticker", outside_news=False)
    known = pl.concat([stated, from_news]).drop_nulls()
    known = known.group_by("symbol", "name", "key", "outside_news").agg(pl.col("since").min())
    initials = map_distinct(known["name"], lambda name: names.initials(names.parse(name)).upper(), pl.String)
    return known.select("symbol", "outside_news", "since", owner="key", is_initials=initials == pl.col("symbol"))


def _link_batch(
    spans: pl.DataFrame, known_names: pl.DataFrame, known_tickers: pl.DataFrame, votes: pl.DataFrame
) -> pl.DataFrame:
    """Give each span its company's `key`, and keep the best of those that overlap."""
    spans = spans.filter(_EVIDENCE != OTHER).sort("date")
    spans = spans.join_asof(votes.rename({"since": "date"}), on="date", by="core", check_sortedness=False)
    # `Macy's` may be Macy's, but `Arvo's` is not Arvos.
    is_possessive = ~_IS_CONFIDENT & pl.col("name").str.contains("(?i)'s?$")
    spans = spans.with_columns(lookup_key=pl.when(is_possessive).then(pl.col("core") + "'").otherwise("core"))
    spans = spans.join(known_names, on="lookup_key", how="left").with_row_index("span")
    spans = spans.join(_ticker_owners(spans, known_tickers), on="span", how="left")
    since = pl.when(_EVIDENCE == ORDINARY).then("since_as_word").otherwise("since")
    name_is_known = (since <= pl.col("date")).fill_null(False)
    # Where a name trails, an inference needs a known company, and a bare use needs one that is known outside the news.
    trails = pl.col("votes").fill_null(0) < 0
    is_stated = (pl.col("since_stated") <= pl.col("date")).fill_null(False)
    links_as_known = name_is_known & pl.col("ticker").is_null() & (_IS_CONFIDENT | is_stated | ~trails)
    links_by_name = (_EVIDENCE == NAMED) | (_IS_CONFIDENT & ~trails) | links_as_known
    linked = spans.with_columns(key=pl.coalesce("owner", pl.when(links_by_name).then(_NAME_KEY))).drop_nulls("key")
    # Of the spans that begin at one place, the longest wins, then a known company, a confident span, a shorter name.
    is_known = name_is_known | pl.col("owner").is_not_null()
    shortness = -pl.col("name").str.len_chars().cast(pl.Int32)
    ranked = linked.sort("story", "start", "end", is_known, _IS_CONFIDENT, shortness, "key", "ticker", "evidence")
    best = ranked.unique(["story", "start"], keep="last").sort("story", "start")
    # A span within a longer one is a part of that name.
    covered_until = pl.col("end").cum_max().shift().over("story").fill_null(0)
    return best.filter(pl.col("start") >= covered_until).drop(
        "span", "lookup_key", "since", "since_as_word", "since_stated", "votes"
    )


def _ticker_owners(spans: pl.DataFrame, known_tickers: pl.DataFrame) -> pl.DataFrame:
    """Return the `owner` of each span that is a ticker.

    Most short words in capitals are somebody's ticker. So the span must also be written as a ticker, or be the
    company's initials, or be used as a company's name while a source other than news gives the ticker.
    """
    symbols = spans.filter(_EVIDENCE != NAMED).select("span", "date", "evidence", "ticker", symbol="name")
    matches = symbols.join(known_tickers, on="symbol").filter(
        pl.col("since") <= pl.col("date"),
        pl.col("ticker").is_not_null() | pl.col("is_initials") | ((_EVIDENCE == INFERRED) & pl.col("outside_news")),
    )
    return matches.sort(~pl.col("is_initials"), "since", "owner").unique("span", keep="first").select("span", "owner")


def to_ledger_rows(linked_batches: Iterable[pl.DataFrame]) -> LedgerTables:
    """Return the rows that linked spans add to the ledger's `parties` and `mentions`."""
    mentions = []
    parties = []
    for linked in linked_batches:
        counts = linked.group_by("source", "row", "article", "date", "sentence", company="key").agg(count=pl.len())
        mentions.append(_as_table("mentions", counts.sort(pl.all())))
        by_name = linked.filter(pl.col("owner").is_null())
        parties.append(_first_rows(by_name.select("source", "row", "key", "name", "ticker", tentative=~_IS_CONFIDENT)))
    tickers = pl.concat_list("ticker").list.drop_nulls()
    stated = _first_rows(pl.concat(parties)).with_columns(tickers=tickers, listed=False)
    return {"parties": _as_table("parties", stated), "mentions": pl.concat(mentions)}


def _first_rows(parties: pl.DataFrame) -> pl.DataFrame:
    """Keep the first row in which each source says the same of a party."""
    return parties.sort(pl.all()).unique(pl.exclude("row"), keep="first", maintain_order=True)


def _as_table(table: str, frame: pl.DataFrame) -> pl.DataFrame:
    """Return the frame with the columns of a ledger table, and its `source` and `origin`."""
    return (
        table_schemas.cast_to_schema(table, frame)
        .with_columns(frame["source"])
        .with_columns(origin=table_schemas.ORIGIN)
    )
