"""Runs: their files in the workspace, and which of them are current."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dealgraph.graph.connection import Graph
from dealgraph.graph.schema import SCORES, Tables
from dealgraph.storage import flush, read_json, write_json
from dealgraph.workspace import Workspace

PAST_RUNS = 100  # of each job


@dataclass(frozen=True)
class Year:
    """A year of a run, with scores and files of its own. The next run keeps them if the year's facts are the same."""

    id: str
    year: int
    as_of: date
    partial: bool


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
    years: list[Year] = field(default_factory=list)

    @property
    def parts(self) -> list["Run | Year"]:
        return [self, *self.years]


def folder(workspace: Workspace, run_id: str) -> Path:
    return workspace.runs / run_id


def _listed(workspace: Workspace, which: str) -> list[Run]:
    def dated(fields: dict[str, Any]) -> dict[str, Any]:
        return {**fields, "as_of": date.fromisoformat(fields["as_of"])}

    runs = read_json(workspace.runs / "index.json", {}).get(which, [])
    return [Run(**dated(run | {"years": [Year(**dated(year)) for year in run.get("years", [])]})) for run in runs]


def stored(workspace: Workspace) -> list[Run]:
    """The current runs, as the workspace records them."""
    return _listed(workspace, "current")


def past(workspace: Workspace) -> list[Run]:
    """Replaced runs, the latest first. Their scores stay in the workspace as a dated history."""
    return _listed(workspace, "past")


def current(graph: Graph) -> dict[str, Run]:
    """The runs that readers should see, by job."""
    rows = graph.read(
        "MATCH (r:Run) WHERE r.current = true RETURN r.id AS id, r.job AS job, r.as_of AS as_of, r.live AS live, "
        "r.reads AS reads, r.inputs AS inputs, r.sources AS sources, r.notes AS notes, r.year AS year, "
        "r.partial AS partial ORDER BY year"
    )
    found, years = {}, defaultdict[str, list[Year]](list)
    for row in rows:
        row["as_of"], year, partial = row["as_of"].to_native(), row.pop("year"), row.pop("partial")
        if year is None:
            found[row["job"]] = Run(**row, years=years[row["job"]])
        else:
            years[row["job"]].append(Year(row["id"], year, row["as_of"], partial))
    return found


def save(workspace: Workspace, run_id: str, scores: Tables, save_model: Callable[[Path], None]) -> None:
    """Write the files of a run, or of one of its years."""
    files = folder(workspace, run_id)
    # A past run may have the same id, and its files must stay whole whatever happens here.
    files.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=workspace.runs) as name:
        draft = Path(name)
        save_model(draft)
        for element, rows in scores.items():
            rows.write_parquet(draft / f"{element.name}.parquet")
        for path in list(draft.iterdir()):
            flush(path)
            path.replace(files / path.name)
    flush(files)


def record(workspace: Workspace, runs: Sequence[Run], history: Sequence[Run]) -> None:
    """Name the current and the past runs, and delete every file that neither needs."""
    place = {run.id: [r.job for r in history[:at]].count(run.job) for at, run in enumerate(history)}
    history = [run for run in history if place[run.id] < PAST_RUNS]
    write_json(workspace.runs / "index.json", {"current": list(map(asdict, runs)), "past": list(map(asdict, history))})
    open_to_readers = [*runs, *(run for run in history if not place[run.id])]
    kept = {run.id for run in history} | {part.id for run in open_to_readers for part in run.parts}
    for path in workspace.runs.iterdir():
        if path.is_dir() and path.name not in kept:
            shutil.rmtree(path)
        elif place.get(path.name):  # the run just replaced keeps its model, which a reader may be about to open
            for file in path.iterdir():
                if file.stem not in {element.name for element in SCORES}:
                    file.unlink()


def nodes(graph: Graph) -> list[tuple[str, bool]]:
    """The id of every run in the graph, and whether it is current. Its years come and go with it."""
    rows = graph.read("MATCH (r:Run) WHERE r.year IS NULL RETURN r.id AS id, r.current AS current")
    return [(row["id"], row["current"]) for row in rows]
