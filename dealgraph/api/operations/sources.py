"""These operations act on what is already loaded: they forget a source, restore its rows, or refill the graph."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from dealgraph.answer import Answer
from dealgraph.arguments import Help, TakeOver
from dealgraph.formatting import counted
from dealgraph.graph import versioning
from dealgraph.graph.connection import Graph
from dealgraph.graph.runs import Run, RunIndex
from dealgraph.graph.schema import COMPANY
from dealgraph.graph.snapshot import FactTables
from dealgraph.graph.versioning import GraphVersion
from dealgraph.graph.write import publication
from dealgraph.ingest import sync
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.ingest.loading import forget_restore
from dealgraph.ingest.loading.forget_restore import ForgetResult
from dealgraph.ingest.text import retagging
from dealgraph.jobs.maintenance.damage import damaged_runs
from dealgraph.jobs.refresh import has_read, run_again

SourceName = Annotated[str | Path, Help("A source as `status` names it, or its file, folder or URL.")]


def forget(graph: Graph, source: SourceName) -> Answer:
    """Remove a source, one version of it, or all from a folder.

    The current runs that read it are computed again, and the past ones are deleted.
    """
    workspace = graph.workspace
    with workspace.writing():
        before, index = versioning.claim(graph), RunIndex.read(workspace)
        result = forget_restore.forget(Ledger.open(workspace), str(source))
        affected = _affected_runs(index, result, changed_tables=set())
        try:
            if damage := result.ledger.damage():
                notes = [
                    f"Once the rest of the ledger is whole, `dealgraph refresh` brings all up to date. {damage[0]}"
                ]
                _withdraw(graph, [run for run in index.current if run in affected and result.counted_for(run)])
            else:
                sync.bring_up_to_date(graph, result.ledger)
                affected = _affected_runs(index, result, _tables_changed_since(graph, before))
                notes = _replace_runs(graph, [run for run in index.current if run in affected], result)
        finally:  # The runs that were just replaced are past ones now, even if a later job has failed.
            deleted_ids = {run.id for run in affected if result.counted_for(run)}
            publication.delete_past_runs(workspace, deleted_ids)
    if deleted := sum(run.id in deleted_ids for run in index.past):
        remedy = "`dealgraph refresh --as-of DATE` makes a new run for a day."
        notes.append(f"Deleted {counted(deleted, 'past run')} that had read it. {remedy}")
    return Answer.from_rows([asdict(row) for row in result.removed], [*result.notes, *notes])


def _affected_runs(index: RunIndex, result: ForgetResult, changed_tables: set[str]) -> list[Run]:
    """Return the runs that read a forgotten source, either as their kind of rows or through another table.

    For example, stories add deals, and a list of companies decides whom a story names.
    """
    return [
        run
        for run in filter(result.was_loaded_for, index.all)
        if changed_tables.intersection(run.reads) or any(has_read(run, source) for source in result.affected)
    ]


def _tables_changed_since(graph: Graph, before: GraphVersion) -> set[str]:
    """Return the names of the tables that differ, but for that of companies, which every source changes."""
    digests = versioning.read(graph, from_leader=True).digests
    return {name for name, digest in digests.items() if digest != before.digests.get(name)} - {COMPANY.name}


def _replace_runs(graph: Graph, runs: Sequence[Run], result: ForgetResult) -> list[str]:
    """Compute these current runs again, and return notes. One that read forgotten rows goes even with no successor."""
    notes = run_again(graph, runs)
    version = versioning.read(graph, from_leader=True)
    remaining = (run for run in RunIndex.read(graph.workspace).current if run in runs and result.counted_for(run))
    _withdraw(graph, [run for run in remaining if run.inputs != version.fingerprint_tables(run.reads)])
    return notes


def _withdraw(graph: Graph, runs: Sequence[Run]) -> None:
    facts = FactTables(graph)
    for run in runs:
        publication.withdraw(graph, run, facts.table("companies"), past_runs_kept=None)


def restore(
    graph: Graph,
    source: SourceName,
    *,
    version: Annotated[int | None, Help("Load this earlier version of the file again.", "N")] = None,
) -> Answer:
    """Bring back the rows that a source lost when its file was last loaded again."""
    with graph.workspace.writing():
        versioning.claim(graph)
        result = forget_restore.restore(Ledger.open(graph.workspace), str(source), version)
        sync.bring_up_to_date(graph, result.ledger)
    counts = {"rows_before": result.before.all_counted_rows, "rows": result.after.all_counted_rows}
    return Answer.from_rows([{"source": result.after.name, "kind": result.after.kind, **counts}], result.notes)


def rebuild(graph: Graph, *, take_over: TakeOver = False) -> Answer:
    """Empty the graph and fill it again from the ledger and the current runs. Damaged runs are computed again."""
    workspace = graph.workspace
    with workspace.writing():
        ledger = retagging.retag_stories(Ledger.open(workspace))
        ledger.require_intact()  # the graph may be the last place that has the damaged rows
        damaged = damaged_runs(workspace)
        if take_over and graph.server:
            versioning.take_over(graph)
        sync.erase_graph(graph)
        sync.bring_up_to_date(graph, ledger)
        notes = run_again(graph, damaged)
        counts = versioning.read(graph).counts
    rows = [{"element": name, "count": count} for name, count in counts.items() if count]
    return Answer(("element", "count"), rows, notes)
