"""These operations keep the watchlist, and show how the watched companies' lists have changed."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Annotated

from dealgraph.answer import Answer
from dealgraph.api.consistent_reads import ConsistentReader
from dealgraph.arguments import Help, Texts, as_list
from dealgraph.errors import InputError
from dealgraph.graph.queries import company_lookups
from dealgraph.jobs.published.forecasts import best_odds_model
from dealgraph.jobs.read_context import ReadContext
from dealgraph.jobs.watch.list_changes import changes_since
from dealgraph.jobs.watch.list_records import record_watched_lists, time_key, watched_companies
from dealgraph.jobs.watch.new_deals import deals_since
from dealgraph.jobs.watch.new_events import events_since

_CHANGE_COLUMNS = (
    *("company", "company_id", "list", "change", "other", "other_id", "rank", "previous_rank"),
    *("cause", "facts", "company_facts", "since", "as_of"),
)
_EMPTY = "The watchlist is empty. Add to it with `dealgraph watch NAME`."


def watch(
    reader: ConsistentReader,
    names: Annotated[Texts, Help("Default: show the watchlist.")] = (),
    *,
    remove: Annotated[bool, Help("Take them off the watchlist.")] = False,
) -> Answer:
    """Add companies to the watchlist, or remove them. `changes` follows their top ten buyers and targets."""
    if not (names := as_list(names)):
        if remove:
            raise InputError("Name the companies to remove.")
        return reader.read(watchlist)
    workspace = reader.graph.workspace
    context = reader.whole_context()
    with workspace.changing_lists():
        companies, errors = context.directory.find_several(names)
        named = {company["id"]: company["name"] for company in companies}
        stored_ids = workspace.watchlist.read()
        successors = context.directory.successors(stored_ids)
        before = [successors[stored]["id"] if stored in successors else stored for stored in stored_ids]
        after = [company_id for company_id in before if company_id not in named] if remove else [*before, *named]
        workspace.watchlist.write(list(dict.fromkeys(after)))
    with workspace.writing(wait=False) as nobody_writes:  # A refresh that is running records them at its end.
        if nobody_writes:
            record_watched_lists(reader.open_context())
    answer = reader.read(watchlist)
    unwatched = [name for company_id, name in named.items() if remove and company_id not in before]
    return replace(
        answer, notes=[*(f"{name} was not on the watchlist." for name in unwatched), *answer.notes], errors=errors
    )


def watchlist(context: ReadContext) -> Answer:
    """List the watched companies, with their chances of buying and of being bought within twelve months."""
    companies, model = watched_companies(context), best_odds_model(context)
    run = context.current_runs.get(model.job)
    forecasts = (
        company_lookups.forecasts(context.graph, run.graph_id, [company["id"] for company in companies]) if run else {}
    )
    rows = [
        {"company": company["name"], "company_id": company["id"], "buys": None, "bought": None}
        | {event: forecasts.get((company["id"], kind), {}).get("value") for kind, event in model.events.items()}
        for company in companies
    ]
    return Answer(("company", "company_id", "buys", "bought"), rows, [] if rows else [_EMPTY])


def changes(
    context: ReadContext, *, since: Annotated[str, Help("How far to look back.", "7d|12h|4w|DATE")] = "7d"
) -> Answer:
    """Show who entered or left each watched company's top ten buyers and targets, and the new facts behind that.

    `cause` is `new facts` about either company, `others moved` on their own new facts, `new model`, `retraining`, or
    `rescoring` by the same model.
    `facts` has the latest new fact of each kind for both companies, and `company_facts` those of the watched one.
    A row whose `list` is `deals` is a new purchase or sale of the company. One whose `list` is `news` is an event that
    names it, and has the event's kind as its `change`. Both come first.
    """
    start = _parse_since(since)
    if context.directory.companies.is_empty():
        nothing_loaded = "Nothing is loaded. `dealgraph ingest` files, or drop them in the server's inbox."
        return Answer(_CHANGE_COLUMNS, [], [nothing_loaded])
    if not (companies := watched_companies(context)):
        return Answer(_CHANGE_COLUMNS, [], [_EMPTY])
    events = events_since(context, companies, start, time_key(start))
    events = [*deals_since(context, companies, start, events), *events]
    rows, damaged = changes_since(context, companies, start)
    if rows is None:
        return Answer(_CHANGE_COLUMNS, events, ["No lists are recorded yet. `dealgraph refresh` makes the first."])
    notes = [] if rows else [f"Nobody has entered or left a watched list since {start.astimezone():%Y-%m-%d %H:%M}."]
    order = {company["id"]: number for number, company in enumerate(companies)}
    rows = sorted([*events, *rows], key=lambda row: order[row["company_id"]])
    return Answer(_CHANGE_COLUMNS, rows, [*notes, *(f"{path} is damaged, and is left out." for path in damaged)])


def _parse_since(since: str) -> datetime:
    try:
        if span := re.fullmatch(r"\s*(\d{1,4})\s*([hdw])\s*", str(since).lower()):
            hours = {"h": 1, "d": 24, "w": 7 * 24}[span[2]]
            return datetime.now(UTC) - timedelta(hours=hours * int(span[1]))
        return max(datetime.fromisoformat(str(since).strip()).astimezone(), datetime.fromtimestamp(0, UTC))
    except (ValueError, OverflowError) as error:
        raise InputError(f"--since takes a span such as 7d, 12h or 4w, or a date; not {since!r}.") from error
