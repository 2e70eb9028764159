"""This module decides which reports tell of one event, and whether that event is accepted.

Reports are taken in the order of their dates, so a later story never changes what an earlier one established.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Generic, NamedTuple, TypeVar

from dealgraph.graph.schema import EventKind, EventState
from dealgraph.ingest.facts.deals import WITHDRAWAL_SLACK_DAYS
from dealgraph.ingest.facts.rounds import SAME_ROUND_DAYS, SAME_ROUND_RATIO
from dealgraph.ingest.identity import names
from dealgraph.ingest.ledger.manifest import Judgement
from dealgraph.ingest.ledger.table_schemas import SEPARATE_DEAL_DAYS
from dealgraph.ingest.text.events import doubts
from dealgraph.ingest.text.events.reports import COMPLETED, UNSPECIFIED_DEAL
from dealgraph.ingest.values.deal_status import ACQUISITION_OUTCOMES, MINORITY

# A report that follows an event's last by more days than this tells of another event.
_MOST_DAYS_BETWEEN = {
    EventKind.ACQUISITION: SEPARATE_DEAL_DAYS,
    EventKind.FUNDING: SAME_ROUND_DAYS,
    EventKind.RUMOUR: 183,
    EventKind.FOR_SALE: 183,
    EventKind.WITHDRAWAL: 183,
}
_NEARBY_DAYS = 366  # Within this time, a file's deal is the story's even if the two write a name differently.
_SAME_NEWS_DAYS = 3  # Within this time, it may even be the story's under another name for one party.


class Party(NamedTuple):
    """A party has its raw key, the number of its cluster of records, and the words of its name."""

    key: str
    cluster: int
    words: tuple[str, ...]
    is_filed: bool  # A source other than news names this company.


@dataclass(frozen=True)
class LinkedReport:
    """This is a row of the ledger's `reports` whose parties are linked. `judgement` is the user's last on it."""

    number: int
    kind: str
    acquirer: Party | None
    target: Party
    date: date
    price: float | None
    currency: str | None
    stage: str | None
    doubts: tuple[str, ...]
    judgement: Judgement | None


class FiledDeal(NamedTuple):
    """This is a row of a file of deals."""

    acquirer: Party
    target: Party
    date: date
    outcome: str


@dataclass(eq=False)
class Event:
    """An event holds its reports in the order of their dates. Its parties are those that its facts name."""

    kind: str
    acquirer: Party | None
    target: Party
    reports: list[LinkedReport] = field(default_factory=list)
    filed_since: date | None = None  # A file states this deal from that day on.
    withdrawal: "Event | None" = None

    @property
    def judgement(self) -> Judgement | None:
        made = (report.judgement for report in self.reports if report.judgement)
        return max(made, key=lambda judgement: judgement.id, default=None)

    @property
    def counted_reports(self) -> list[LinkedReport]:
        """Return the reports that make the event accepted: the sure ones, and those that the user or a file backs."""
        if self.judgement and self.judgement.action == "reject":
            return []
        filed_since = self.filed_since or date.max
        return [
            report for report in self.reports if report.judgement or not report.doubts or report.date >= filed_since
        ]

    @property
    def state(self) -> EventState:
        if self.counted_reports:
            return EventState.ACCEPTED
        return EventState.REJECTED if self.judgement else EventState.PROPOSED

    def is_withdrawn_by(self, day: date) -> bool:
        """Return whether the deal was called off so long before that a story of that day tells of a new one."""
        counted = self.withdrawal.counted_reports if self.withdrawal else []
        return bool(counted) and (day - counted[0].date).days > WITHDRAWAL_SLACK_DAYS


def may_be_same(one: Party | None, other: Party | None) -> bool:
    """Return whether two parties are one company, or one name is the start of the other."""
    if not (one and other):
        return one is other
    short, long = sorted((one.words, other.words), key=len)
    return one.cluster == other.cluster or long[: len(short)] == short


Item = TypeVar("Item", Event, FiledDeal)


class _PartyIndex(Generic[Item]):
    """This index finds events or deals by their parties."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._by_target: dict[int | str, list[Item]] = defaultdict(list)
        self._by_acquirer: dict[int, list[Item]] = defaultdict(list)
        for item in items:
            self.add(item)

    def add(self, item: Item) -> None:
        for token in (item.target.cluster, item.target.words[0]):
            self._by_target[token].append(item)
        if item.acquirer:
            self._by_acquirer[item.acquirer.cluster].append(item)

    def with_acquirer(self, acquirer: Party) -> list[Item]:
        return self._by_acquirer.get(acquirer.cluster, [])

    def with_target(self, target: Party) -> Iterator[Item]:
        for token in (target.cluster, target.words[0]):
            yield from (item for item in self._by_target.get(token, ()) if may_be_same(item.target, target))

    def with_parties(self, acquirer: Party | None, target: Party) -> Iterator[Item]:
        return (item for item in self.with_target(target) if may_be_same(item.acquirer, acquirer))


