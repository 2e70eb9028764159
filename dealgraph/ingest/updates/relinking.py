"""This module links the records that a change can bear on, and keeps the result for all others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from dealgraph.ingest.identity import companies, records, ties
from dealgraph.ingest.identity.company_keys import CompanyKeys
from dealgraph.ingest.identity.whole_file_evidence import UnboundedChangeError
from dealgraph.ingest.ledger.manifest import Judgement
from dealgraph.ingest.ledger.table_schemas import KEY_COLUMNS, LedgerTables, map_keys, named_parties, names_any
from dealgraph.ingest.updates.derivation_state import DerivationState
from dealgraph.ingest.updates.row_store import RowStore

# Beyond this share of the records, a full derivation is as quick. Below this number of them, either is quick.
_LARGEST_SHARE = 0.4
_FEW_RECORDS = 2_000
_WHOLE_TABLES = ("deals", "reports", "parents")
_EVIDENCE = "evidence-"
_PLACEHOLDER = "outside:"


@dataclass(frozen=True)
class Linkage:
    """This is what an update keeps of record linkage: each key's company, its ties and the whole-file evidence."""

    keys: CompanyKeys
    ties: pl.DataFrame
    evidence: Mapping[str, pl.DataFrame]
    reported_funding: pl.DataFrame  # These are the rows of funding that the accepted events stated.

    @classmethod
    def read(cls, state: DerivationState) -> "Linkage":
        evidence = {
            name.removeprefix(_EVIDENCE): state.table(name) for name in state.table_names if name.startswith(_EVIDENCE)
        }
        return cls(CompanyKeys(state.table("keys")), state.table("ties"), evidence, state.table("reported_funding"))

    def write(self, state: DerivationState) -> None:
        state.set_tables({"keys": self.keys.table, "ties": self.ties, "reported_funding": self.reported_funding})
        state.set_tables({_EVIDENCE + name: table for name, table in self.evidence.items()})


@dataclass(frozen=True)
class Relinked:
    """The keys in `scope` were linked again, as `identity`. `rows` name them, or are of `read_whole_tables`."""

    linkage: Linkage
    scope: pl.Series
    identity: companies.LinkedCompanies
    rows: LedgerTables


def read_whole_tables(store: RowStore) -> LedgerTables:
    """Return all rows that deals, parent links and events are built from. These tables are small, and built whole."""
    return store.select(dict.fromkeys(_WHOLE_TABLES, pl.lit(True)))


def all_ties(
    identity: companies.LinkedCompanies, rows: LedgerTables, keys: CompanyKeys, judgements: Sequence[Judgement]
) -> pl.DataFrame:
    """Return the ties of the records of `identity`, and those of all deals in `rows`."""
    deal_ties = ties.deal_ties(records.stated_deals(rows), keys.table)
    return pl.concat([ties.record_ties(identity, judgements), deal_ties])


def relink(
    store: RowStore,
    before: Linkage,
    changed_keys: pl.Series,
    changed_parties: pl.DataFrame,
    judgements: Sequence[Judgement],
) -> Relinked:
    """Link these keys again, with all that are tied to them before the change or after it.

    Some ties show only once the records are linked. If those lead to further records, the work is done again.
    """
    holders = before.keys.table["key"].hash()
    whole = read_whole_tables(store)
    known_ties = pl.concat([before.ties, *_name_ties(changed_parties)])
    reached = ties.tied_holders(known_ties, changed_keys.hash())
    while True:
        if len(reached) > max(_FEW_RECORDS, _LARGEST_SHARE * len(holders)):
            raise UnboundedChangeError(f"it bears on {len(reached):,} of {len(holders):,} records")
        scope = pl.concat([changed_keys, before.keys.table["key"].filter(holders.is_in(reached.implode()))]).unique()
        rows = store.naming(scope, [table for table in KEY_COLUMNS if table not in whole]) | whole
        identity = companies.link_companies(_with_placeholders(rows, scope), judgements, before.evidence, scope)
        in_scope = pl.col("key").is_in(scope.implode())
        relinked_keys = companies.company_keys(identity).table.filter(in_scope)
        keys = CompanyKeys(pl.concat([before.keys.table.filter(~in_scope), relinked_keys]))
        is_reached = pl.col("holder").is_in(reached.implode())
        new_ties = all_ties(identity, rows, keys, judgements)
        further = ties.tied_holders(pl.concat([before.ties, new_ties]), reached)
        if len(further) == len(reached):
            all_new_ties = pl.concat([before.ties.filter(~is_reached), new_ties.filter(is_reached)])
            return Relinked(
                replace(before, keys=keys, ties=all_new_ties, evidence=identity.evidence), scope, identity, rows
            )
        reached = further


def _name_ties(parties: pl.DataFrame) -> list[pl.DataFrame]:
    """Return the ties of a few parties' names. Knowing them early mostly spares a second round."""
    if not 0 < parties.height <= _FEW_RECORDS:
        return []
    spellings = records.spellings_of(parties.with_columns(record=pl.col("key").hash()))
    return [ties.name_ties(spellings.rename({"record": "holder"}))]


def _with_placeholders(rows: LedgerTables, scope: pl.Series) -> LedgerTables:
    """Return the rows that name a key in scope. Another party to their deals becomes a record with no name."""

    def own_or_placeholder(key: pl.Expr) -> pl.Expr:
        return pl.when(key.is_in(scope.implode())).then(key).otherwise(_PLACEHOLDER + key)

    named = {
        table: rows[table].filter(names_any(table, scope)).with_columns(map_keys(table, own_or_placeholder))
        for table in _WHOLE_TABLES
    }
    placeholders = named_parties(named).select("key").filter(pl.col("key").str.starts_with(_PLACEHOLDER)).unique()
    placeholders = placeholders.with_columns(listed=False, tentative=True, tickers=pl.lit([], pl.List(pl.String)))
    return rows | named | {"parties": pl.concat([rows["parties"], placeholders], how="diagonal")}
