"""This module numbers a snapshot's companies, and says who may buy, who is for sale and which pairs are barred."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array, load_npz, save_npz

from dealgraph.graph.snapshot import Snapshot, cached_in_snapshot
from dealgraph.models.array_types import Flags, Indices
from dealgraph.models.row_map import RowMap, differing_rows

READS = ("companies", "deals", "parents", "accounts", "rounds")
_DEEPEST_GROUP = 20
_TIME_TO_CLOSE = "6mo"  # a company that has agreed to be bought still signs deals of its own until then


@dataclass(frozen=True, eq=False)
class Market:
    """A market holds the companies as numbered rows, with the lists that each may be on."""

    # It is sorted by id, and has `exists`, `owned`, `can_buy`, `for_sale`, and `group`, which is the top parent's row.
    companies: pl.DataFrame
    barred: csr_array  # pairs, both ways round, of which one owns or has bought the other

    def __len__(self) -> int:
        return self.companies.height

    def rows(self, ids: pl.Series) -> Indices:
        """Return the row of each of these companies."""
        return rows_in(self.companies["id"], ids)

    def flags(self, column: str) -> Flags:
        """Return a column of `companies` as an array."""
        return self.companies[column].to_numpy()

    def candidates(self, as_acquirer: bool) -> Flags:
        """Return who may be on the list of an acquirer, or of a target."""
        return self.flags("for_sale" if as_acquirer else "can_buy")

    def differences_from(self, earlier: "Market", rows: RowMap, among: Flags) -> Flags:
        """Flag the companies that may be on other lists than before, or have another bar on a pair `among` these."""
        barred_before, barred = (pairs[:, among] for pairs in (rows.pair_matrix(earlier.barred), self.barred))
        differs = differing_rows(barred_before, barred)
        for column in ("exists", "owned", "can_buy", "for_sale"):
            differs |= rows.array(earlier.flags(column)) != self.flags(column)
        return differs

    def save(self, folder: Path) -> None:
        """Write the market into a run's folder."""
        self.companies.write_parquet(folder / "market.parquet")
        save_npz(folder / "barred.npz", self.barred, compressed=False)

    @classmethod
    def load(cls, folder: Path) -> "Market":
        """Read the market from a run's folder."""
        return cls(pl.read_parquet(folder / "market.parquet", glob=False), load_npz(folder / "barred.npz"))


def rows_in(ids: pl.Series, wanted: pl.Series) -> Indices:
    """Return the position in `ids` of each `wanted` value."""
    return wanted.replace_strict(ids, np.arange(len(ids))).cast(pl.Int64).to_numpy()


def owners(snapshot: Snapshot) -> pl.DataFrame:
    """Return each owned `company` with its `owner`, and the `date` since when.

    The latest purchase or parent link decides. A link with no date counts only where there is nothing dated.
    """
    bought = _purchases_held(snapshot).select("date", company="target", owner="acquirer")
    linked = snapshot.table("parents").select("date", "company", owner="parent")
    stated = pl.concat([bought, linked]).sort("date", "owner", nulls_last=False)
    return stated.unique("company", keep="last", maintain_order=True)


def takeovers(deals: pl.DataFrame) -> pl.DataFrame:
    """Return the deals in which the target itself was bought, and not only a unit of it."""
    return deals.filter(~pl.col("unit"))


def _purchases_held(snapshot: Snapshot) -> pl.DataFrame:
    """Return the takeovers, less those whose buyer has since ceased to be the target's parent."""
    ended = snapshot.table("former_parents").group_by(target="company", acquirer="parent").agg(pl.col("until").max())
    deals = takeovers(snapshot.table("deals")).join(ended, on=["target", "acquirer"], how="left", maintain_order="left")
    return deals.filter((pl.col("until") < pl.col("date")).fill_null(True))


@cached_in_snapshot
def build_market(snapshot: Snapshot) -> Market:
    """Work out the market from the snapshot's companies, deals and parent links."""
    companies, deals = snapshot.table("companies"), snapshot.table("deals")
    owned = owners(snapshot)
    group, barred = _groups_and_barred_pairs(snapshot, companies["id"], owned)
    last_purchase = deals.group_by(id="acquirer").agg(last_purchase=pl.col("date").max())
    last_sale = _purchases_held(snapshot).group_by(id="target").agg(last_sale=pl.col("date").max())
    # Not every sale of a unit is known as one. Later accounts or rounds show that the group lives.
    reported = snapshot.table("accounts").select(id="company", last_year="fiscal_year")
    funded = snapshot.table("rounds").select(id="company", last_year=pl.col("date").dt.year().cast(pl.Int64))
    for dates in (last_purchase, last_sale, pl.concat([reported, funded]).group_by("id").max()):
        companies = companies.join(dates, on="id", how="left", maintain_order="left")

    # One that was bought and has bought nothing since is part of its owner now. So is one sold after the last deal.
    sale, status = pl.col("last_sale"), pl.col("status")
    idle_since = (pl.col("last_purchase") <= sale.dt.offset_by(_TIME_TO_CLOSE)).fill_null(True)
    idle_since &= (pl.col("last_year") <= sale.dt.year() + 1).fill_null(True)
    absorbed = pl.when(sale.is_null()).then(status.eq_missing("acquired")).otherwise(idle_since)
    trading = pl.col("exists") & status.ne_missing("closed")
    has_owner = pl.col("id").is_in(owned["company"].implode())
    for_sale = trading & ~has_owner & status.ne_missing("acquired")
    flags = companies.select("id", "exists", owned=has_owner, can_buy=trading & ~absorbed, for_sale=for_sale)
    return Market(flags.with_columns(group=group), barred)


def _groups_and_barred_pairs(snapshot: Snapshot, ids: pl.Series, owned: pl.DataFrame) -> tuple[Indices, csr_array]:
    """Return each company's top parent, and the pairs that a takeover, a parent link or a chain of parents ties."""
    deals, links = takeovers(snapshot.table("deals")), snapshot.table("parents")
    # Only a company with a parent link joins a group: a takeover may be the unrecognised sale of a unit.
    grouped = owned.join(links, on="company", how="semi")
    group = itself = np.arange(len(ids))
    parent = itself.copy()
    parent[rows_in(ids, grouped["company"])] = rows_in(ids, grouped["owner"])
    above = [rows_in(ids, deals["acquirer"]), rows_in(ids, links["parent"])]
    below = [rows_in(ids, deals["target"]), rows_in(ids, links["company"])]
    for _ in range(_DEEPEST_GROUP):
        if not len(climbing := np.flatnonzero(parent[group] != group)):
            break
        group = parent[group]
        above.append(group[climbing])
        below.append(climbing)
    pairs = (np.concatenate(above + below), np.concatenate(below + above))
    barred = csr_array((np.ones(len(pairs[0]), bool), pairs), shape=(len(ids), len(ids)))
    return np.where(parent[group] == group, group, itself), barred  # parents that form a ring have no top
