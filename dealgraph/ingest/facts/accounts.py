"""This module merges rows of accounts. A restatement is a new version with its own date, beside the first."""

from collections.abc import Sequence

import polars as pl

from dealgraph.graph.accounts_to_quote import COMPANY_YEAR, FIGURES, HAS_RESULTS, mark_latest
from dealgraph.graph.schema import FINANCIALS, OTHER_ACCOUNT_FIGURES, REPORTED, GraphTables
from dealgraph.ingest.facts.earlier_values import with_earlier_values
from dealgraph.ingest.facts.merge_expressions import known_later, origins, with_id
from dealgraph.ingest.identity.company_keys import CompanyKeys

_VERSION = (*COMPANY_YEAR, *FIGURES)
_YEAR_IN_CURRENCY = (*COMPANY_YEAR, "currency")


def account_tables(financials: pl.DataFrame, keys: CompanyKeys) -> GraphTables:
    """Return a node for each distinct revenue and profit of a company's year, and the link from its company."""
    stated = _without_replaced_results(keys.replace_keys(financials, "company"))
    of_one_file = (*COMPANY_YEAR, "series", "date", HAS_RESULTS)
    stated = stated.with_columns(disputed=HAS_RESULTS & (pl.struct(FIGURES).n_unique().over(of_one_file) > 1))
    # A row with neither revenue nor profit only adds its figures to the versions in its currency, if there are any.
    adds_figures = ~HAS_RESULTS & HAS_RESULTS.any().over(_YEAR_IN_CURRENCY)
    versions = stated.filter(~adds_figures).group_by(_VERSION)
    nodes = versions.agg(
        pl.col("date").min(),
        pl.col("filed", "disputed").any(),
        *(known_later(flag, pl.col(flag)) for flag in ("filed", "disputed")),
        pl.col("period_end").sort_by("date", "period_end", nulls_last=True).first(),
        origins(),
        confirmed=pl.col("date").max(),
    )
    nodes = with_id(mark_latest(nodes, "confirmed"), *_VERSION)
    for figure in OTHER_ACCOUNT_FIGURES:
        nodes = _with_figure(nodes, stated, figure)
    nodes = with_earlier_values(nodes, _earlier_figures(nodes, stated), ["id"], OTHER_ACCOUNT_FIGURES)
    return {FINANCIALS: nodes, REPORTED: nodes.select(start="company", end="id")}


def _without_replaced_results(stated: pl.DataFrame) -> pl.DataFrame:
    """Blank the revenue and profit of an earlier version's row, which stays only for a column that its file lost."""
    is_current = pl.col("source") == pl.col("series")
    is_replaced = ~is_current & (is_current & HAS_RESULTS).any().over(*COMPANY_YEAR, "series", "date")
    return stated.with_columns(pl.when(~is_replaced).then(name) for name in ("revenue", "profit"))


def _with_figure(versions: pl.DataFrame, stated: pl.DataFrame, figure: str) -> pl.DataFrame:
    """Add one further figure to each version. `FIGURE_known` dates a value that came later."""
    best = _preferred(_candidates(versions.select("id", *_VERSION), stated, figure), ["id"])
    versions = versions.join(best.select("id", "value", "first_stated", "origin"), on="id", how="left")
    with_its_row = pl.concat_list("origins", "origin").list.drop_nulls().list.unique().list.sort()
    return versions.with_columns(
        pl.when(pl.col("first_stated") > pl.col("date")).then("first_stated").alias(f"{figure}_known"),
        pl.col("value").alias(figure),
        origins=with_its_row,
    ).drop("value", "first_stated", "origin")


def _earlier_figures(versions: pl.DataFrame, stated: pl.DataFrame) -> pl.DataFrame:
    """Return the further figures that each version had `before` each day on which a row may have revised them.

    Where the rows of a year agree on each figure, `FIGURE_known` says all, so that year is left out.
    """
    figures = pl.col(OTHER_ACCOUNT_FIGURES)
    stated = stated.filter(pl.any_horizontal(figures.is_not_null()))
    differing = stated.group_by(_YEAR_IN_CURRENCY).agg(figures.min() != figures.max())
    differing = differing.filter(pl.any_horizontal(figures))
    stated = stated.join(differing, on=_YEAR_IN_CURRENCY, how="semi", nulls_equal=True)
    days = stated.select(*_YEAR_IN_CURRENCY, before="date").unique()
    earlier = versions.select("id", "date", *_VERSION).join(days, on=_YEAR_IN_CURRENCY, nulls_equal=True)
    earlier = earlier.filter(pl.col("date") < pl.col("before"))
    if earlier.is_empty():
        return versions.clear().with_columns(before="date")
    key = ["id", "before"]
    for figure in OTHER_ACCOUNT_FIGURES:
        candidates = _candidates(earlier, stated, figure).filter(pl.col("stated_on") < pl.col("before"))
        best = _preferred(candidates, key).select(*key, pl.col("value").alias(figure))
        earlier = earlier.join(best, on=key, how="left")
    return earlier


def _candidates(versions: pl.DataFrame, stated: pl.DataFrame, figure: str) -> pl.DataFrame:
    """Pair each version with each `value` of a figure that a row of its year states in its currency."""
    values = stated.select(*_VERSION, "filed", "origin", value=figure, stated_on="date").drop_nulls("value")
    values = values.with_columns(first_stated=pl.col("stated_on").min().over(*_YEAR_IN_CURRENCY, "value"))
    return versions.join(values, on=_YEAR_IN_CURRENCY, nulls_equal=True)


def _preferred(candidates: pl.DataFrame, key: Sequence[str]) -> pl.DataFrame:
    """Return one candidate for each `key`. The version's own rows come first, then a filing, then the newest."""
    is_own = pl.all_horizontal(pl.col(name).eq_missing(pl.col(f"{name}_right")) for name in ("revenue", "profit"))
    return candidates.sort(is_own, "filed", "stated_on", "value", "origin", descending=True).unique(key, keep="first")
