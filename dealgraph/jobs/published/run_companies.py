"""A run knows its companies by their rows. This module maps those rows to today's companies."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from dealgraph.answer import Row
from dealgraph.errors import MissingDataError
from dealgraph.frame_operations import position_in
from dealgraph.graph import table_cache
from dealgraph.graph.runs import Run
from dealgraph.graph.schema import COMPANY
from dealgraph.jobs.published.profile_texts import TEXT_COLUMNS, ProfileTexts
from dealgraph.jobs.read_context import ReadContext
from dealgraph.models.array_types import Flags, Indices


@dataclass(frozen=True)
class RunCompanies(ABC):
    """This maps a run's `rows` to the directory's `positions`, and says which facts the run counted for each."""

    context: ReadContext
    run: Run

    @property
    @abstractmethod
    def stored_ids(self) -> pl.Series:
        """Return the id that each row had when the run was made, in sorted order."""

    @abstractmethod
    def story_ids(self, *rows: int | None) -> Collection[str]:
        """Return the stories that the run counts as naming all of these companies."""

    @abstractmethod
    def patent_holders(self, row: int | None) -> Indices:
        """Return the rows of the companies whose patents the run counts as this one's."""

    @abstractmethod
    def _how_well_known(self, row: int) -> list[Any]:
        """Return a key that is highest for the row that the run knows most about."""

    @cached_property
    def positions(self) -> Indices:
        """Return each row's position in the directory, or -1 if the company's sources are gone."""
        directory = self.context.directory
        if self.stored_ids.equals(directory.ids):
            return np.arange(len(self.stored_ids))
        stored = self.stored_ids.to_frame("stored_id")
        positions = stored.join(directory.redirects, on="stored_id", how="left", maintain_order="left")["position"]
        return positions.cast(pl.Int64).fill_null(-1).to_numpy()

    @cached_property
    def _texts(self) -> ProfileTexts:
        read = partial(table_cache.read, self.context.graph, self.context.version, COMPANY, TEXT_COLUMNS)
        return ProfileTexts(read, self.positions)

    def flags_by_row(self, flags_by_position: pl.Series) -> Flags:
        return np.asarray(flags_by_position.to_numpy()[self.positions] & (self.positions >= 0))

    def find_row(self, company: Row) -> int | None:
        """Return None for a company loaded after the run. Of companies joined since, the best known one counts."""
        found = (position_in(self.stored_ids, company_id) for company_id in (company["id"], *company["former_ids"]))
        return max((row for row in found if row is not None), key=self._how_well_known, default=None)

    @property
    def may_lack_new_companies(self) -> bool:
        """Return False if the run is up to date. It then lacks only the companies that its job has no use for."""
        return not self.run.live or self.context.is_stale(self.run)

    def require_row(self, company: Row) -> int:
        if (row := self.find_row(company)) is not None:
            return row
        if not self.may_lack_new_companies:
            raise MissingDataError(f"{company['name']} has no patents or categories, so nothing to match it on.")
        raise MissingDataError(f"{company['name']} was loaded after the last run. Run `dealgraph refresh`.")
