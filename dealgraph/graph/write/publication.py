"""This module writes a run's scores to the graph, in steps that never show a reader half of a run."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import polars as pl

from dealgraph.graph import run_files, table_cache, versioning
from dealgraph.graph.connection import Graph
from dealgraph.graph.runs import Run, RunIndex, RunYear
from dealgraph.graph.schema import COMPANY, RUN, SCORES, Element
from dealgraph.graph.write import difference
from dealgraph.workspace.atomic_files import fingerprint
from dealgraph.workspace.folder import Workspace


def publish(graph: Graph, run: Run, companies: pl.DataFrame, past_runs_kept: int | None) -> None:
    """Replace a job's current run by a saved one.

    The new scores are written beside the old. One transaction then makes the new run current, and the old scores go.
    """
    workspace = graph.workspace
    before = RunIndex.read(workspace)
    old = before.current_run(run.job)
    if old and old.id != run.id == old.graph_id:  # the facts are back to those of the run that the old one updates
        run = replace(run, graph_id=f"{run.job}-{fingerprint([run.id, old.id])}")
    elif old and old.id == run.id:  # a damaged run is replaced by one of the same id
        run = replace(run, graph_id=old.graph_id)
    after = before.with_current(run.job, run, past_runs_kept)
    both = _current_in_either(before, after)
    elements = _elements_of(workspace, [either for either in both if either.job == run.job])
    still_shown = {RUN: _run_nodes(both, current=before.current)}
    difference.update(graph, score_tables(workspace, both, companies, elements) | still_shown)
    _switch(graph, before, after)
    if old:
        difference.update(graph, score_tables(workspace, after.current, companies, elements))


def withdraw(graph: Graph, run: Run, companies: pl.DataFrame, past_runs_kept: int | None) -> None:
    """Make a job's current run a past one, so that the job has none."""
    before = RunIndex.read(graph.workspace)
    after = before.with_current(run.job, None, past_runs_kept)
    _switch(graph, before, after)
    difference.update(graph, score_tables(graph.workspace, after.current, companies))


def _switch(graph: Graph, before: RunIndex, after: RunIndex) -> None:
    """Store the new index, and mark its runs as the current ones. Those that they replace keep their nodes for now."""
    _store_index(graph.workspace, before, after)
    difference.update(graph, {RUN: _run_nodes(_current_in_either(before, after), current=after.current)})


def _current_in_either(before: RunIndex, after: RunIndex) -> list[Run]:
    """Return the runs that are current in either index. One that both have is given as `after` describes it."""
    return list({run.id: run for run in (*before.current, *after.current)}.values())


def delete_past_runs(workspace: Workspace, run_ids: Collection[str]) -> None:
    """Delete those of these runs that are past ones, with their files. The caller holds the write lock."""
    before = RunIndex.read(workspace)
    after = RunIndex(before.current, [run for run in before.past if run.id not in run_ids])
    if len(after.past) < len(before.past):
        _store_index(workspace, before, after)


def _store_index(workspace: Workspace, before: RunIndex, after: RunIndex) -> None:
    after.write(workspace)
    run_files.delete_unneeded(workspace, before, after)


def amend(graph: Graph, run: Run, companies: pl.DataFrame, past_runs_kept: int | None) -> None:
    """Replace a job's current run by its saved update. Only the scores that differ are written, in one transaction.

    The update has the current run's `graph_id`. If too many scores differ, it is published whole under its own id.
    """
    workspace = graph.workspace
    before = RunIndex.read(workspace)
    current = before.current_run(run.job)
    assert current
    after = before.with_current(run.job, run, past_runs_kept)
    elements = _elements_of(workspace, [current, run])
    old, new = (score_tables(workspace, [either], companies, elements) for either in (current, run))
    tables = {element: _with_rows_replaced(graph, element, old[element], new[element]) for element in elements}
    change = difference.GraphChange.to_hold(graph, {RUN: _run_nodes(after.current, current=after.current)} | tables)
    if change.fits_one_transaction:
        _store_index(workspace, before, after)
        change.write()
    else:
        publish(graph, replace(run, graph_id=run.id), companies, past_runs_kept)


def amend_record(graph: Graph, run: Run, past_runs_kept: int | None) -> None:
    """Replace what the index and the graph say of a current run whose id and scores stay."""
    before = RunIndex.read(graph.workspace)
    after = before.with_current(run.job, run, past_runs_kept)
    # The index comes last. If this is cut short, the next refresh then finds the old record, and repeats the change.
    difference.update(graph, {RUN: _run_nodes(after.current, current=after.current)})
    _store_index(graph.workspace, before, after)


def _with_rows_replaced(graph: Graph, element: Element, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Return the element's table with `new` in place of `old`. Other jobs' rows stay, so their digests are enough."""
    stored = table_cache.read(graph, versioning.read(graph, from_leader=True), element, ["digest"])
    others = stored.join(difference.with_digests(element, old), on="digest", how="anti")
    return pl.concat([difference.with_digests(element, new), others], how="diagonal")


def _elements_of(workspace: Workspace, runs: Sequence[Run]) -> list[Element]:
    """Return the kinds of score that these runs have."""
    parts = [part for run in runs for part in run.parts]
    return [element for element in SCORES if any(run_files.scores_file(workspace, part, element) for part in parts)]


def score_tables(
    workspace: Workspace, runs: Sequence[Run], companies: pl.DataFrame, elements: Iterable[Element] = SCORES
) -> dict[Element, pl.DataFrame]:
    """Return the tables that these runs put in the graph. Scores follow a company whose id has changed since."""
    redirects = companies.select(id_now="id", id_then=pl.concat_list("id", "former_ids")).explode("id_then")
    parts = {part.id: part for run in runs for part in run.parts}.values()
    tables = {RUN: _run_nodes(runs, current=runs)}
    for element in elements:
        frames = [element.empty()]
        for part in parts:
            if path := run_files.scores_file(workspace, part, element):
                frames.append(
                    element.conform(run_files.read_scores(path, part).with_columns(run=pl.lit(part.graph_id)))
                )
        rows = pl.concat(frames)
        for key, node in zip(element.keys, element.ends or (element,), strict=True):
            if node is COMPANY:
                rows = rows.join(redirects, left_on=key, right_on="id_then", maintain_order="left")
                rows = rows.with_columns(pl.col("id_now").alias(key)).drop("id_now")
            else:  # the node is the run's own, and stands beside the last run's while it is published
                rows = rows.with_columns(pl.format("{}:{}", "run", key).alias(key))
        if element.ends:
            rows = rows.filter(pl.col("start") != pl.col("end"))
        tables[element] = rows.unique([*element.keys, "run"], keep="first")
    return tables


def _run_nodes(runs: Sequence[Run], *, current: Sequence[Run]) -> pl.DataFrame:
    """Return a node for each run and each of its years. A year that two runs share is described by the current one."""
    current_ids = {run.id for run in current}
    nodes = {
        part.graph_id: vars(run) | {"sources": run.sources} | vars(part) | _node_state(part, run.id in current_ids)
        for run in sorted(runs, key=lambda run: run.id in current_ids)
        for part in run.parts
    }
    return pl.DataFrame(list(nodes.values()), schema=RUN.columns)


def _node_state(part: Run | RunYear, is_current: bool) -> dict[str, object]:
    return {"id": part.graph_id, "revision": None if part.id == part.graph_id else part.id, "current": is_current}
