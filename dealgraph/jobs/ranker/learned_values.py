"""The ranker learns labels, terms and embeddings from a day's market. An update keeps those, and so the same space."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import polars as pl

Value = TypeVar("Value", np.ndarray, pl.DataFrame)
_PREFIX = "learned-"


@dataclass(frozen=True)
class LearnedValues:
    """This holds arrays and tables by name. None of them has a row for each company."""

    by_name: dict[str, Any] = field(default_factory=dict)

    def get(self, name: str, learn: Callable[[], Value]) -> Value:
        """Return the value with this name, and learn it only if there is none yet."""
        if name not in self.by_name:
            self.by_name[name] = learn()
        return cast(Value, self.by_name[name])

    def save(self, folder: Path) -> None:
        """Write the values into a run's folder."""
        tables = {name: value for name, value in self.by_name.items() if isinstance(value, pl.DataFrame)}
        for name, table in tables.items():
            table.write_parquet(folder / f"{_PREFIX}{name}.parquet")
        arrays = {name: value for name, value in self.by_name.items() if name not in tables}
        np.savez(folder / f"{_PREFIX}arrays.npz", allow_pickle=False, **arrays)

    @classmethod
    def load(cls, folder: Path) -> "LearnedValues":
        """Read the values from a run's folder."""
        paths = folder.glob(f"{_PREFIX}*.parquet")
        tables = {path.stem.removeprefix(_PREFIX): pl.read_parquet(path, glob=False) for path in paths}
        with np.load(folder / f"{_PREFIX}arrays.npz") as arrays:
            return cls({**arrays, **tables})