def group_reports(reports: Iterable[LinkedReport], filed_deals: Iterable[FiledDeal]) -> list[Event]:
    """Return the events of these reports, which are in the order of their dates."""
    filed = _PartyIndex(filed_deals)
    earlier: dict[str, _PartyIndex[Event]] = {kind: _PartyIndex() for kind in EventKind}
    events = []
    for report in reports:
        deal = None
        if report.kind == EventKind.WITHDRAWAL:
            deal = _deal_called_off(report, earlier[EventKind.ACQUISITION], filed)
            if not deal and report.stage == UNSPECIFIED_DEAL:
                continue
            report = _as_withdrawal_of(deal, report)
        elif report.kind == EventKind.ACQUISITION:
            report = _checked_by_files(report, filed)
        candidates = earlier[report.kind].with_parties(report.acquirer, report.target)
        event = next((event for event in candidates if _continues(event, report)), None)
        if not event:
            event = Event(report.kind, report.acquirer, report.target)
            earlier[report.kind].add(event)
            events.append(event)
        _add_report(event, report, filed)
        if report.kind == EventKind.WITHDRAWAL:
            for bid in earlier[EventKind.ACQUISITION].with_parties(report.acquirer, report.target):
                if not bid.is_withdrawn_by(report.date):
                    bid.withdrawal = event
    return events


def _continues(event: Event, report: LinkedReport) -> bool:
    """Return whether the report tells of this event, whose parties it shares."""
    if (report.date - event.reports[-1].date).days > _MOST_DAYS_BETWEEN[EventKind(event.kind)]:
        return False
    if event.kind != EventKind.FUNDING:
        return not event.is_withdrawn_by(report.date)
    first = event.reports[0]
    small, large = sorted((first.price or 0, report.price or 0))
    are_other_rounds = first.stage and report.stage and first.stage != report.stage
    return not are_other_rounds and (first.currency != report.currency or large <= small * SAME_ROUND_RATIO)


def _add_report(event: Event, report: LinkedReport, filed: _PartyIndex[FiledDeal]) -> None:
    """Add the report. Until the event is accepted, it takes the parties of its least doubtful report, or a file's."""
    is_best = all(len(report.doubts) < len(other.doubts) for other in event.reports) and not event.counted_reports
    event.reports.append(report)
    if is_best:
        event.acquirer, event.target = report.acquirer, report.target
    if event.kind == EventKind.ACQUISITION and not event.filed_since:
        filed_deals = _filed_deals_of(report, filed)
        deals = [deal for deal in filed_deals if deal.outcome in ACQUISITION_OUTCOMES]
        was_withdrawn = any(deal.outcome == "withdrawn" for deal in filed_deals)
        if deals:
            event.acquirer, event.target = deals[0].acquirer, deals[0].target
            event.filed_since = None if was_withdrawn or doubts.CONTESTED in report.doubts else deals[0].date


def _filed_deals_of(report: LinkedReport, filed: _PartyIndex[FiledDeal]) -> list[FiledDeal]:
    """Return the files' rows that may tell of the report's deal. Those with the very same companies come first."""

    def distance(deal: FiledDeal) -> tuple[bool, int]:
        assert report.acquirer
        is_same = (deal.acquirer.cluster, deal.target.cluster) == (report.acquirer.cluster, report.target.cluster)
        return not is_same, abs((deal.date - report.date).days)

    deals = filed.with_parties(report.acquirer, report.target)
    nearby = [deal for deal in deals if distance(deal)[1] <= _NEARBY_DAYS]
    return sorted(nearby or _deals_under_other_names(report, filed), key=distance)


