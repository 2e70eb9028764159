"""A run's model of pairs, opened for questions about today's companies."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from dealgraph.api.answer import Row
from dealgraph.api.reading import Reading
from dealgraph.errors import InputError
from dealgraph.graph import runs
from dealgraph.graph.schema import GCN_SIMILAR, MASS_SIMILAR, Element
from dealgraph.jobs.similarity import Similarity
from dealgraph.models.lightgcn.embeddings import LightGCN
from dealgraph.models.mass import Mass

# The best model first, with its relationship and the way to read its files.
MODELS: dict[str, tuple[Element, Callable[[Any], Any]]] = {
    "mass": (MASS_SIMILAR, Mass.from_arrays),
    "lightgcn": (GCN_SIMILAR, LightGCN.from_arrays),
}


@lru_cache(maxsize=4)
def _load(folder: Path, job: str) -> Similarity[Any]:
    return Similarity.load(folder, MODELS[job][1])


@dataclass(frozen=True)
class Published:
    reading: Reading
    run: runs.Run

    @classmethod
    def open(cls, reading: Reading, model: str | None) -> "Published":
        if model is not None and model not in MODELS:
            raise InputError(f"There is no model {model!r}. The models are: {', '.join(MODELS)}.")
        best = next((name for name in MODELS if name in reading.current), next(iter(MODELS)))
        return cls(reading, reading.run(model or best))

    @property
    def has_files(self) -> bool:
        return self.reading.has_files(self.run)

    @cached_property
    def fitted(self) -> Similarity[Any]:
        return _load(self.reading.files(self.run), self.run.job)

    @cached_property
    def today(self) -> pl.DataFrame:
        """For each row of the model, the company that it is now: nulls if its sources are gone."""
        then, directory = self.fitted.market.companies.select(then="id"), self.reading.directory
        if then["then"].equals(directory.companies["id"]):
            return directory.companies
        now = then.join(directory.redirects, on="then", how="left", maintain_order="left")
        return now.join(directory.companies, on="id", how="left", maintain_order="left")

    def row_of(self, company: Row) -> int | None:
        """None for a company loaded after the run."""
        ids = self.fitted.market.companies["id"]
        places = ids.search_sorted(pl.Series([company["id"], *company["former_ids"]]))
        known = [at for at in places if at < len(ids) and ids[at] in (company["id"], *company["former_ids"])]
        # Of companies joined since, take the one that the model knows best.
        return max(known, key=lambda at: [basis.held[at] for basis in self.fitted.bases.values()], default=None)
