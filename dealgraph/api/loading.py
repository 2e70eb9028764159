"""Operations that change what is loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from dealgraph import parallel
from dealgraph.api.answer import Answer, as_list
from dealgraph.errors import InputError
from dealgraph.graph import difference, runs, stamp
from dealgraph.graph.connection import Graph
from dealgraph.graph.schema import ELEMENTS
from dealgraph.ingest import sync
from dealgraph.ingest.ledger import Ledger, Source
from dealgraph.ingest.text import english


def ingest(
    graph: Graph,
    paths: str | Path | Sequence[str | Path],
    *,
    kind: str | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    dry_run: bool = False,
    keep_old: bool = False,
    cluster: str | None = None,
) -> Answer:
    """Load files, folders and feed URLs.

    A table loaded before from the same path has its old rows replaced, unless `keep_old`. A feed or a folder of
    stories only adds to what it gave before. `cluster` is the address of a Dask scheduler, for the stories.
    """
    from dealgraph.ingest.load import Loader
    from dealgraph.ingest.options import ReadOptions

    options = ReadOptions(kind, dict(columns or {}), date_order, decimal, encoding)
    with parallel.on_cluster(cluster), graph.workspace.writing(wait=not dry_run):
        loader = Loader(Ledger.open(graph.workspace), options, dry_run=dry_run, keep_old=keep_old)
        if graph.server and not dry_run:
            stamp.claim(graph)  # before the ledger changes
        elif not dry_run:
            graph.start_in_background()
        outcomes = loader.load(as_list(paths))
        if not dry_run:
            sync.bring_up_to_date(graph, loader.ledger)
    notes, errors = [], []
    for outcome in outcomes:
        if outcome.status == "failed":
            errors.append(f"Cannot load {outcome.source}: {outcome.notes[0]}")
        elif outcome.status == "skipped":
            notes.append(f"Skipped {outcome.source}: {outcome.notes[0].split('. Found')[0].rstrip('.')}.")
        else:
            notes += [f"{outcome.source}: {note}" for note in outcome.notes]
        if outcome.rejects_file and outcome.first_rejects:
            notes.append(f"{outcome.source}: rejected {outcome.first_rejects[0]}. All are in {outcome.rejects_file}")
    if loader.ledger.untagged and not english.installed():
        notes.append(f"Stories loaded earlier name no companies yet, for want of spaCy's model. {english.INSTALL}")
    return Answer.of([asdict(outcome) for outcome in outcomes], notes, errors)


def forget(graph: Graph, source: str | Path) -> Answer:
    """Remove a source, or all from a folder, as if never loaded. Scores that drew on it are computed again."""
    from dealgraph.ingest.growing import Marks
    from dealgraph.ingest.options import ReadOptions
    from dealgraph.jobs.refresh import refresh

    workspace = graph.workspace
    with workspace.writing():
        stamp.claim(graph)
        ledger = Ledger.open(workspace)
        gone = _matching(ledger.sources, str(source))
        for each in gone:
            Marks(ledger, each.path, ReadOptions()).delete()
        current, names = runs.stored(workspace), {each.name for each in gone}
        tainted = [run for run in current if names & set(run.sources)]
        history = [run for run in runs.past(workspace) if not names & set(run.sources)]
        runs.record(workspace, [run for run in current if run not in tainted], history)
        sync.bring_up_to_date(graph, ledger.commit(sources=[each for each in ledger.sources if each not in gone]))
        notes = []
        for cut in {None if run.live else run.as_of for run in tainted}:
            jobs = [run.job for run in tainted if cut == (None if run.live else run.as_of)]
            notes += [f"Ran {done.job} again without it: {done.status}." for done in refresh(graph, jobs, cut)]
    return Answer.of(
        [{"source": each.name, "kind": each.kind, "removed": each.read - each.rejected} for each in gone],
        notes,
    )


def _matching(sources: Sequence[Source], typed: str) -> list[Source]:
    """By its name, by its path or folder, or by the end of either where that is unambiguous."""
    path, parts = Path(typed).expanduser().resolve(), Path(typed).parts
    if exact := [source for source in sources if typed in (source.name, source.path)]:
        return exact
    if typed.strip() and (inside := [source for source in sources if Path(source.path).is_relative_to(path)]):
        return inside
    places: dict[Path, list[Source]] = {}
    for source in sources:
        for place in {place for file in map(Path, [source.path, *source.copies]) for place in (file, file.parent)}:
            if parts and (place.parts[-len(parts) :] == parts or place == path):
                places.setdefault(place, []).append(source)
    if len(places) == 1:
        return places.popitem()[1]
    problem = "could be several sources" if places else "is not a loaded source"
    choices = [source for group in places.values() for source in group] or sources
    raise InputError(f"{typed!r} {problem}. Name one of: {', '.join(s.name for s in choices) or '(none is loaded)'}.")


def rebuild(graph: Graph) -> Answer:
    """Empty the graph and fill it again from the ledger and the current runs."""
    with graph.workspace.writing():
        ledger = Ledger.open(graph.workspace)
        if graph.server:
            stamp.claim(graph)
            stamp.write(graph, None, {})
            difference.update(graph, {element: element.empty() for element in ELEMENTS})
        else:
            graph.close()
            graph.engine.erase()
        sync.bring_up_to_date(graph, ledger)
        counts = stamp.read(graph).counts
    return Answer(("element", "count"), [{"element": name, "count": count} for name, count in counts.items() if count])
