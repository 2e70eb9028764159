"""Patents, counted once an invention, and portfolios."""

import polars as pl

from dealgraph.graph.schema import FILED, PATENT, PATENTS_IN, TECHNOLOGY, Tables
from dealgraph.ingest.codes import holdings
from dealgraph.ingest.dates import period_start
from dealgraph.ingest.facts.merging import first_known, origins
from dealgraph.ingest.identity.companies import Identity
from dealgraph.ingest.tables import Rows


def derive(rows: Rows, identity: Identity) -> Tables:
    patents = _inventions(_publications(rows["patents"]))
    filed = identity.resolve(patents.select("id", "date", "codes", company="assignees").explode("company"), "company")
    filed = filed.unique(["id", "company"])
    summed = (
        holdings(filed, "group")
        .group_by(start="company", end="technology", year=pl.col("date").dt.year().cast(pl.Int64))
        .agg(pl.col("weight").sort().sum().round(9))
        .with_columns(counted=False, origins=pl.lit([], pl.List(pl.String)))
    )
    weights = pl.concat([summed, _portfolios(rows, identity)], how="diagonal")
    return {
        PATENT: patents,
        FILED: filed.select(start="company", end="id"),
        PATENTS_IN: weights,
        TECHNOLOGY: weights.select(id=pl.col("end").unique()).with_columns(code="id"),
    }


def _publications(stated: pl.DataFrame) -> pl.DataFrame:
    """One row a number, from all files. What a row dated later adds was not public at first, and is left out."""
    timely = (period_start(pl.col("date"), pl.col("precision")) <= pl.col("date").min().over("id")).fill_null(True)
    stated = stated.with_columns(timely=timely).sort("date", "precision", "title", "application", nulls_last=True)
    publications = stated.group_by("id").agg(
        pl.col("date", "precision").first(),
        pl.col("assignees", "codes").filter("timely").explode().drop_nulls().unique().sort(),
        *map(first_known, ("title", "application", "earlier_publication")),
        origins(),
    )
    return publications.drop_nulls("date")


def _inventions(publications: pl.DataFrame) -> pl.DataFrame:
    """An application and its grant are one invention, dated by the first that has both holders and codes."""
    earlier = publications.select(earlier_publication="id", earlier_application="application")
    publications = publications.join(earlier, on="earlier_publication", how="left")
    application = pl.coalesce("earlier_application", "application")
    invention = pl.coalesce("application " + application, "earlier_publication", "id")
    complete = (pl.col("assignees").list.len() > 0) & (pl.col("codes").list.len() > 0)
    publications = publications.with_columns(invention=invention)
    several = pl.col("invention").is_duplicated()
    columns = ["id", "date", "precision", "title", "assignees", "codes"]
    linked = publications.filter(several).sort(~complete, "date", "id").group_by("invention")
    merged = linked.agg(pl.col(columns).first(), pl.col("origins").explode().sort())
    return pl.concat(frame.select(*columns, "origins") for frame in (publications.filter(~several), merged))


def _portfolios(rows: Rows, identity: Identity) -> pl.DataFrame:
    """Rows of one file add up. Files that overlap count the same patents, so the largest figure stands."""
    stated = identity.resolve(rows["portfolios"].with_columns(date=pl.date("year", 12, 31)), "company")
    key = ["company", "technology", "year"]
    by_file = stated.sort("weight").with_columns(pl.col("weight").sum().over(*key, "source"))
    merged = by_file.group_by(key).agg(pl.col("weight").max(), origins())
    return merged.rename({"company": "start", "technology": "end"}).with_columns(counted=True)
