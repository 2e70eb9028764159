"""This is the whole of an ingest: files go into the ledger, and the graph is then brought up to date."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

from dealgraph.answer import Answer
from dealgraph.graph import versioning
from dealgraph.graph.connection import Graph
from dealgraph.ingest import sync
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.ingest.loading.loader import Loader
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.ingest.text import spacy_model


def ingest_paths(
    graph: Graph,
    paths: Sequence[str | Path],
    options: ReadOptions,
    *,
    dry_run: bool = False,
    keep_old: bool = False,
    remove_missing: bool = False,
    reread: bool = True,
) -> Answer:
    """Load files, folders and feeds, and return a row for each source. One that fails leaves the others loaded."""
    with nullcontext() if dry_run else graph.workspace.writing():
        ledger = Ledger.open(graph.workspace)
        loader = Loader(
            ledger, options, dry_run=dry_run, keep_old=keep_old, remove_missing=remove_missing, reread=reread
        )
        if graph.server and not dry_run:
            versioning.claim(graph)  # before the ledger changes
        elif not dry_run:
            graph.start_in_background()
        outcomes = loader.load(paths)
        damage = loader.damage
        fact_notes = []
        if not dry_run and not damage:
            fact_notes = sync.bring_up_to_date(graph, loader.ledger)
    notes, errors = [], []
    for outcome in outcomes:
        if outcome.status == "failed":
            errors.append(f"Cannot load {outcome.source}: {' '.join(outcome.notes)}")
        elif outcome.status == "skipped":
            reason, *others = outcome.notes
            first_sentence = re.split(r"\.(?:\s|$)", reason)[0]
            notes.append(" ".join([f"Skipped {outcome.source}: {first_sentence}.", *others]))
        else:
            notes += [f"{outcome.source}: {note}" for note in outcome.notes]
        if outcome.rejects_file and outcome.first_rejects:
            notes.append(f"{outcome.source}: rejected {outcome.first_rejects[0]}. All are in {outcome.rejects_file}")
    notes += fact_notes
    if not errors:
        notes += map(str, damage)
    if loader.ledger.untagged_versions and not spacy_model.is_installed():
        notes.append(
            f"Stories loaded earlier name no companies yet, for want of spaCy's model. {spacy_model.INSTALL_HINT}"
        )
    return Answer.from_rows([asdict(outcome) for outcome in outcomes], notes, errors)
