import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from dealgraph.frame_operations import rows_by_id

IDS = st.text("abé", max_size=3)


@given(st.sets(IDS), st.lists(IDS))
def test_the_search_finds_what_a_filter_does(stored, asked):
    table = pl.DataFrame({"id": sorted(stored)}, {"id": pl.String}).with_row_index()
    assert rows_by_id(table, "id", asked) == {row["id"]: row for row in table.to_dicts() if row["id"] in asked}
