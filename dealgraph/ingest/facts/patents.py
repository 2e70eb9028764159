"""This module merges rows of patents into inventions, and weighs each company's patents by technology and year."""

import polars as pl

from dealgraph.frame_operations import join_lists
from dealgraph.graph.schema import FILED, PATENT, PATENTS_IN, TECHNOLOGY, GraphTables
from dealgraph.ingest.facts.merge_expressions import first_known, indexable, origins
from dealgraph.ingest.facts.padded_dates import shown_date
from dealgraph.ingest.identity.company_keys import CompanyKeys
from dealgraph.ingest.ledger.table_schemas import LedgerTables
from dealgraph.ingest.values.dates import period_start
from dealgraph.ingest.values.patent_codes import technology_weights


def patent_tables(rows: LedgerTables, keys: CompanyKeys) -> GraphTables:
    """Return the patents with their assignees, and the technologies with each company's weight in them."""
    patents = _merge_inventions(_merge_publications(rows["patents"]))
    patents = patents.with_columns(indexable(patents["id"]))
    filed = keys.replace_keys(patents.select("id", "date", "codes", company="assignees").explode("company"), "company")
    filed = filed.unique(["id", "company"])
    summed = (
        technology_weights(filed, "group")
        .group_by(start="company", end="technology", year=pl.col("date").dt.year().cast(pl.Int64))
        .agg(pl.col("weight").sort().sum().round(9))
        .with_columns(counted=False, origins=pl.lit([], pl.List(pl.String)))
    )
    weights = pl.concat([summed, _merge_portfolios(rows, keys)], how="diagonal")
    weights = weights.with_columns(indexable(weights["end"]))
    return {
        PATENT: patents.with_columns(shown_date()),
        FILED: filed.select(start="company", end="id"),
        PATENTS_IN: weights,
        TECHNOLOGY: weights.select(id=pl.col("end").unique()).with_columns(code="id"),
    }


def _merge_publications(stated: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each number, from all files.

    What a row dated later adds was not public at first. It is left out, but for the codes of a patent that had none.
    """
    timely = (period_start(pl.col("date"), pl.col("precision")) <= pl.col("date").min().over("id")).fill_null(True)
    stated = stated.with_columns(timely=timely)
    stated = stated.sort("date", "precision", "title", "application", "written", nulls_last=True)
    publications = stated.group_by("id").agg(
        pl.col("date", "precision", "written").first(),
        pl.col("assignees", "codes").filter("timely").explode().drop_nulls().unique().sort(),
        *map(first_known, ("title", "application", "earlier_publication")),
        origins(),
    )
    later = stated.filter(~pl.col("timely")).select("id", "codes", codes_known="date")
    return _with_later_codes(publications.drop_nulls("date"), later, "id")


def _with_later_codes(patents: pl.DataFrame, others: pl.DataFrame, key: str) -> pl.DataFrame:
    """Give each patent that has no codes the first that `others` state for its `key`, with their `codes_known`."""
    others = (
        others.filter(_has_items("codes")).sort("codes_known", pl.col("codes").list.join(" ")).unique(key, keep="first")
    )
    patents = join_lists(patents, others.select(key, others="codes"), key)
    patents = patents.join(others.drop("codes"), on=key, how="left")
    taken = ~_has_items("codes") & _has_items("others")
    return patents.with_columns(
        codes=pl.when(taken).then(pl.col("others").list.sort()).otherwise("codes"),
        codes_known=pl.when(taken & (pl.col("codes_known") > pl.col("date"))).then("codes_known"),
    ).drop("others")


def _has_items(column: str) -> pl.Expr:
    return pl.col(column).list.len() > 0


def _merge_inventions(publications: pl.DataFrame) -> pl.DataFrame:
    """Merge an application and its grant into one invention, dated by the first that names its holders."""
    earlier = publications.select(earlier_publication="id", earlier_application="application")
    publications = publications.join(earlier, on="earlier_publication", how="left")
    application = pl.coalesce("earlier_application", "application")
    invention = pl.coalesce("application " + application, "earlier_publication", "id")
    publications = publications.with_columns(invention=invention)
    is_linked = pl.col("invention").is_duplicated()
    columns = ["id", "date", "precision", "written", "title", "assignees", "codes"]
    linked = publications.filter(is_linked).sort(~_has_items("assignees"), "date", "id")
    # Codes that came late to the first publication compete with those of the others.
    timely_codes = pl.when(pl.col("codes_known").is_null()).then("codes").otherwise([])
    by_invention = linked.with_columns(codes=timely_codes).group_by("invention")
    merged = by_invention.agg(pl.col(columns).first(), pl.col("origins").explode().sort())
    coded = linked.select("invention", "codes", codes_known=pl.coalesce("codes_known", "date"))
    merged = _with_later_codes(merged, coded, "invention")
    unlinked = publications.filter(~is_linked)
    return pl.concat(frame.select(*columns, "codes_known", "origins") for frame in (unlinked, merged))


def _merge_portfolios(rows: LedgerTables, keys: CompanyKeys) -> pl.DataFrame:
    """Merge the rows of portfolios.

    Rows of one file add up. Files that overlap count the same patents, so the largest figure stands.
    """
    stated = keys.replace_keys(rows["portfolios"].with_columns(date=pl.date("year", 12, 31)), "company")
    key = ["company", "technology", "year"]
    by_file = stated.sort("weight").with_columns(pl.col("weight").sum().over(*key, "series"))
    merged = by_file.group_by(key).agg(pl.col("weight").max(), origins())
    return merged.rename({"company": "start", "technology": "end"}).with_columns(counted=True)
