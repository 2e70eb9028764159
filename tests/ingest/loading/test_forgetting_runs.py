"""No run goes on answering from a source that is forgotten, and the runs that never read it stay."""

from datetime import date

import pytest
from support import Loaded

from dealgraph import DealGraphError
from dealgraph.graph import run_files
from dealgraph.graph.runs import Run, RunIndex
from dealgraph.ingest.loading import forget_restore
from dealgraph.ingest.loading.loader import Loader
from dealgraph.ingest.read_options import ReadOptions

PATENTS = "id,assignees,date,codes\n"


def test_forget_deletes_the_past_runs_that_read_the_source(dg, write):
    workspace = dg.graph.workspace
    dg.ingest(write("p.csv", PATENTS + "P1,Arvo,2010-01-05,B25J 9/16\nP2,Brio,2010-02-05,B25J 9/16\n"))
    dg.refresh("mass", as_of="2011-01-01")
    dg.ingest(wrong := write("wrong.csv", PATENTS + "P3,Cade,2010-03-05,B25J 9/16\n"))
    dg.refresh("mass", as_of="2012-01-01")
    dg.refresh("mass", as_of="2013-01-01")

    assert "Deleted 1 past run that" in dg.forget(wrong).attrs["notes"][-1]
    index = RunIndex.read(workspace)
    assert [run.as_of.year for run in index.all] == [2013, 2011]
    assert {folder.name for folder in workspace.runs.glob("mass-*")} == run_files.part_ids(index)
    assert "of 2011-01-01" in " ".join(dg.targets("Arvo", model="mass", as_of="2012-01-01").attrs["notes"])


def test_a_run_goes_even_if_it_read_the_source_through_another_table_and_has_no_successor(dg, write):
    write("m.csv", "article_id,published,company\n1,2012-03-04,Arvo\n1,2012-03-04,Orva\n1,2012-03-04,Brio\n")
    companies = write("c.csv", "name,former_names\nArvo,Orva\n")
    dg.ingest(companies.parent)
    dg.refresh("network")
    assert dg.forget(companies).attrs["notes"] == ["Ran network again: published."]
    assert not RunIndex.read(dg.graph.workspace).past

    dg.ingest(write("m.csv", "article_id,published,company\n1,2012-03-04,Arvo\n2,2010-03-04,Arvo\n2,2010-03-04,Brio\n"))
    dg.refresh("network", as_of="2011-01-01")
    dg.forget("m.csv (version 2)")
    assert [run.live for run in RunIndex.read(dg.graph.workspace).all] == [True]
    with pytest.raises(DealGraphError, match="published no scores"):
        dg.network("Arvo")


@pytest.mark.parametrize(("forgotten", "expected"), [(1, [False, True, True, False]), (2, [False, True, False, True])])
def test_a_forgotten_version_counted_only_until_it_was_replaced(write, forgotten, expected):
    deals = "acquirer,target,date,price\nArvo,Brio,2012-03-05,{}\n"
    loaded = Loaded(write("d.csv", deals.format(5)))
    loader = Loader(loaded.ledger, ReadOptions())
    loader.load([write("d.csv", deals.format(6))])
    result = forget_restore.forget(loader.ledger, f"d.csv (version {forgotten})")

    loaded_then = ({}, {"in/d.csv": []}, {"in/d.csv": [1]}, {"in/d.csv": [1, 2]})
    runs = [Run("id", "mass", date.min, True, [], "", versions, [], "id") for versions in loaded_then]
    assert [*map(result.counted_for, runs)] == expected
