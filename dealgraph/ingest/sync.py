"""This module keeps the graph a pure function of the ledger and the run index."""

from dealgraph.graph import table_cache, versioning
from dealgraph.graph.connection import Graph
from dealgraph.graph.runs import RunIndex
from dealgraph.graph.schema import COMPANY, ELEMENTS
from dealgraph.graph.versioning import GraphVersion
from dealgraph.graph.write import difference, publication
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.ingest.text import spacy_model
from dealgraph.runtime import progress
from dealgraph.runtime.garbage_collection import without_cycle_collection


def is_behind(version: GraphVersion, ledger: Ledger) -> bool:
    """Return whether the graph lacks a change to the ledger, or an update or a publication was cut short."""
    return (
        version.revision != ledger.revision
        or (bool(ledger.untagged_versions) and spacy_model.is_installed())
        or _was_cut_short(version, ledger)
    )


def _was_cut_short(version: GraphVersion, ledger: Ledger) -> bool:
    """Return whether an update or a publication has left the graph without a whole table, or with other runs."""
    return (
        version.revision is None
        or any(element.name not in version.digests for element in ELEMENTS)
        or version.runs != {run.id: True for run in RunIndex.read(ledger.workspace).current}
    )


@without_cycle_collection()
def bring_up_to_date(graph: Graph, ledger: Ledger) -> list[str]:
    """Write to the graph whatever it lacks, and return notes on the new facts. The caller holds the write lock."""
    version = versioning.claim(graph)
    if not is_behind(version, ledger):
        return []
    # Every answer imports this module, and few need the rules that derive facts.
    from dealgraph.ingest.facts.parent_cycles import cycle_notes
    from dealgraph.ingest.facts.unit_sales import unit_sale_notes
    from dealgraph.ingest.text import retagging
    from dealgraph.ingest.updates.derivation import derive

    ledger = retagging.retag_stories(ledger)
    with progress.step("Joining companies and facts"):
        derivation = derive(ledger, version.digests)
    tables = dict(derivation.tables)
    if derivation.moves_scores or _was_cut_short(version, ledger):
        tables |= publication.score_tables(graph.workspace, RunIndex.read(graph.workspace).current, tables[COMPANY])
    difference.update(graph, tables, ledger.revision)
    derivation.commit(version.digests)
    table_cache.prune(graph.workspace, versioning.read(graph))
    return [*cycle_notes(tables), *unit_sale_notes(tables)]


def needs_update(graph: Graph, version: GraphVersion) -> bool:
    """Return whether the graph is behind, and is this workspace's to update."""
    ledger = Ledger.open(graph.workspace)
    can_claim = (version.owner is None or not graph.server) and bool(ledger.sources)
    return (version.owner == graph.workspace.id or can_claim) and is_behind(version, ledger)


def finish_interrupted_update(graph: Graph) -> GraphVersion:
    """Bring the graph up to date for a reader, unless another command is at work. Return its version."""
    version = versioning.read(graph)
    if not needs_update(graph, version):
        return version
    with graph.workspace.writing(wait=False) as has_lock:
        if has_lock:
            bring_up_to_date(graph, Ledger.open(graph.workspace))
    return versioning.read(graph)


def erase_graph(graph: Graph) -> None:
    """Empty the graph and its cached tables. The caller holds the write lock."""
    from dealgraph.ingest.updates.derivation_state import delete_state  # Every answer imports this module.

    delete_state(graph.workspace)
    if graph.server:
        versioning.claim(graph)
        versioning.write(graph, None, {})
        difference.update(graph, {element: element.empty() for element in ELEMENTS})
    else:
        graph.close()
        graph.engine.erase()
    table_cache.prune(graph.workspace, GraphVersion())
