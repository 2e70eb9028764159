"""This module finds companies that are each other's parents at one time, which shows a fault in the files."""

from datetime import date

import polars as pl

from dealgraph.graph.schema import COMPANY, SUBSIDIARY_OF, GraphTables

MOST_NOTES = 5
MOST_NAMED = 6


def cycle_notes(tables: GraphTables) -> list[str]:
    """Return a note on each cycle of parents, with the files and rows that state its links."""
    links = tables[SUBSIDIARY_OF].with_columns(pl.col("since").fill_null(date.min), pl.col("until").fill_null(date.max))
    cycles = [cycle for group in _cycles(links) for cycle in _first_cycles_at_one_time(group)]
    notes = sorted(_note(cycle, tables[COMPANY]) for cycle in cycles)
    if len(notes) > MOST_NOTES:
        return [*notes[:MOST_NOTES], f"There are {len(notes):,} such cycles of parents in all."]
    return notes


def _cycles(links: pl.DataFrame) -> list[pl.DataFrame]:
    """Return the links within each group of companies that all lead to each other, whatever the links' dates."""
    start, end = pl.col("start"), pl.col("end")
    links = links.filter(start.is_in(end.implode()), end.is_in(start.implode()))
    if links.is_empty():
        return []
    # SciPy is slow to import, and most workspaces have no chain of parents.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    companies = pl.concat([links["start"], links["end"]]).unique().sort()
    starts, ends = (companies.search_sorted(links[side]).to_numpy() for side in ("start", "end"))
    matrix = coo_array(([1] * links.height, (starts, ends)), shape=(len(companies), len(companies)))
    _, groups = connected_components(matrix, connection="strong")
    return links.with_columns(group=groups[starts]).filter(groups[starts] == groups[ends]).partition_by("group")


def _first_cycles_at_one_time(links: pl.DataFrame) -> list[pl.DataFrame]:
    """Return the cycles of the first day that has any. Two companies may well own each other in turn."""
    for day in links["since"].unique().sort():
        if cycles := _cycles(links.filter(pl.col("since") <= day, pl.col("until") > day)):
            return cycles
    return []


def _note(cycle: pl.DataFrame, companies: pl.DataFrame) -> str:
    names = companies.join(cycle, left_on="id", right_on="start", how="semi")["name"].sort()
    origins = cycle["origins"].explode().unique().sort()
    return (
        f"The parents of {_first_few(names)} form a cycle, so each is its own owner. "
        f"One of these rows is wrong or lacks an end date: {_first_few(origins)}."
    )


def _first_few(values: pl.Series) -> str:
    listed = ", ".join(values.head(MOST_NAMED))
    return f"{listed} and {len(values) - MOST_NAMED:,} more" if len(values) > MOST_NAMED else listed
