"""Each run has a folder in the workspace, which holds its scores and its fitted model."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from dealgraph.graph.runs import Run, RunIndex, RunYear
from dealgraph.graph.schema import SCORES, Element, GraphTables
from dealgraph.workspace import checksums
from dealgraph.workspace.checksums import DamagedFile
from dealgraph.workspace.folder import Workspace

_SCORE_FILES = {f"{element.name}.parquet" for element in SCORES}
_UNPUBLISHED = ".unpublished-"


def folder(workspace: Workspace, run_id: str) -> Path:
    return workspace.runs / run_id


def save(workspace: Workspace, run_id: str, scores: GraphTables, save_model: Callable[[Path], None]) -> None:
    """Write the files of a run, or of one of its years. A marker stands beside them until the refresh ends."""
    workspace.runs.mkdir(exist_ok=True)
    (workspace.runs / f"{_UNPUBLISHED}{run_id}").touch()
    with checksums.sealing(folder(workspace, run_id)) as draft:
        save_model(draft)
        for element, rows in scores.items():
            rows.write_parquet(draft / f"{element.name}.parquet")


def scores_file(workspace: Workspace, part: Run | RunYear, element: Element) -> Path | None:
    """Return the file with a run's scores of one kind, unless it has none or the file is damaged."""
    path = folder(workspace, part.id) / f"{element.name}.parquet"
    return path if checksums.is_intact(path) else None


def read_scores(path: Path, part: Run | RunYear) -> pl.DataFrame:
    """Return a file's scores, each with its `as_of`. In an update, those that it left as they were have their own."""
    scores = pl.read_parquet(path, glob=False)
    return scores if "as_of" in scores.columns else scores.with_columns(as_of=part.as_of)


def has_model(workspace: Workspace, run: Run) -> bool:
    """Return whether the run's folder holds more than its scores."""
    return bool(_model_files(workspace, run.id))


def _model_files(workspace: Workspace, run_id: str) -> set[str]:
    return {path.name for path in folder(workspace, run_id).glob("*")} - _SCORE_FILES - {checksums.CHECKSUMS_FILE}


def damage(workspace: Workspace, run: Run, *, thorough: bool = True) -> list[DamagedFile]:
    """Check the files of a current run. A run that has years keeps all its files in them."""
    command = f"dealgraph refresh {run.job}" if run.live else f"dealgraph refresh {run.job} --as-of {run.as_of}"
    return [
        DamagedFile(path, f"`{command}` makes it again.")
        for part in run.years or run.parts
        for path in checksums.damaged_files(folder(workspace, part.id), thorough=thorough)
    ]


def damage_to_past_runs(workspace: Workspace, index: RunIndex) -> list[DamagedFile]:
    """Check the sizes of the past runs' scores. Years are left out, since no answer reads those of a past run."""
    return [
        DamagedFile(path, f"It held {run.job} scores of {run.as_of}, which histories leave out. A backup may have it.")
        for run in index.past
        if not run.years
        for path in checksums.damaged_files(folder(workspace, run.id), thorough=False)
        if path.name in (*_SCORE_FILES, run.id)
    ]


def delete_unneeded(workspace: Workspace, before: RunIndex, after: RunIndex) -> None:
    """Delete the runs that the index has dropped, and the models of past runs. Their scores stay as a history."""
    for run_id in part_ids(before) - part_ids(after):
        shutil.rmtree(folder(workspace, run_id), ignore_errors=True)
    # The run just replaced keeps its model, which a reader may be about to open.
    for run_id in part_ids(before.trimmed(1)) - part_ids(after.trimmed(1)):
        checksums.delete_sealed(folder(workspace, run_id), _model_files(workspace, run_id))


def delete_unpublished(workspace: Workspace) -> None:
    """Delete the runs that were saved and never reached the index. They may hold facts that are forgotten later."""
    for marker in workspace.runs.glob(f"{_UNPUBLISHED}*"):
        if (run_id := marker.name.removeprefix(_UNPUBLISHED)) not in part_ids(RunIndex.read(workspace)):
            shutil.rmtree(folder(workspace, run_id), ignore_errors=True)
        marker.unlink()


@contextmanager
def deleting_unpublished(workspace: Workspace) -> Iterator[None]:
    """Delete such runs when the block ends, however it does."""
    try:
        yield
    finally:
        delete_unpublished(workspace)


def part_ids(index: RunIndex) -> set[str]:
    """Return the id of every run in the index, and of each of their years."""
    return {part.id for run in index.all for part in run.parts}
