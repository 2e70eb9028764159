"""The graph is a pure function of the ledger, whatever happened on the way."""

import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import polars as pl
import pytest
from support import dump, single, wipe

from dealgraph import DealGraph, DealGraphError, PartialError, Server
from dealgraph.graph import bulk, schema, table_cache, versioning
from dealgraph.graph.connection import Graph
from dealgraph.graph.queries import company_lookups
from dealgraph.graph.write import publication

DEALS = "acquirer,target,date\n"
MORE = (
    "company_permalink,company_name,acquirer_permalink,acquirer_name,acquired_at\n"
    "/organization/f,Fern,/organization/z,Zest,2014\n"
    "/organization/d,Dune,/organization/e,Elan,2012-12-01\n"
)


def writes_of(monkeypatch, fail_at=None):
    sent, write = [], Graph.write

    def recording(self, statement, **parameters):
        if len(sent) == fail_at:
            raise KeyboardInterrupt
        sent.append((statement, parameters))
        return write(self, statement, **parameters)

    monkeypatch.setattr(Graph, "write", recording)
    return sent


def test_loading_again_or_loading_a_copy_writes_nothing(market, write, tmp_path, monkeypatch):
    sent = writes_of(monkeypatch)
    assert set(market.ingest(tmp_path / "in")["status"]) == {"unchanged"}
    assert set(market.ingest(write("copy/d.csv", (tmp_path / "in/deals.csv").read_bytes()))["status"]) == {"unchanged"}
    assert "published" not in set(market.refresh()["status"])
    assert not sent


def test_only_the_difference_is_written(market, write, monkeypatch):
    sent = writes_of(monkeypatch)
    market.ingest(write("more.csv", DEALS + "Brio,Zest,2014\n"))
    # A source, a deal, a new company and a changed one.
    assert sum(len(parameters.get("rows", ())) for _, parameters in sent) == 4


@pytest.mark.parametrize("refreshed", [False, True])
def test_forget_restores_the_graph_exactly(market, write, refreshed):
    before = dump(market)
    market.ingest(write("later/more.csv", MORE))
    if refreshed:
        market.refresh()
    assert dump(market) != before
    assert market.forget("later")["removed"].tolist() == [2]
    assert dump(market) == before


def test_forget_names_the_choices(market):
    with pytest.raises(DealGraphError, match=r"in/deals\.csv"):
        market.forget("nothing")


def test_rebuild_mends_tampering_and_fills_an_empty_database(market):
    before = dump(market)
    market.graph.write("MATCH (c:Company) SET c.name = 'x'")
    market.rebuild()
    assert dump(market) == before
    wipe(market)
    assert market.targets("Arvo")["target"][0] == "Brio"
    assert dump(market) == before


def test_a_corrected_file_replaces_its_rows_unless_they_are_to_be_kept(dg, write):
    targets = "MATCH (t:Company)<-[:ACQUIRED]-() WITH t ORDER BY t.name RETURN collect(t.name)"
    dg.ingest(write("d.csv", DEALS + "A,B,2015\n"))
    assert dg.ingest(write("d.csv", DEALS + "A,C,2015\n"))["status"][0] == "replaced"
    assert (single(dg, targets), single(dg, "MATCH (c:Company) RETURN count(c)")) == (["C"], 2)
    dg.ingest(write("d.csv", DEALS + "A,D,2015\n"), keep_old=True)
    with pytest.raises(PartialError, match="empty"):
        dg.ingest(write("d.csv", ""))
    assert single(dg, targets) == ["C", "D"]


def test_a_dry_run_shows_the_mapping_and_loads_nothing(dg, write):
    row = dg.ingest(write("d.csv", "Buyer,Target,Year\nA,B,2015\nA,A,2015\n"), dry_run=True).iloc[0]
    assert (row["kind"], row["columns"][0], row["first_rejects"]) == (
        "deals",
        "acquirer = Buyer",
        ["row 3: a company buys itself"],
    )
    assert single(dg, "MATCH (n) RETURN count(n)") == 0


def test_an_update_cut_short_at_any_write_is_finished_by_the_next_command(market, write, monkeypatch):
    before, path = dump(market), write("more.csv", MORE)
    with monkeypatch.context() as patch:
        sent = writes_of(patch)
        market.ingest(path)
    after = dump(market, leave_out=["loaded_at"])
    for step in range(len(sent)):
        market.forget(path)
        assert dump(market) == before
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            writes_of(patch, fail_at=step)
            market.ingest(path)
        market.company("Zest")
        assert dump(market, leave_out=["loaded_at"]) == after


