"""Backing a workspace up, and restoring it onto either database."""

from collections import Counter
from pathlib import Path

from dealgraph import backup
from dealgraph.api.answer import Answer
from dealgraph.backup import Backup
from dealgraph.errors import DealGraphError, InputError, MissingDataError
from dealgraph.graph import runs, stamp
from dealgraph.graph.connection import Graph
from dealgraph.ingest import sync
from dealgraph.ingest.ledger import Ledger
from dealgraph.workspace import Workspace


def export(graph: Graph, folder: str | Path) -> Answer:
    """Write a backup into a new or empty folder. It waits for other writers, and needs no database."""
    workspace, target = graph.workspace, Path(folder).expanduser().resolve()
    if any(target.is_relative_to(workspace.home / own) for own in (*backup.PARTS, "engine", "cache", "inbox")):
        raise InputError(f"{target} is one of the workspace's own folders. Name one outside it.")
    with workspace.locked():
        return _summary(Backup.write(target, workspace.home, _names(workspace), workspace.storage_format))


def import_(graph: Graph, folder: str | Path, *, take_over: bool = False) -> Answer:
    """Restore a backup into a new or empty workspace, and fill its graph.

    With `take_over`, a Neo4j server that holds another workspace's graph gets this one's in its place.
    """
    workspace, saved = graph.workspace, Backup.open(Path(folder).expanduser().resolve())
    with workspace.writing():
        _refuse_unless_empty(workspace, saved)
        if stamp.read(graph).owner in (None, workspace.id):
            stamp.claim(graph)
        elif take_over:
            stamp.take_over(graph)
        else:
            raise InputError(
                "The database holds another workspace's graph. Use an empty database or, if that workspace is "
                "lost, replace its graph with --take-over."
            )
        saved.restore(workspace.home)
        sync.bring_up_to_date(graph, Ledger.open(workspace))
    return _summary(saved)


def _names(workspace: Workspace) -> list[str]:
    """The files that count: a command that was killed may have left others in the ledger and the runs."""
    ledger, current = Ledger.open(workspace), runs.stored(workspace)
    if not ledger.sources and not ledger.judgements:
        raise MissingDataError(f"Nothing is loaded in {workspace.home}, so there is nothing to back up.")
    tables = [ledger.files(source) / f"{table}.parquet" for source in ledger.sources for table in source.tables]
    shown, past = (
        [runs.folder(workspace, part.id) for run in listed for part in run.parts]
        for listed in (current, runs.past(workspace))
    )
    if lost := [path for path in tables if not path.exists()]:
        raise DealGraphError(f"{lost[0]} is missing, so the backup would not be whole. Forget that source first.")
    folders = {workspace.ledger, workspace.runs, *map(ledger.files, ledger.sources), *shown, *past}
    return [
        name
        for name in backup.names_in(workspace.home)
        if not name.startswith(("ledger/", "runs/")) or (workspace.home / name).parent in folders
    ]


def _refuse_unless_empty(workspace: Workspace, saved: Backup) -> None:
    """The log of refreshes that found nothing does not count, nor what an import of this backup left unfinished."""
    ledger = Ledger.open(workspace)
    own = (
        name
        for name in backup.names_in(workspace.home)
        if not name.startswith("refreshes/") and saved.files.get(name) != backup.checksum(workspace.home / name)
    )
    if held := "loaded data" if ledger.sources or ledger.judgements else next(own, None):
        raise InputError(f"{workspace.home} is not empty: it holds {held}. Pick a new workspace with --home.")


def _summary(saved: Backup) -> Answer:
    files, sizes = Counter[str](), Counter[str]()
    for name in saved.files:
        part = name.partition("/")[0]
        files[part] += 1
        sizes[part] += (saved.folder / name).stat().st_size
    return Answer(("part", "files", "bytes"), [{"part": p, "files": files[p], "bytes": sizes[p]} for p in files])
