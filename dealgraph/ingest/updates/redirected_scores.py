"""Scores follow a company whose id changes. This module spares reading them all when no scored id has changed."""

from collections.abc import Sequence

import polars as pl

from dealgraph.graph import run_files
from dealgraph.graph.runs import Run
from dealgraph.graph.schema import COMPANY, SCORES
from dealgraph.ingest.updates.changed_tables import ChangedTables
from dealgraph.ingest.updates.derivation_state import DerivationState
from dealgraph.workspace.folder import Workspace

_UNMATCHED_IDS = "unmatched_ids"


def moves_scores(state: DerivationState, tables: ChangedTables) -> bool:
    """Return whether an id now leads to another company or to none, or a scored id that led to none leads to one."""
    old, new = (_redirects(rows) for rows in tables.differences(COMPANY, "former_ids"))
    is_back = new["stored_id"].hash().is_in(state.table(_UNMATCHED_IDS)["hash"].implode())
    return bool(is_back.any()) or not old.join(new, on=["id", "stored_id"], how="anti").is_empty()


def note_unmatched_ids(
    state: DerivationState, workspace: Workspace, runs: Sequence[Run], companies: pl.DataFrame
) -> None:
    """Keep the hashes of the ids that these runs have scored, and that lead to no company."""
    scored = [pl.DataFrame(schema={"stored_id": pl.String})]
    for element in SCORES:
        sides = [side for side, node in zip(element.keys, element.ends or (element,), strict=True) if node is COMPANY]
        paths = (run_files.scores_file(workspace, part, element) for run in runs if sides for part in run.parts)
        for path in filter(None, paths):
            ids = pl.read_parquet(path, columns=sides, glob=False)
            scored += [ids.select(stored_id=pl.col(side).cast(pl.String).unique()) for side in sides]
    unmatched = pl.concat(scored).unique().join(_redirects(companies), on="stored_id", how="anti")
    state.set_tables({_UNMATCHED_IDS: unmatched.select(hash=pl.col("stored_id").hash())})


def _redirects(companies: pl.DataFrame) -> pl.DataFrame:
    return companies.select("id", stored_id=pl.concat_list("id", "former_ids")).explode("stored_id")