def test_readers_see_the_old_run_or_the_new_one_at_every_step_of_publishing(market, monkeypatch):
    scores = (
        "MATCH (r:Run {job: 'mass'}) WHERE r.current MATCH ()-[e:MASS_SIMILAR]->() WHERE e.run = r.id RETURN "
        "r.id AS run, count(e) AS n"
    )
    seen, write = [market.graph.read(scores)], Graph.write

    def watching(self, statement, **parameters):
        result = write(self, statement, **parameters)
        seen.append(self.read(scores))
        return result

    monkeypatch.setattr(Graph, "write", watching)
    monkeypatch.setattr(bulk, "BATCH_ROWS", 2)
    market.refresh("mass", as_of="2012-01-01")
    assert seen[0] != seen[-1]
    assert all(state in (seen[0], seen[-1]) for state in seen)
    assert single(market, "MATCH ()-[e:MASS_SIMILAR]->() RETURN count(e)") == seen[-1][0]["n"]


def test_a_publication_cut_short_leaves_the_last_run(market, monkeypatch):
    before = dump(market)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(bulk, "BATCH_ROWS", 2)
        writes_of(patch, fail_at=3)
        market.refresh("mass", as_of="2012-01-01")
    assert dump(market) != before
    market.targets("Arvo")
    assert dump(market) == before


def test_a_retired_id_redirects_and_its_scores_follow(dg, write):
    dg.ingest(write("p.csv", "company,technology,year,weight\nArvo,T1,2000,2\nBrio,T1,2000,1\n"))
    dg.refresh()
    old = dg.company("Arvo")["company_id"][0]
    dg.ingest(write("c.csv", "permalink,name\n/organization/arvo,Arvo Inc\n"))
    new = dg.company(old)["company_id"][0]
    assert new != old
    assert dg.buyers("Brio")["acquirer_id"].tolist() == [new]
    assert single(dg, "MATCH (:Company {id: $id})-[e:MASS_SIMILAR]->() RETURN count(e)", id=new) == 1


def test_scores_are_read_again_only_when_a_scored_company_leaves_or_comes_back(dg, write, monkeypatch):
    portfolios = "company,technology,year,weight\nArvo,T1,2000,2\nBrio,T1,2000,1\n"
    pairs = "MATCH ()-[e:MASS_SIMILAR]->() RETURN count(e)"
    dg.ingest(write("p.csv", portfolios + "Cade,T1,2000,1\n"))
    dg.refresh("mass")
    with monkeypatch.context() as patch:
        patch.delattr(publication, "score_tables")
        dg.ingest(write("d.csv", DEALS + "Arvo,Zest,2015\n"))
    before = single(dg, pairs)
    dg.ingest(write("p.csv", portfolios), replace=True)
    assert single(dg, pairs) < before
    dg.restore("p.csv")
    assert single(dg, pairs) == before


def test_two_ingests_at_once_make_one_node(dg, server, write):
    def ingest(target):
        with DealGraph(dg.graph.workspace.home, server) as own:
            own.ingest(write(f"{target}.csv", f"{DEALS}Arvo,{target},2015\n"))

    with ThreadPoolExecutor() as pool:
        list(pool.map(ingest, "BC"))
    assert dg.cypher("MATCH (c:Company {name: 'Arvo'})-[e]->() RETURN c.id, count(e) AS n")["n"].tolist() == [2]


def test_answers_do_not_follow_the_order_in_which_the_database_got_its_rows(dg, write):
    answers = []
    for years in ([1, 2, 3], [3, 2, 1]):
        for year in years:
            write(f"{year}/d.csv", f"{DEALS}Arvo,Firm {year},2015\n")
            dg.ingest(write(f"{year}/p.csv", f"company,technology,year,weight\nArvo,T1,200{year},0.{year}\n").parent)
        arvo = dg.company("Arvo")["company_id"][0]
        answers.append(
            (company_lookups.neighbours(dg.graph, arvo, schema.ACQUIRED), dg.technologies("Arvo")["weight"][0])
        )
        for year in years:
            dg.forget(f"{year}/d.csv")
            dg.forget(f"{year}/p.csv")
    assert answers[0] == answers[1]
    assert answers[0][1] == 0.6


def test_a_hub_is_read_in_pages_and_removed_in_batches(dg, write, monkeypatch):
    rows = "".join(f"P{n},Hub;Firm {n % 50},2010,A61B\n" for n in range(4000))
    path = write("p.csv", f"id,assignees,date,codes\n{rows}")
    dg.ingest(path)
    whole = dump(dg)
    monkeypatch.setattr(bulk, "PAGE_ROWS", 1000)
    monkeypatch.setattr(bulk, "BATCH_ROWS", 500)
    assert dump(dg) == whole
    sent = writes_of(monkeypatch)
    dg.forget(path)
    removals = [p["rows"] for statement, p in sent if schema.FILED.name in statement]
    assert max(sum(len(digests) for _, digests in batch) for batch in removals) <= 600
    assert single(dg, "MATCH (n) RETURN count(n)") == 1  # the stamp


