"""This module derives the graph's facts from the ledger: by change where it can, and otherwise in full."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from dealgraph.graph import schema, table_cache
from dealgraph.graph.runs import RunIndex
from dealgraph.graph.write.difference import table_digest, with_digests
from dealgraph.ingest.facts.graph_tables import fact_tables
from dealgraph.ingest.facts.ledger_rows import read_ledger_rows
from dealgraph.ingest.facts.linked_ledger import LinkedRows, link_all_rows, link_rows
from dealgraph.ingest.identity.directory import DIRECTORY_COLUMNS
from dealgraph.ingest.identity.whole_file_evidence import UnboundedChangeError
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.ingest.updates import redirected_scores
from dealgraph.ingest.updates.changed_facts import update_facts
from dealgraph.ingest.updates.derivation_state import DerivationState
from dealgraph.ingest.updates.relinking import Linkage, all_ties, read_whole_tables

log = logging.getLogger("dealgraph")


@dataclass(frozen=True)
class Derivation:
    """A derivation has the tables of facts that may have changed, with their digests.

    The companies, acquisitions and parent links are always among them.
    """

    ledger: Ledger
    tables: schema.GraphTables
    state: DerivationState
    is_full: bool
    moves_scores: bool  # An id that a run may have scored leads elsewhere than before.

    def commit(self, digests: Mapping[str, str]) -> None:
        """Let the next derivation start from this one. Call it once the graph holds the tables.

        `digests` are those that the graph had before. The update has copied only the tables that differ from them.
        """
        new_digests = {element.name: table_digest(rows) for element, rows in self.tables.items()}
        for element, rows in self.tables.items():
            if self.is_full and new_digests[element.name] == digests.get(element.name):  # Its copy may be damaged.
                table_cache.save(
                    self.ledger.workspace, element, digests[element.name], rows.sort(*element.keys, "digest")
                )
        self.state.commit(self.ledger, {**digests, **new_digests})


def derive(ledger: Ledger, digests: Mapping[str, str]) -> Derivation:
    """Return the facts that follow from the ledger, for a graph whose tables have these digests.

    From here on the cache holds no row that the ledger lacks, but for the copies of the graph's tables.
    """
    try:
        derivation = _derive_by_change(ledger, digests)
    except UnboundedChangeError as reason:
        log.debug("All facts are derived again, because %s.", reason)
        derivation = None
    derivation = derivation or _derive_in_full(ledger)
    if derivation.moves_scores:
        runs = RunIndex.read(ledger.workspace).current
        companies = derivation.tables[schema.COMPANY]
        redirected_scores.note_unmatched_ids(derivation.state, ledger.workspace, runs, companies)
    derivation.state.save_files()
    return derivation


def _derive_by_change(ledger: Ledger, digests: Mapping[str, str]) -> Derivation:
    state = DerivationState.open(ledger.workspace)
    if not state or not state.digests.items() <= digests.items():
        raise UnboundedChangeError("the cache has no state that fits the graph")
    changed = update_facts(ledger, state)
    tables = changed.collect(schema.COMPANY, schema.ACQUIRED, schema.SUBSIDIARY_OF)
    return Derivation(ledger, tables, state, is_full=False, moves_scores=redirected_scores.moves_scores(state, changed))


def _derive_in_full(ledger: Ledger) -> Derivation:
    rows = read_ledger_rows(ledger)
    linked, identity = link_all_rows(rows, ledger.judgements)
    tables = {element: with_digests(element, table) for element, table in fact_tables(ledger, linked, identity).items()}
    state = DerivationState(ledger.workspace)
    for table, frame in rows.items():
        state.rows.add(table, frame)
    ties = all_ties(identity, rows, linked.keys, ledger.judgements)
    Linkage(linked.keys, ties, identity.evidence, linked.reported["funding"]).write(state)
    return Derivation(ledger, tables, state, is_full=True, moves_scores=True)


def kept_links(ledger: Ledger) -> tuple[LinkedRows, pl.DataFrame] | None:
    """Return the linked deals and events and the companies' profiles, if the state is that of this very ledger."""
    ledger.require_intact()
    state = DerivationState.open(ledger.workspace)
    if not state or state.revision != ledger.revision:
        return None
    try:
        profiles = state.facts(schema.COMPANY).select("id", *DIRECTORY_COLUMNS).collect()
        return link_rows(read_whole_tables(state.rows), Linkage.read(state).keys, ledger.judgements), profiles
    except UnboundedChangeError:
        return None
