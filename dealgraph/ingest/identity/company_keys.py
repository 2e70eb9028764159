"""This module says which company each raw key means. It is all that the rules for facts know of record linkage."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from dealgraph.ingest.identity import names


@dataclass(frozen=True)
class CompanyKeys:
    """The table has a row for each raw `key`, with these columns.

    - `own_id` is the record's id, and `cluster_id` that of its cluster.
    - `is_company` says whether the files make the cluster a company. `company` is its id, or null for no company.
    - A fact that is dated up to `until` belongs to the company `owner`, which bore the name then.
    - `names` are the record's current spellings, and `words` are those of its main name.
    - `exports` are the vendors' exports that have it, and `in_files` says whether a source other than news does.
    """

    table: pl.DataFrame

    def with_confirmed(self, keys: pl.Series) -> "CompanyKeys":
        """Return the same clusters, where those with one of these keys are companies even if they were tentative."""
        return CompanyKeys(with_companies(self.table, keys))

    @cached_property
    def _companies(self) -> pl.DataFrame:
        return self.table.select("key", _company="company", _owner="owner", _until="until").drop_nulls("_company")

    def replace_keys(self, frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """Replace keys by company ids, as of each row's `date`. Rows that name no company are dropped."""
        owner = pl.when(pl.col("date") <= pl.col("_until")).then("_owner").otherwise("_company")
        for column in columns:
            frame = frame.join(self._companies, left_on=column, right_on="key", maintain_order="left")
            frame = frame.with_columns(owner.alias(column)).drop("_company", "_owner", "_until")
        return frame

    def have_similar_names(self, companies: pl.Series, others: pl.Series) -> pl.Series:
        """Return for each pair of company ids whether any name of one resembles any name of the other."""
        members = self.table.filter(pl.col("company").is_in(pl.concat([companies, others]).implode()))
        spellings = members.group_by("company").agg(pl.col("names").explode().drop_nulls())
        parsed = {company: [*map(names.parse, texts)] for company, texts in spellings.iter_rows()}
        are_similar = [
            any(names.are_similar(one, two) for one in parsed[company] for two in parsed[other])
            for company, other in zip(companies, others, strict=True)
        ]
        return pl.Series(are_similar, dtype=pl.Boolean)


def with_companies(members: pl.DataFrame, confirmed_keys: pl.Series) -> pl.DataFrame:
    """Set `company` to the id of each cluster that the files make a company, or that has a confirmed key."""
    confirmed = members.filter(pl.col("key").is_in(confirmed_keys.drop_nulls().implode()))["cluster_id"]
    is_company = pl.col("is_company") | pl.col("cluster_id").is_in(confirmed.implode())
    return members.with_columns(company=pl.when(is_company).then("cluster_id"))
