"""The last result of each backtest, kept in the workspace so that answers can say how far to trust them."""

from typing import Any

from dealgraph.storage import read_json, write_json
from dealgraph.workspace import Workspace


def keep(workspace: Workspace, result: dict[str, Any]) -> None:
    """`result` has the fields of a `Backtest`."""
    write_json(workspace.home / "backtests" / f"{result['task']}.json", result)


def last(workspace: Workspace) -> dict[str, dict[str, Any]]:
    """By task."""
    return {path.stem: read_json(path) for path in sorted((workspace.home / "backtests").glob("*.json"))}