def _deals_under_other_names(report: LinkedReport, filed: _PartyIndex[FiledDeal]) -> list[FiledDeal]:
    """Return the files' deals of the same days in which one party has a name that the story does not use.

    Files give today's names. A target is sold only once, so its buyer may have any name, unless a file shows that the
    story's buyer is another company. A buyer may buy twice in a day, so its target's names must share a word.
    """
    assert report.acquirer
    own_words = set(names.distinctive_words(report.target.words))
    deals = [deal for deal in filed.with_acquirer(report.acquirer) if not own_words.isdisjoint(deal.target.words)]
    if not report.acquirer.is_filed:
        deals += (deal for deal in filed.with_target(report.target) if deal.target.cluster == report.target.cluster)
    return [deal for deal in deals if abs((deal.date - report.date).days) <= _SAME_NEWS_DAYS]


def _checked_by_files(report: LinkedReport, filed: _PartyIndex[FiledDeal]) -> LinkedReport:
    """Return the report, with a doubt if a file has already listed its deal as a minority stake, and as no more."""
    outcomes = {deal.outcome for deal in _filed_deals_of(report, filed) if deal.date <= report.date}
    return _doubted(report, doubts.FILED_AS_STAKE) if outcomes == {MINORITY} else report


def _deal_called_off(
    report: LinkedReport, acquisitions: _PartyIndex[Event], filed: _PartyIndex[FiledDeal]
) -> FiledDeal | None:
    """Return the latest deal between the withdrawal's parties, whichever of them buys.

    A withdrawal that names only the target can end only a deal that no other buyer's could be taken for.
    """
    orders: list[tuple[Party | None, Party]] = [(report.acquirer, report.target)]
    if report.acquirer:
        orders.append((report.target, report.acquirer))
    deals: list[FiledDeal] = []
    for acquirer, target in orders:
        deals += filed.with_parties(acquirer, target) if acquirer else filed.with_target(target)
        for event in acquisitions.with_parties(acquirer, target) if acquirer else acquisitions.with_target(target):
            deals += _as_filed_deals(event)
    deals = [deal for deal in deals if 0 <= (report.date - deal.date).days <= SEPARATE_DEAL_DAYS]
    if not report.acquirer and len({deal.acquirer.cluster for deal in deals}) > 1:
        return None
    return max(
        deals, key=lambda deal: (deal.outcome == COMPLETED, deal.outcome == "announced", deal.date), default=None
    )


def _as_filed_deals(event: Event) -> list[FiledDeal]:
    """Return an acquisition's reports as a file would list them."""
    counted = {report.number for report in event.counted_reports}
    return [
        FiledDeal(
            event.acquirer, event.target, report.date, outcome_of(report) if report.number in counted else "rumour"
        )
        for report in event.reports
        if event.acquirer
    ]


def outcome_of(report: LinkedReport) -> str:
    """Return the outcome that a counted report states, as a file of deals words it."""
    if report.kind == EventKind.WITHDRAWAL:
        return "withdrawn"
    return COMPLETED if report.stage == COMPLETED and not report.doubts else "announced"


def _as_withdrawal_of(deal: FiledDeal | None, report: LinkedReport) -> LinkedReport:
    """Return the withdrawal with the parties of its deal, which also settle any doubt about their names."""
    if not deal:
        return report if report.acquirer else _doubted(report, doubts.NO_BUYER)
    remaining = tuple(doubt for doubt in report.doubts if doubt not in doubts.ABOUT_NAMES)
    report = replace(report, acquirer=deal.acquirer, target=deal.target, doubts=remaining)
    return _doubted(report, doubts.ALREADY_COMPLETED) if deal.outcome == COMPLETED else report


def _doubted(report: LinkedReport, doubt: str) -> LinkedReport:
    return replace(report, doubts=(*report.doubts, doubt))
