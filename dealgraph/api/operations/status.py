"""These operations report the state of a workspace, and stop its embedded database."""

from datetime import UTC, datetime

from dealgraph.answer import Answer, Row
from dealgraph.arguments import Top, check_list_length
from dealgraph.errors import DamageError, InputError
from dealgraph.graph import table_cache
from dealgraph.graph.connection import Graph
from dealgraph.graph.runs import RunIndex
from dealgraph.graph.schema import COMPANY
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.ingest.ledger.row_ranges import parse_ranges
from dealgraph.ingest.source_overlap import SourceOverlap
from dealgraph.jobs import refresh_log
from dealgraph.jobs.maintenance.damage import find_damage
from dealgraph.jobs.read_context import ReadContext

REFRESHES_SHOWN = 5


def status(graph: Graph) -> Answer:
    """Show the workspace, its sources and how well they join, the current runs, and any damaged file."""
    workspace = graph.workspace
    _ = workspace.id  # Reading the id creates or migrates the workspace.
    damage = find_damage(workspace)
    try:
        sections, notes = _sections(graph)
    except DamageError:
        if not damage:
            raise
        sections, notes = {"workspace": [{"home": str(workspace.home)}]}, []
    sections["damage"] = [{"file": str(file.path), "problem": file.problem, "remedy": file.remedy} for file in damage]
    rows = [{"section": section, **row} for section, rows in sections.items() for row in rows]
    return Answer.from_rows(rows, [*notes, *map(str, damage)])


def _sections(graph: Graph) -> tuple[dict[str, list[Row]], list[str]]:
    workspace = graph.workspace
    ledger = Ledger.open(workspace)
    notes = [] if ledger.sources else ["Nothing is loaded. Start with `dealgraph ingest FILE`, or `dealgraph demo`."]
    companies = None
    if not graph.server and not graph.engine.running_state():  # it is started only if nothing else has the companies
        columns = ["name", "facts", "origins"]
        companies = table_cache.read_last_copy(workspace, COMPANY, columns) if ledger.sources else COMPANY.empty()
    if companies is None:
        context = ReadContext.open(graph)  # it must not wait for a writer, as a consistent read does
        companies = context.directory.companies
        runs = [run for _, run in sorted(context.current_runs.items())]
        jobs_by_note: dict[str, list[str]] = {}
        for run in runs:
            for note in context.notes(run):
                jobs_by_note.setdefault(note, []).append(run.job)
        notes += [f"{', '.join(jobs)}: {note}" for note, jobs in jobs_by_note.items()]
    else:
        runs = sorted(RunIndex.read(workspace).current, key=lambda run: run.job)
    overlap = SourceOverlap(companies, ledger)
    joins = overlap.by_source()
    return {
        "workspace": [
            {"home": str(workspace.home), "database": _describe_database(graph), "companies": len(companies)}
        ],
        "sources": [row | joins.get(row["source"], {}) for row in _source_rows(ledger)],
        "versions": [
            {"version": version.name, "loaded_at": version.loaded_at[:19], "kept": version.counted_rows}
            | {"removed": len(parse_ranges(*version.removed.values()))}
            for source in ledger.sources
            for version in source.earlier
        ],
        "runs": [
            {"job": run.job, "as_of": run.as_of, "live": run.live, "run": run.id, "trained_on": run.trained_on}
            for run in runs
        ],
        "schedule": [row for row in schedule(graph).rows if row["scheduler"] == "running"],
        "refreshes": [
            {name: value for name, value in row.items() if name != "steps"}
            for row in refreshes(graph, top=REFRESHES_SHOWN).rows
        ],
        "unjoined": overlap.biggest_unjoined() if len(ledger.sources) > 1 else [],
    }, notes


def sources(graph: Graph) -> Answer:
    """List the loaded sources. This is quicker than `status`, which also says how well they join."""
    return Answer.from_rows(_source_rows(Ledger.open(graph.workspace)))


def _source_rows(ledger: Ledger) -> list[Row]:
    return [
        {"source": source.name, "kind": source.kind, "loaded": source.all_counted_rows, "rejected": source.rejected}
        | {"first": source.first, "last": source.last}
        for source in ledger.sources
    ]


def _describe_database(graph: Graph) -> str:
    if graph.server:
        return graph.server.uri
    engine = graph.engine.running_state()
    return f"embedded, running at {engine['uri']} (process {engine['pid']})" if engine else "embedded, stopped"


def refreshes(graph: Graph, *, top: Top = 20) -> Answer:
    """List the latest refreshes, scheduled or not, with each step's outcome and duration."""
    check_list_length(top)
    columns = ("started", "trigger", "status", "seconds", "did", "errors", "steps")
    rows = []
    for entry in refresh_log.read_records(graph.workspace, top):
        worked = [step for step in entry["steps"] if step["status"] not in refresh_log.IDLE_STATUSES]
        did = [f"{step['name']} {step['status']} ({step['seconds']:.1f} s)" for step in worked]
        if entry["doing"]:
            did.append(f"{entry['doing']} is running")
        failed = (step for step in worked if step["status"] == "failed")
        errors = [f"{step['name']}: {note}" for step in failed for note in step["notes"][: step.get("error_count", 1)]]
        entry.update(did=did, errors=errors, seconds=round(entry["seconds"], 1))
        rows.append({name: entry[name] for name in columns})
    return Answer(columns, rows)


def schedule(graph: Graph) -> Answer:
    """Show whether a server keeps the schedule, when it refreshes next, and what it watches."""
    if not refresh_log.scheduler_is_running(graph.workspace):
        return Answer.from_rows([{"scheduler": "off"}])
    # The scheduler's libraries are slow to load, and `status` seldom needs them.
    from dealgraph.jobs.scheduler.schedule import Schedule
    from dealgraph.jobs.scheduler.service import SchedulerState

    try:
        settings = Schedule.load(graph.workspace)
    except InputError as error:
        return Answer.from_rows([{"scheduler": "running", "waits": str(error)}])
    next_time = SchedulerState.load(graph.workspace).next_time(settings, datetime.now(UTC))
    row = {"scheduler": "running", "next": next_time and next_time.isoformat(timespec="seconds"), "cron": settings.cron}
    row |= {"folders": list(map(str, settings.folders)), "feeds": settings.shown_feeds}
    missing = [f"The watched folder {folder} does not exist." for folder in settings.folders if not folder.is_dir()]
    return Answer.from_rows([row], missing)


def stop(graph: Graph) -> Answer:
    """Stop the embedded database, once any write is finished. The next command starts it again."""
    with graph.workspace.writing():
        graph.close()
        return Answer.from_rows([{"engine": "stopped" if graph.engine.stop() else "was not running"}])
