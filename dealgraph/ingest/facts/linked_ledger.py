"""This module links the ledger's rows into companies and events, from which facts and judgements start."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from dealgraph.ingest.facts import padded_dates
from dealgraph.ingest.facts.events.linking import LinkedEvents, link_events
from dealgraph.ingest.facts.events.tables import reported_facts
from dealgraph.ingest.facts.ledger_rows import read_ledger_rows
from dealgraph.ingest.identity import companies
from dealgraph.ingest.identity.company_keys import CompanyKeys
from dealgraph.ingest.ledger.manifest import Judgement, Ledger
from dealgraph.ingest.ledger.table_schemas import LedgerTables, named_parties


@dataclass(frozen=True)
class LinkedRows:
    """This holds the files' `rows`, and the rows of deals and funding that accepted events have `reported`."""

    rows: LedgerTables
    reported: LedgerTables
    keys: CompanyKeys
    events: LinkedEvents

    @property
    def deals(self) -> pl.DataFrame:
        """Return the deals of files and of stories. The latter are marked `reported`."""
        filed = self.rows["deals"].with_columns(reported=False)
        return pl.concat([filed, self.reported["deals"].with_columns(reported=True)], how="diagonal")

    @property
    def confirmed_keys(self) -> pl.Series:
        """Return the parties of accepted events, which are companies even if nothing else shows that."""
        return named_parties(self.reported)["key"]


def link_ledger(ledger: Ledger) -> tuple[LinkedRows, companies.LinkedCompanies]:
    """Return the linked rows and the companies. The order in which files were loaded does not matter."""
    return link_all_rows(read_ledger_rows(ledger), ledger.judgements)


def link_all_rows(rows: LedgerTables, judgements: Sequence[Judgement]) -> tuple[LinkedRows, companies.LinkedCompanies]:
    """Return the linked rows and the companies, from all rows of a ledger."""
    identity = companies.link_companies(rows, judgements)
    linked = link_rows(rows, companies.company_keys(identity), judgements)
    return linked, identity.with_confirmed(linked.confirmed_keys)


def link_rows(rows: LedgerTables, keys: CompanyKeys, judgements: Sequence[Judgement]) -> LinkedRows:
    """Move the padded dates, and join the reports into events. `rows` must have all deals and all reports."""
    rows = padded_dates.with_period_ends(rows)
    events = link_events(rows, keys, judgements)
    reported = reported_facts(events)
    return LinkedRows(rows, reported, keys.with_confirmed(named_parties(reported)["key"]), events)
