"""A list record keeps the watched companies' top ten buyers and targets as they stood after one refresh.

A record holds ids but no names, so it follows companies that are merged, and names none that is forgotten.
"""

from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from dealgraph.answer import Row
from dealgraph.errors import DamageError, MissingDataError
from dealgraph.graph.runs import Run
from dealgraph.jobs.lists.filters import apply_filters
from dealgraph.jobs.lists.pair_lists import make_lists
from dealgraph.jobs.lists.request import ListRequest
from dealgraph.jobs.published.pair_models import open_pair_model
from dealgraph.jobs.read_context import ReadContext
from dealgraph.jobs.watch.new_events import note_events
from dealgraph.jobs.watch.new_facts import has_noted_facts, note_first_seen
from dealgraph.workspace.atomic_files import fingerprint, read_json_or_default, write_json
from dealgraph.workspace.folder import Workspace

LIST_LENGTH = 10
SIDES = ("buyers", "targets")


@dataclass(frozen=True)
class ListRecord:
    """A record holds the watched lists at one time. It is stored as JSON, in a file that is named for that time."""

    at: str
    state: str  # a fingerprint of the watchlist, the current runs and the ledger
    lists: dict[str, dict[str, list[str]]]  # the listed ids, by watched company and then by side
    model: str
    as_of: str
    live: bool
    reads: list[str]  # the graph's tables that the run read
    model_id: str = ""  # the run's. A record from before storage format 6 has none, and every run was then trained

    @classmethod
    def read(cls, path: Path) -> "ListRecord | None":
        """Return None if the file is damaged."""
        fields = read_json_or_default(path, None)
        return cls(**fields) if fields else None

    @property
    def time_key(self) -> str:
        return time_key(datetime.fromisoformat(self.at))

    def lists_of(self, company: Row) -> dict[str, list[str]] | None:
        ids = (company["id"], *company["former_ids"])
        return next((self.lists[company_id] for company_id in ids if company_id in self.lists), None)


def time_key(moment: datetime) -> str:
    """Return a text that sorts as the time does."""
    return f"{moment.astimezone(UTC):%Y%m%dT%H%M%S%f}"


def record_paths(workspace: Workspace) -> list[Path]:
    """Return the records' files, the oldest first."""
    return sorted((workspace.home / "watch/lists").glob("*.json"))


def watched_companies(context: ReadContext) -> list[Row]:
    """Return the companies that the watchlist's ids stand for today."""
    companies = context.directory.successors(context.workspace.watchlist.read()).values()
    return list({company["id"]: company for company in companies}.values())


def record_watched_lists(context: ReadContext) -> bool:
    """Record the lists as they are now, and return whether that was new. The caller holds the write lock."""
    if not (watched_ids := context.workspace.watchlist.read()):
        with suppress(MissingDataError, DamageError):
            _note_facts_behind(context, open_pair_model(context, None).run, time_key(datetime.now(UTC)))
        return False
    note_events(context, time_key(datetime.now(UTC)))
    earlier = record_paths(context.workspace)
    state = fingerprint([watched_ids, sorted(context.version.current_run_ids), context.version.revision])
    if earlier and (last := ListRecord.read(earlier[-1])) and last.state == state:
        return False
    companies = watched_companies(context)
    lists: dict[str, dict[str, list[str]]] = {company["id"]: {} for company in companies}
    try:
        model = open_pair_model(context, None)
        everyone = apply_filters({}, context, model.run.cut, [])
        for side in SIDES:
            request = ListRequest(model, side == "targets", LIST_LENGTH, 0, None, everyone, [])
            for company, entries in zip(companies, make_lists(request, companies), strict=True):
                listed = [] if isinstance(entries, MissingDataError) else entries
                lists[company["id"]][side] = [context.directory.ids[entry.position] for entry in listed]
    except (MissingDataError, DamageError):  # lists that cannot be made have not changed
        return False
    if not any(ids for sides in lists.values() for ids in sides.values()):
        return False
    run = model.run
    now = datetime.now(UTC).isoformat()
    record = ListRecord(now, state, lists, model.name, str(run.as_of), run.live, run.reads, run.model_id)
    _note_facts_behind(context, run, record.time_key)
    write_json(context.workspace.home / f"watch/lists/{record.time_key}.json", asdict(record))
    return True


def _note_facts_behind(context: ReadContext, run: Run, at: str) -> None:
    """Note the facts that a run has read. Those loaded since then count as new when a run has read them."""
    if not context.is_stale(run) or not has_noted_facts(context.workspace):
        note_first_seen(context, at)
