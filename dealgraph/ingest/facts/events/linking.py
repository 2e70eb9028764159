"""This module links the ledger's reports to companies, to the files' deals and to the user's judgements."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from dealgraph.answer import Row
from dealgraph.graph.schema import EventKind
from dealgraph.ingest.facts.events.grouping import Event, FiledDeal, LinkedReport, Party, group_reports
from dealgraph.ingest.facts.merge_expressions import with_id
from dealgraph.ingest.identity.company_keys import CompanyKeys
from dealgraph.ingest.identity.name_columns import first_word
from dealgraph.ingest.ledger.manifest import Judgement
from dealgraph.ingest.ledger.table_schemas import LedgerTables

EVENT_ACTIONS = ("accept", "reject")


@dataclass(frozen=True)
class LinkedEvents:
    """These are the events by their ids. A report's `number` is its row in `reports`."""

    by_id: dict[str, Event]
    reports: pl.DataFrame


def link_events(rows: LedgerTables, keys: CompanyKeys, judgements: Sequence[Judgement]) -> LinkedEvents:
    """Return the events. The result depends only on the rows and the judgements."""
    # On any one day, a withdrawal comes after the deal that it ends.
    reports = rows["reports"].sort(
        "date", "kind", pl.col("doubts").list.len(), "story", "target", "acquirer", "sentence"
    )
    reports = with_id(reports, "story", "kind", "acquirer", "target", "sentence").unique("id", maintain_order=True)
    if reports.is_empty():
        return LinkedEvents({}, reports)
    parties = _parties(keys, reports, rows)
    events = group_reports(_linked_reports(reports, parties, judgements), _filed_deals(rows["deals"], parties))
    ids = reports["id"].to_list()
    return LinkedEvents({ids[event.reports[0].number]: event for event in events}, reports)


def judged_as(event: Event, reports: pl.DataFrame) -> tuple[list[str], list[str], Row]:
    """Return the acquirer's keys, the target's keys and the terms by which a judgement finds the event again."""
    own = reports[[report.number for report in event.reports]]
    acquirers, targets = (sorted(set(own[role].drop_nulls())) for role in ("acquirer", "target"))
    return (
        acquirers,
        targets,
        {"kind": event.kind, "first": str(own["written"].min()), "last": str(own["written"].max())},
    )


def _parties(keys: CompanyKeys, reports: pl.DataFrame, rows: LedgerTables) -> dict[str, Party]:
    """Return, by key, the reports' parties, the records that may be one of them, and their partners in deals."""
    records = keys.table.select("key", "words", "in_files", root=pl.col("cluster_id").hash()).drop_nulls("words")
    in_files = records.filter("in_files")["root"].implode()
    records = records.with_columns(first_word=first_word(pl.col("words")), is_filed=pl.col("root").is_in(in_files))
    named = records.filter(pl.col("key").is_in(pl.concat([reports["acquirer"], reports["target"]]).implode()))
    is_near = pl.any_horizontal(pl.col(name).is_in(named[name].implode()) for name in ("root", "first_word"))
    deals = rows["deals"].filter(
        pl.any_horizontal(pl.col("acquirer", "target").is_in(records.filter(is_near)["key"].implode()))
    )
    wanted = records.filter(is_near | pl.col("key").is_in(pl.concat([deals["acquirer"], deals["target"]]).implode()))
    return {
        key: Party(key, root, tuple(words.split(" ")), is_filed)
        for key, root, words, is_filed in wanted.select("key", "root", "words", "is_filed").iter_rows()
    }


def _filed_deals(deals: pl.DataFrame, parties: dict[str, Party]) -> Iterator[FiledDeal]:
    """Yield the deals between these parties."""
    columns = ("acquirer", "target", "date", "outcome")
    near = deals.filter(pl.all_horizontal(pl.col("acquirer", "target").is_in(list(parties))))
    for acquirer, target, day, outcome in near.select(columns).unique().sort(columns).iter_rows():
        yield FiledDeal(parties[acquirer], parties[target], day, outcome)


def _linked_reports(
    reports: pl.DataFrame, parties: dict[str, Party], judgements: Sequence[Judgement]
) -> Iterator[LinkedReport]:
    by_target = defaultdict(list)
    for judgement in judgements:
        if judgement.action in EVENT_ACTIONS:
            for key in judgement.other_keys:
                by_target[key].append(judgement)
    for number, row in enumerate(reports.iter_rows(named=True)):
        acquirer, target = parties.get(row["acquirer"]), parties[row["target"]]
        if acquirer and acquirer.cluster == target.cluster:
            continue
        judged = (judgement for judgement in reversed(by_target[target.key]) if _covers(judgement, row))
        terms = {name: row[name] for name in ("date", "price", "currency", "stage")}
        yield LinkedReport(
            number,
            EventKind(row["kind"]),
            acquirer,
            target,
            doubts=tuple(row["doubts"]),
            judgement=next(judged, None),
            **terms,
        )


def _covers(judgement: Judgement, report: Row) -> bool:
    """Return whether the judgement was made on an event that had this report, or one like it."""
    assert judgement.deal
    has_acquirer = report["acquirer"] is None or report["acquirer"] in judgement.keys
    is_in_period = judgement.deal["first"] <= str(report["written"]) <= judgement.deal["last"]
    return bool(judgement.deal["kind"] == report["kind"] and has_acquirer and is_in_period)
