"""This module keeps each backtest's last result in the workspace, so that answers can say how far to trust them."""

from collections.abc import Mapping
from typing import Any

from dealgraph.workspace.atomic_files import read_json_or_default, write_json
from dealgraph.workspace.folder import Workspace


def save_result(workspace: Workspace, result: dict[str, Any]) -> None:
    """Save a result, which has the fields of a `BacktestResult`, in place of the last one of its task."""
    write_json(workspace.home / "backtests" / f"{result['task']}.json", result)


def last_results(workspace: Workspace) -> dict[str, dict[str, Any]]:
    """Return the results that can be read, by task."""
    paths = sorted((workspace.home / "backtests").glob("*.json"))
    return {path.stem: result for path in paths if (result := read_json_or_default(path, None))}


def calibration_agrees(row: Mapping[str, float]) -> bool:
    """Return whether the `observed` count in a decile's row agrees with the `expected` one."""
    # Every list imports this module, and the calibration module loads scipy's optimisers.
    from dealgraph.models.calibration import counts_agree

    return counts_agree(row["expected"], row["observed"])