def test_forgetting_the_later_links_of_busy_companies_leaves_only_the_earlier_ones(dg, write):
    chance = random.Random(0)

    def patents(name, count):
        rows = (
            f"{name}{n},Firm {int(300 * chance.random() ** 2)},{chance.randint(2008, 2013)},G0{chance.randint(1, 8)}F"
            f" {chance.randint(1, 3)}/00\n"
            for n in range(count)
        )
        return write(f"{name}.csv", "id,assignees,date,codes\n" + "".join(rows))

    dg.ingest(patents("A", 300))
    earlier = bulk.count(dg.graph, schema.PATENTS_IN)
    dg.ingest(later := patents("B", 6000))
    dg.forget(later)
    assert bulk.count(dg.graph, schema.PATENTS_IN) == earlier


def test_batches_are_smaller_around_a_hub_with_very_long_lists(dg, write, monkeypatch):
    dg.ingest(write("c.csv", f"name,categories\nHub,{'|'.join(f'trade {n}' for n in range(3500))}\n"))
    monkeypatch.setattr(bulk, "BATCH_ROWS", 1000)
    sent = writes_of(monkeypatch)
    dg.ingest(write("d.csv", DEALS + "".join(f"Hub,Firm {n},2015\n" for n in range(600))))
    batches = [len(parameters["rows"]) for statement, parameters in sent if schema.ACQUIRED.name in statement]
    assert (sum(batches), len(batches)) == (600, 3)


def test_the_local_copies_hold_what_the_graph_does_and_come_back_when_lost(market):
    graph, cache = market.graph, market.graph.workspace.cache
    state = versioning.read(graph)

    def copied():
        return {
            e.name: sorted(table_cache.read(graph, state, e, list(e.properties)).rows(), key=str) for e in schema.FACTS
        }

    assert copied().items() <= dump(market).items()
    kept, names = copied(), {path.name for path in cache.glob("Company-*")}
    shutil.rmtree(cache)
    assert copied() == kept
    assert {path.name for path in cache.glob("Company-*")} == names != set()
    market.forget("companies.csv")
    tables = [pl.read_parquet(path) for path in cache.glob("*.parquet")]
    assert tables
    assert "Gale" not in str([table.rows() for table in tables])


def test_another_workspace_reads_and_refuses_to_write(market, server, tmp_path, write):
    with DealGraph(tmp_path / "other", server) as other:
        columns = ["target", "score"]
        assert other.targets("ARV", model="mass")[columns].equals(market.targets("ARV", model="mass")[columns])
        for change in (lambda: other.ingest(write("x.csv", "name\nX\n")), other.refresh, other.rebuild):
            with pytest.raises(DealGraphError, match="another workspace"):
                change()


def test_another_programs_nodes_are_never_touched(dg, write):
    dg.graph.write("CREATE (:Company {id: 'theirs'})")
    with pytest.raises(DealGraphError, match="did not write"):
        dg.ingest(write("x.csv", "name\nX\n"))
    assert single(dg, "MATCH (c:Company) RETURN collect(c.id)") == ["theirs"]


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "workspace.json").write_text(json.dumps({"format": 99, "id": "x"}))
    with pytest.raises(DealGraphError, match="format 99"):
        DealGraph(tmp_path).status()


def test_a_wrong_password(server, tmp_path):
    with (
        DealGraph(tmp_path, Server(server.uri, server.username, "wrong")) as dg,
        pytest.raises(DealGraphError, match="login"),
    ):
        dg.status()


def test_a_workbook_with_other_sheets_than_before_replaces_its_rows(dg, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["acquirer", "target", "year"])
    book.active.append(["A", "Wrong", 2015])
    book.save(tmp_path / "d.xlsx")
    dg.ingest(tmp_path / "d.xlsx")
    book.active["B2"] = "Right"
    book.create_sheet("Notes")
    book.save(tmp_path / "d.xlsx")
    dg.ingest(tmp_path / "d.xlsx")
    assert single(dg, "MATCH ()-[:ACQUIRED]->(t) RETURN collect(t.name)") == ["Right"]


def test_a_copy_keeps_its_rows_and_a_moved_file_is_still_replaced(dg, write):
    targets = "MATCH (t:Company)<-[:ACQUIRED]-() WITH t ORDER BY t.name RETURN collect(t.name)"
    dg.ingest([write(name, DEALS + "A,B,2015\n") for name in ("a.csv", "b.csv")])
    changed = write("a.csv", DEALS + "A,C,2015\n")
    dg.ingest(changed)
    assert single(dg, targets) == ["B", "C"]
    dg.ingest(changed.rename(changed.with_name("moved.csv")))
    dg.ingest(write("moved.csv", DEALS + "A,D,2015\n"))
    dg.forget("b.csv")
    assert single(dg, targets) == ["D"]
