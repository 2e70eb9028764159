"""A vendor's table is described by one `[[layout]]` in a TOML file, whose keys are the fields of `Layout`."""

from collections.abc import Callable
from dataclasses import dataclass

from dealgraph.ingest.columns.layout import Layout
from dealgraph.ingest.rows.staging_table import StagingTable
from dealgraph.ingest.word_list_loader import load_word_lists

Adapter = Callable[[StagingTable], None]


def _leave_as_it_is(table: StagingTable) -> None:
    """Do nothing. Unlike a lambda, this can be sent to another process."""


@dataclass(frozen=True, eq=False)
class VendorLayout(Layout):
    """A vendor's layout may have an adapter, which changes the text where renaming columns is not enough."""

    adapt: Adapter = _leave_as_it_is


def load_layouts(file_name: str, *adapters: Adapter) -> list[VendorLayout]:
    """Return the layouts in a TOML file of this package. A layout's `adapt` is the name of one of `adapters`."""
    adapters_by_name = {adapter.__name__: adapter for adapter in adapters}
    entries = load_word_lists(__package__, file_name)["layout"]
    for entry in entries:
        if "adapt" in entry:
            entry["adapt"] = adapters_by_name[entry["adapt"]]
    return [VendorLayout(**entry) for entry in entries]
