"""This module makes the graph's events, and the rows of deals and rounds that the accepted ones add."""

import polars as pl

from dealgraph.answer import Row
from dealgraph.graph.schema import EVENT, PARTY_TO, EventKind, GraphTables
from dealgraph.ingest.facts.events.grouping import Event, LinkedReport, outcome_of
from dealgraph.ingest.facts.events.linking import LinkedEvents
from dealgraph.ingest.identity.company_keys import CompanyKeys
from dealgraph.ingest.ledger.table_schemas import LedgerTables, cast_to_schema

_ROLES = ("acquirer", "target")
_SURE_CONFIDENCE = 0.95
_CONFIDENCE_LEFT_BY_A_DOUBT = 0.6
_COUNTED_COLUMNS = {"number": pl.UInt32, "is_trusted": pl.Boolean} | dict.fromkeys(
    ("event", "outcome", *_ROLES), pl.String
)


def reported_facts(events: LinkedEvents) -> LedgerTables:
    """Return the rows of `deals` and `funding` that the accepted events state: one for each report that counts.

    Each event is a `series` of its own, so that its rows make one fact however far apart they are.
    """
    counted = pl.DataFrame(
        [
            _party_keys(event)
            | {"number": report.number, "event": event_id}
            | {"outcome": outcome_of(report), "is_trusted": _is_trusted(report)}
            for event_id, event in events.by_id.items()
            for report in event.counted_reports
        ],
        _COUNTED_COLUMNS,
    )
    stated = counted.join(events.reports.drop(_ROLES).with_row_index("number"), on="number", maintain_order="left")
    stated = stated.with_columns(pl.when("is_trusted").then(pl.col("price", "currency")))
    deals = stated.filter(pl.col("kind").is_in([EventKind.ACQUISITION, EventKind.WITHDRAWAL])).drop_nulls("acquirer")
    rounds = stated.filter(kind=EventKind.FUNDING).rename({"target": "company", "price": "amount", "stage": "type"})
    return {
        table: cast_to_schema(table, rows).hstack(rows.select("origin", "written", source="event", series="event"))
        for table, rows in (("deals", deals), ("funding", rounds))
    }


def event_tables(events: LinkedEvents, keys: CompanyKeys, companies: pl.LazyFrame) -> GraphTables:
    """Return a node for each event, and a link from each of its parties that is a company."""
    stories = events.reports.select("sentence", "origin", "written").to_dicts()
    columns = {name: kind for name, kind in EVENT.columns.items() if name not in ("acquirer_id", "target_id")}
    rows = [_event_row(event, stories) | {"id": event_id} for event_id, event in events.by_id.items()]
    nodes = pl.DataFrame(rows, columns)
    links = []
    for role in _ROLES:
        parties = keys.replace_keys(nodes.select("id", "date", company=role), "company")
        links.append(parties.select(start="company", end="id", role=pl.lit(role)))
        named = parties.lazy().join(companies.select("name", company="id"), on="company").collect()
        nodes = nodes.join(named.select("id", "name", pl.col("company").alias(f"{role}_id")), on="id", how="left")
        as_written = pl.col(role).str.strip_prefix("name:")
        nodes = nodes.with_columns(pl.coalesce("name", as_written).alias(role)).drop("name")
    return {EVENT: nodes, PARTY_TO: pl.concat(links)}


def _event_row(event: Event, stories: list[Row]) -> Row:
    """Return an event's properties, with raw keys for its parties. It is told by its first report that counts."""
    counted = event.counted_reports
    main_reports = counted or sorted(event.reports, key=lambda report: len(report.doubts))
    first = min(main_reports, key=lambda report: not _is_trusted(report))
    priced = next(
        (report for report in main_reports if report.price and _is_trusted(report) >= _is_trusted(first)), first
    )
    is_confirmed = bool(counted and (event.judgement or event.filed_since))
    doubts = () if counted else first.doubts
    return _party_keys(event) | {
        "kind": event.kind,
        "state": event.state,
        "date": stories[main_reports[0].number]["written"],
        "price": priced.price,
        "currency": priced.currency,
        "confidence": 1.0 if is_confirmed else round(_SURE_CONFIDENCE * _CONFIDENCE_LEFT_BY_A_DOUBT ** len(doubts), 2),
        "sentence": stories[first.number]["sentence"],
        "doubts": list(doubts),
        "judgement": event.judgement.id if event.judgement else None,
        "origins": list(dict.fromkeys(stories[report.number]["origin"] for report in (first, *event.reports))),
    }


def _party_keys(event: Event) -> Row:
    return {"acquirer": event.acquirer.key if event.acquirer else None, "target": event.target.key}


def _is_trusted(report: LinkedReport) -> bool:
    """Return whether the report's own figures count. A file may confirm a deal, but not a doubtful story's price."""
    return not report.doubts or report.judgement is not None
