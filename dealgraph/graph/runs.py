"""Runs: their files in the workspace, and how their scores reach the graph without ever showing half."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path

import polars as pl

from dealgraph.graph import difference
from dealgraph.graph.connection import Graph
from dealgraph.graph.schema import COMPANY, RUN, SCORES, Element, Tables
from dealgraph.storage import flush, read_json, write_json
from dealgraph.workspace import Workspace

PAST_RUNS = 100  # of each job


@dataclass(frozen=True)
class Run:
    id: str
    job: str
    as_of: date
    live: bool
    reads: list[str]  # names of the graph's elements
    inputs: str  # their state, from `Stamp.inputs`
    sources: list[str]  # all that were loaded then
    notes: list[str]


def folder(workspace: Workspace, run_id: str) -> Path:
    return workspace.runs / run_id


def _listed(workspace: Workspace, which: str) -> list[Run]:
    runs = read_json(workspace.runs / "index.json", {}).get(which, [])
    return [Run(**{**run, "as_of": date.fromisoformat(run["as_of"])}) for run in runs]


def stored(workspace: Workspace) -> list[Run]:
    """The current runs, as the workspace records them."""
    return _listed(workspace, "current")


def past(workspace: Workspace) -> list[Run]:
    """Replaced runs, the latest first. Their scores stay in the workspace as a dated history."""
    return _listed(workspace, "past")


def current(graph: Graph) -> dict[str, Run]:
    """The runs that readers should see, by job."""
    rows = graph.read(
        "MATCH (r:Run) WHERE r.current = true RETURN r.id AS id, r.job AS job, r.as_of AS as_of, "
        "r.live AS live, r.reads AS reads, r.inputs AS inputs, r.sources AS sources, r.notes AS notes"
    )
    return {row["job"]: Run(**{**row, "as_of": row["as_of"].to_native()}) for row in rows}


def _run_nodes(runs: Sequence[Run], shown: Sequence[Run]) -> pl.DataFrame:
    return pl.DataFrame([{**asdict(run), "current": run in shown} for run in runs], schema=RUN.columns)


def tables(workspace: Workspace, runs: Sequence[Run], companies: pl.DataFrame) -> dict[Element, pl.DataFrame]:
    """What `runs` put in the graph. Scores follow a company whose id has changed since."""
    redirects = companies.select(now="id", then=pl.concat_list("id", "former_ids")).explode("then")
    found = {RUN: _run_nodes(runs, runs)}
    for element in SCORES:
        parts = [element.empty()]
        for run in runs:
            if (path := folder(workspace, run.id) / f"{element.name}.parquet").exists():
                scores = pl.read_parquet(path).with_columns(run=pl.lit(run.id), as_of=run.as_of)
                parts.append(scores.select(pl.col(name).cast(kind) for name, kind in element.columns.items()))
        rows = pl.concat(parts)
        for key, node in zip(element.keys, element.ends or (element,), strict=True):
            if node is COMPANY:
                rows = rows.join(redirects, left_on=key, right_on="then", maintain_order="left")
                rows = rows.with_columns(pl.col("now").alias(key)).drop("now")
            else:  # a run's own node, which stands beside the last run's while it is published
                rows = rows.with_columns(pl.format("{}:{}", "run", key).alias(key))
        if element.ends:
            rows = rows.filter(pl.col("start") != pl.col("end"))
        found[element] = rows.unique([*element.keys, "run"], keep="first")
    return found


def publish(
    graph: Graph, run: Run, scores: Tables, save_model: Callable[[Path], None], companies: pl.DataFrame
) -> None:
    """Write `run` beside the one it replaces, make it current in one transaction, then remove the old one."""
    workspace = graph.workspace
    before = stored(workspace)
    after = [run, *(other for other in before if other.job != run.job)]
    files = folder(workspace, run.id)
    shutil.rmtree(files, ignore_errors=True)
    files.mkdir(parents=True)
    save_model(files)
    for element, rows in scores.items():
        rows.write_parquet(files / f"{element.name}.parquet")
    for path in [*files.iterdir(), files]:
        flush(path)

    both = [run, *(other for other in before if other != run)]
    difference.update(graph, tables(workspace, both, companies) | {RUN: _run_nodes(both, before)})
    record(workspace, after, [other for other in [*before, *past(workspace)] if other.id not in {r.id for r in after}])
    difference.update(graph, {RUN: _run_nodes(both, after)})
    difference.update(graph, tables(workspace, after, companies))


def record(workspace: Workspace, runs: Sequence[Run], history: Sequence[Run]) -> None:
    """Name the current and the past runs, and delete every file that neither needs."""
    place = {run.id: [r.job for r in history[:at]].count(run.job) for at, run in enumerate(history)}
    history = [run for run in history if place[run.id] < PAST_RUNS]
    write_json(workspace.runs / "index.json", {"current": list(map(asdict, runs)), "past": list(map(asdict, history))})
    kept = {run.id for run in [*runs, *history]}
    for path in workspace.runs.iterdir():
        if path.is_dir() and path.name not in kept:
            shutil.rmtree(path)
        elif place.get(path.name):  # the run just replaced keeps its model, which a reader may be about to open
            for file in path.iterdir():
                if file.stem not in {element.name for element in SCORES}:
                    file.unlink()


def nodes(graph: Graph) -> list[tuple[str, bool]]:
    """The id of every run in the graph, and whether it is current."""
    return [(row["id"], row["current"]) for row in graph.read("MATCH (r:Run) RETURN r.id AS id, r.current AS current")]
