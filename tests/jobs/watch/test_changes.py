"""These tests cover the watchlist, and what `changes` says of it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from dealgraph import DealGraph
from dealgraph.errors import CompanyNotFoundError, InputError, PartialError
from dealgraph.graph import run_files
from dealgraph.jobs import fact_changes
from dealgraph.jobs.watch import list_records
from dealgraph.workspace.folder import Workspace

PATENTS = "id,assignees,date,codes,title\n" + "".join(
    f"P{at},{name},201{at}-01-05,{codes},Arm {at}\n"
    for at, (name, codes) in enumerate(
        [
            ("Arvo", "B25J 9/16;G06F 17/00;H01M 4/00"),
            ("Brio", "B25J 9/16"),
            ("Cade", "G06F 17/00;A01B 1/00"),
            ("Dune", "A01B 1/00"),
        ]
    )
)
LATER = "P9,Elan,2016-02-01,B25J 9/16;H01M 4/00,Gripper\n"
CORRECTED = PATENTS.replace("B25J 9/16,Arm 1", "C07K 1/00,Arm 1")


@pytest.fixture
def watched(dg, write, monkeypatch):
    monkeypatch.setattr(list_records, "LIST_LENGTH", 2)
    dg.ingest(write("patents.csv", PATENTS))
    dg.refresh("mass")
    dg.watch("Arvo")
    return dg


def moves(dg, **options):
    rows = dg.changes(**options).to_dict("records")
    return {(row["change"], row["other"]): (row["cause"], row["facts"]) for row in rows if row["list"] == "targets"}


def test_of_a_replaced_export_only_the_new_rows_are_new_facts(watched, write):
    assert not moves(watched)
    watched.ingest(write("patents.csv", PATENTS + LATER))
    watched.watch("Dune")  # between the load and the run that reads it
    assert not moves(watched)
    watched.refresh("mass")
    assert moves(watched) == {
        ("entered", "Elan"): ("new facts", ["Elan published a patent: Gripper (2016-02-01; in/patents.csv:6)"]),
        ("left", "Brio"): ("others moved", []),
    }
    assert not moves(watched, since="0h")
    assert moves(watched, since="2001-01-01") == moves(watched)


def test_a_change_with_no_new_fact_is_retraining(watched, write):
    watched.ingest(write("patents.csv", CORRECTED))
    assert watched.refresh("mass")["status"].tolist() == ["published"]
    assert moves(watched) == {("left", "Brio"): ("retraining", [])}


def test_a_change_is_retraining_only_if_a_model_was_trained_between_the_two_lists(watched, write, monkeypatch):
    monkeypatch.setattr(fact_changes, "RETRAINING_SHARE", 10)
    for patents in (CORRECTED, CORRECTED.replace("C07K", "C08F")):
        watched.ingest(write("patents.csv", patents))
        assert watched.refresh("mass")["status"].tolist() == ["updated"]
        assert moves(watched) == {("left", "Brio"): ("rescoring", [])}
    watched.refresh("mass", retrain=True)
    watched.ingest(write("patents.csv", CORRECTED.replace("C07K", "C09D")))
    assert watched.refresh("mass")["status"].tolist() == ["updated"]
    assert moves(watched) == {("left", "Brio"): ("retraining", [])}


def test_facts_between_two_as_of_dates_are_new(dg, write):
    dg.ingest(write("patents.csv", PATENTS + LATER))
    dg.watch("Arvo")  # before there is any run
    dg.refresh("mass", as_of="2015-01-01")
    dg.refresh("mass", as_of="2017-01-01")
    assert moves(dg)["entered", "Elan"][1] == ["Elan published a patent: Gripper (2016-02-01; in/patents.csv:6)"]


def test_the_watchlist_follows_a_merge_and_refuses_slips(watched):
    with pytest.raises(PartialError, match="Nobody") as partly_done:
        watched.watch(["Brio", "Nobody"])
    assert partly_done.value.done["company"].tolist() == ["Arvo", "Brio"]
    watched.merge_names("Brio", "Dune")
    assert len(watched.watchlist()) == 2
    assert watched.watch("Dune", remove=True)["company"].tolist() == ["Arvo"]
    with pytest.raises(CompanyNotFoundError):
        watched.watch("Nobody")
    with pytest.raises(InputError, match="7d"):
        watched.changes(since="last week")


def test_a_deal_loaded_before_its_buyer_is_watched_is_new_and_comes_first(dg, write):
    write("old.csv", "acquirer,target,date\nArvo,Fern,2009-03-02\n")
    dg.ingest(write("patents.csv", PATENTS).parent)
    dg.refresh("mass")
    dg.ingest(write("deals.csv", "acquirer,target,date\nArvo,Brio,2016-03-02\n"))
    dg.watch(["Arvo", "Brio"])
    dg.refresh("mass")
    changes = dg.changes()
    deals = changes.query("list == 'deals'")
    assert deals[["company", "change", "other"]].to_numpy().tolist() == [
        ["Arvo", "bought", "Brio"],
        ["Brio", "sold", "Arvo"],
    ]
    assert changes["facts"][0] == ["Arvo bought Brio (2016-03-02; in/deals.csv:2)"]
    assert changes.query("company == 'Brio' and list == 'buyers'").empty
    dg.merge_names("Dune", "Fern")  # This gives the old deal another id.
    assert dg.changes().query("list == 'deals'")["other"].tolist() == ["Brio", "Arvo"]
    assert dg.changes(since="0h").empty


def test_the_watchlist_and_saved_lists_change_while_another_command_writes(watched):
    with Workspace(watched.graph.workspace.home).writing():
        assert watched.watch("Brio")["company"].tolist() == ["Arvo", "Brio"]
        watched.save_list("falcon", "targets", "Arvo")
        assert watched.mark_list("falcon", "Brio", "passed")["mark"].tolist() == ["passed"]


def test_a_company_is_taken_off_the_watchlist_in_the_middle_of_a_refresh(watched, server, write, monkeypatch):
    watched.watch("Brio")
    watched.ingest(write("patents.csv", CORRECTED))
    answers = []
    with DealGraph(watched.graph.workspace.home, server) as other, ThreadPoolExecutor(1) as pool:

        def remove_while_the_refresh_waits(*_):
            answers.append(pool.submit(other.watch, "Arvo", remove=True).result(timeout=30))

        monkeypatch.setattr(run_files, "delete_unneeded", remove_while_the_refresh_waits)
        watched.refresh("mass")
    assert [answer["company"].tolist() for answer in (*answers, watched.watchlist())] == [["Brio"], ["Brio"]]
