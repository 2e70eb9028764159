"""A refresh scores a few new facts with the standing models, and writes only the scores that they change."""

import shutil
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
import startups
from support import dump, wipe

from dealgraph import DealGraph, DealGraphError
from dealgraph.graph import run_files, schema
from dealgraph.graph.runs import RunIndex
from dealgraph.graph.write import difference, publication
from dealgraph.jobs.published.pair_models import open_pair_model
from dealgraph.jobs.read_context import ReadContext
from dealgraph.jobs.refresh import JOBS
from dealgraph.jobs.similar_pairs import stored_pairs

PAIRS = {"ranker": "MAY_ACQUIRE", "mass": "MASS_SIMILAR", "lightgcn": "GCN_SIMILAR"}
FOR_SALE = startups.HOSTILE[0]


def write_other_sources(folder):
    random = np.random.default_rng(0)
    tables = {
        "patents": ["id,assignees,date,codes"]
        + [f"P{n},Startup {2 + n // 3},2008-01-{2 + n % 20:02},G0{1 + n // 3 % 6}F {n % 4 + 1}/00" for n in range(300)]
        + [f"B{n},Buyer {25 + n % 20},2007-02-03,G0{1 + (25 + n % 20) % 6}F {n % 3 + 1}/00" for n in range(60)],
        "news": ["article_id,published,company,sentence"]
        + [f"{n // 2},2014-{1 + n // 2 % 12:02}-15,Buyer {25 + random.integers(20)},{n % 2}" for n in range(400)],
        "accounts": ["company,fiscal_year,revenue_musd,profit_musd"]
        + [f"Buyer {25 + n % 20},{2008 + n // 20},{900 + n},{random.integers(90)}" for n in range(120)],
    }
    tables["idle"] = ["name,categories", "Idler,Robots", "Loafer,Games"]
    for name, lines in tables.items():
        (folder / f"{name}.csv").write_text("\n".join(lines))


@pytest.fixture(scope="module")
def trained(server, tmp_path_factory):
    """Return the folder of a workspace with every kind of source, on which all jobs have run."""
    folder = tmp_path_factory.mktemp("updates")
    write_other_sources(startups.write(folder / "in"))
    with DealGraph(folder / "home", server) as dg:
        wipe(dg)
        dg.ingest(folder / "in")
        assert set(dg.refresh()["status"]) == {"published"}
    return folder / "home"


@pytest.fixture
def dg(trained, server, tmp_path):
    """A copy of that workspace. The graph goes back to it by difference."""
    with DealGraph(shutil.copytree(trained, tmp_path / "home"), server) as workspace:
        workspace.cypher("RETURN 1")
        yield workspace


def interrupt(*_):
    raise KeyboardInterrupt


def statuses(dg, *jobs, **options):
    done = dg.refresh(jobs, **options)
    return dict(zip(done["job"], done["status"], strict=True))


def load_deal(dg, write, buyer="Buyer 3", target=FOR_SALE, name="deal.csv"):
    dg.ingest(write(name, f"acquirer,target,date\n{buyer},{target},2014-12-20\n"))


def stored_lists(dg, model, rank):
    """Return the graph's lists, by the id of the company whose they are."""
    own, other = ("a", "t") if rank == "rank" else ("t", "a")
    rows = dg.cypher(
        f"MATCH (a:Company)-[e:{PAIRS[model]}]->(t:Company) WHERE e.{rank} IS NOT NULL "
        f"RETURN {own}.id AS own, {other}.id AS other, e.score AS score ORDER BY own, e.{rank}"
    )
    return {own: list(zip(of_one["other"], of_one["score"], strict=True)) for own, of_one in rows.groupby("own")}


def assert_graph_has_the_models_best_pairs(dg):
    """Score every pair with the stored models, as answers do, and compare the best with the graph's."""
    context = ReadContext.open(dg.graph)
    ranker = open_pair_model(context, "ranker").ranker
    ids, targets = ranker.market.companies["id"].to_numpy(), ranker.for_sale
    buyers = np.flatnonzero(ranker.market.flags("can_buy") & (ranker.column("deals") > 0))
    shares = np.exp(ranker.choice.against(buyers)(targets) + ranker.offsets(targets)[:, None])
    shares[ranker.market.barred[targets][:, buyers].nonzero()] = 0
    by_target, by_buyer = (stored_lists(dg, "ranker", rank) for rank in ("buyer_rank", "rank"))
    assert (by_target.keys(), by_buyer.keys()) == (set(ids[targets]), set(ids[buyers]))
    found = [[score for _, score in by_target[target]] for target in ids[targets]]
    np.testing.assert_allclose(found, -np.sort(-shares)[:, :3], rtol=1e-4)
    bought = dict(zip(ids, ranker.column("bought"), strict=True))
    found = [[score * bought[target] for target, score in by_buyer[buyer]] for buyer in ids[buyers]]
    np.testing.assert_allclose(found, -np.sort(-shares.T * ranker.column("bought")[targets])[:, :10], rtol=1e-4)

    fitted = open_pair_model(context, "lightgcn").similarity
    stored = run_files.scores_file(context.workspace, context.run("lightgcn"), schema.GCN_SIMILAR)
    stored = run_files.read_scores(stored, context.run("lightgcn"))
    for basis in fitted.bases:
        for own, rank in (("start", "rank"), ("end", "buyer_rank")):
            got, wanted = (
                pairs.filter(basis=basis).drop_nulls(rank).sort(own, rank)
                for pairs in (stored, stored_pairs(fitted, basis))
            )
            assert got.select(own, rank).equals(wanted.select(own, rank))
            np.testing.assert_allclose(got["score"], wanted["score"], atol=1e-5)


def test_one_deal_shows_at_once_and_only_its_scores_are_written(dg, write):
    odds_before = dg.acquirers("Buyer 3")["probability"][0]
    before = dump(dg)
    load_deal(dg, write)
    unchanged = dict.fromkeys(("network", "outlook", "descriptions"), "unchanged")
    assert statuses(dg) == dict.fromkeys(JOBS, "updated") | unchanged

    after = dump(dg)
    assert [run[0] for run in after["Run"]] == [run[0] for run in before["Run"]]
    for element in (*PAIRS.values(), "Forecast"):
        differing = set(map(str, after[element])) ^ set(map(str, before[element]))
        assert 0 < len(differing) < 0.2 * len(after[element]), element
    sold = "MATCH (:Company {name: $name})<-[e]-() RETURN DISTINCT type(e) AS type"
    assert dg.cypher(sold, {"name": FOR_SALE})["type"].tolist() == ["ACQUIRED"]
    answer = dg.acquirers("Buyer 3")
    assert answer["probability"][0] != odds_before
    assert FOR_SALE in answer["reasons"][0][0]
    assert f"The model was trained on {date.today()}" in " ".join(answer.attrs["notes"])
    assert "has changed" not in " ".join(dg.status().attrs["notes"])
    assert_graph_has_the_models_best_pairs(dg)
    assert set(statuses(dg).values()) == {"unchanged"}

    dg.rebuild()
    assert dump(dg) == after


@pytest.mark.embedded
def test_new_and_joined_companies_get_the_scores_of_their_like(dg, write):
    raised = dg.cypher("MATCH ({name: $name})-[:RAISED]->(r) RETURN toString(r.date), r.amount", {"name": FOR_SALE})
    write("c.csv", "name,categories,country\nLatecomer,Robots,USA\n")
    write("r.csv", "company,date,amount_usd,investors\nLatecomer,{},{},Fund 0\n".format(*raised.iloc[0]))
    write("p.csv", "id,assignees,date,codes\nN1,Startup 5,2012-01-05,G02F 1/00\nN2,Startup 900,2012-01-05,G02F 2/00\n")
    dg.ingest(write("m.csv", "article_id,published,company\n1,2014-12-20,Buyer 25\n1,2014-12-20,Startup 9\n").parent)
    load_deal(dg, write, "Rich Robots", "Startup 1200")
    dg.merge_names("Startup 1300", "Startup 1306")
    assert statuses(dg, "deals", "lightgcn", "mass") == dict.fromkeys(("mass", "lightgcn", "deals"), "updated")

    assert_graph_has_the_models_best_pairs(dg)
    for model in PAIRS:
        found = dg.buyers("Latecomer", top=3, model=model, **({"newcomers": 0} if model == "ranker" else {}))
        assert all("Robots" in dg.company(buyer)["categories"][0] for buyer in found["acquirer_id"]), model
    shares = [dg.buyers(name, top=100).set_index("acquirer")["share"] for name in ("Latecomer", FOR_SALE)]
    assert np.corrcoef(*shares[0].align(shares[1], join="inner"))[0, 1] > 0.95
    assert dg.exits("Latecomer")["probability"][0] == pytest.approx(dg.exits(FOR_SALE)["probability"][0], rel=0.2)
    assert len(dg.targets("Rich Robots")) == 10

    updated = dump(dg, leave_out=["run", "as_of"])["MASS_SIMILAR"]
    assert statuses(dg, "mass", retrain=True) == {"mass": "published"}
    assert dump(dg, leave_out=["run", "as_of"])["MASS_SIMILAR"] == updated


def test_a_workspace_that_only_reads_the_graph_is_told_when_the_model_was_trained(dg, server, write, tmp_path):
    load_deal(dg, write)
    assert statuses(dg, "lightgcn") == {"lightgcn": "updated"}
    with DealGraph(tmp_path / "other", server) as other:
        notes = other.targets("Buyer 3", model="lightgcn").attrs["notes"]
        assert f"The model was trained on {date.today()}" in " ".join(notes)
        own, read = (ReadContext.open(each.graph).current_runs for each in (dg, other))
    for field in ("id", "graph_id", "model_id", "trained_on", "has_newer_facts", "sources"):
        assert [getattr(read[job], field) for job in JOBS] == [getattr(own[job], field) for job in JOBS], field


def test_a_file_that_repeats_known_facts_changes_no_run(dg, write, trained):
    before = RunIndex.read(dg.graph.workspace)
    dg.ingest(write("again.csv", "\n".join((trained.parent / "in/deals.csv").read_text().splitlines()[:40])))
    assert set(statuses(dg).values()) == {"unchanged"}
    after = RunIndex.read(dg.graph.workspace)
    assert ({run.id for run in after.all}, after.past) == ({run.id for run in before.all}, [])
    assert not any(run.has_newer_facts for run in after.current)
    assert "has changed" not in " ".join(dg.buyers(FOR_SALE).attrs["notes"])


@pytest.mark.embedded
def test_a_company_with_only_a_name_needs_no_new_run_of_mass(dg, write):
    load_deal(dg, write, target="Latecomer")
    assert statuses(dg, "mass", "descriptions") == {"mass": "unchanged", "descriptions": "unchanged"}
    with pytest.raises(DealGraphError, match="Latecomer has no patents or categories"):
        dg.buyers("Latecomer", model="mass")


@pytest.mark.embedded
def test_new_texts_and_accounts_are_read_at_once(dg, write):
    write("c.csv", "name,description\nLatecomer,It breeds alpacas for their wool\n")
    dg.ingest(write("a.csv", "company,fiscal_year,revenue_musd,profit_musd\nBuyer 25,2014,5000,700\n").parent)
    assert set(statuses(dg, "descriptions", "outlook", "prices").values()) == {"published", "updated"}
    assert dg.screen(about="alpacas")["company"][0] == "Latecomer"
    assert set(dg.outlook("Buyer 25")["fiscal_year"]) == {2015}
    assert "fiscal 2014" in dg.price("Buyer 25")["reasons"][0][0]


@pytest.mark.embedded
def test_a_company_that_goes_leaves_every_list(dg, trained):
    (path := trained.parent / "in/idle.csv").write_text("name,categories\nLoafer,Games")
    dg.ingest(path, replace=True)
    assert set(statuses(dg, "deals", "lightgcn", "prices").values()) == {"updated"}
    assert_graph_has_the_models_best_pairs(dg)


@pytest.mark.embedded
def test_the_end_of_a_parent_link_puts_a_company_up_for_sale(dg, write):
    dg.ingest(write("p.csv", "company,parent,since,until\nSunset Systems,Buyer 1,2013-01-02,2014-06-01\n"))
    assert statuses(dg, "mass") == {"mass": "published"}
    assert dg.cypher("MATCH ({name: 'Sunset Systems'})<-[e:MASS_SIMILAR]-() RETURN count(e) AS n")["n"][0]


@pytest.mark.embedded
def test_deals_from_long_after_the_others_have_the_model_trained_again(dg, write):
    rows = "".join(f"Buyer 3,Latecomer {n},2015-03-1{n}\n" for n in range(4))
    dg.ingest(write("later.csv", f"acquirer,target,date\n{rows}"))
    assert statuses(dg, "hawkes") == {"hawkes": "published"}


@pytest.mark.embedded
def test_a_run_that_was_saved_and_never_published_is_deleted(dg, write, monkeypatch):
    load_deal(dg, write)
    folders = set(dg.graph.workspace.runs.iterdir())
    monkeypatch.setattr(publication, "amend", interrupt)
    with pytest.raises(KeyboardInterrupt):
        dg.refresh("hawkes")
    assert set(dg.graph.workspace.runs.iterdir()) == folders


@pytest.mark.embedded
def test_small_changes_add_up_until_the_model_is_trained_again(dg, write):
    seen = []
    for number in range(3):
        rows = "".join(f"Buyer 3,Latecomer {number}{n},2014-12-2{n}\n" for n in range(4))
        dg.ingest(write(f"{number}.csv", f"acquirer,target,date\n{rows}"))
        seen.append(statuses(dg, "hawkes")["hawkes"])
    assert seen == ["updated", "updated", "published"]
    assert "trained on" not in " ".join(dg.contagion().attrs["notes"])
    # The first update is no date's last run, and no history shows it.
    assert [run.is_update for run in RunIndex.read(dg.graph.workspace).past] == [True, False]


@pytest.mark.embedded
def test_an_old_model_is_trained_again(dg, write):
    index = RunIndex.read(dg.graph.workspace)
    old = [replace(run, trained_on=date.today() - timedelta(31)) for run in index.current]
    RunIndex(old, []).write(dg.graph.workspace)
    assert statuses(dg, "hawkes") == {"hawkes": "unchanged"}
    load_deal(dg, write)
    assert statuses(dg, "hawkes") == {"hawkes": "published"}


@pytest.mark.embedded
def test_a_dated_run_never_uses_the_standing_model(dg, write):
    load_deal(dg, write)
    assert statuses(dg, "hawkes", as_of="2014-06-01") == {"hawkes": "published"}
    load_deal(dg, write, target="Startup 1200", name="other.csv")
    assert statuses(dg, "hawkes", as_of="2014-06-01") == {"hawkes": "published"}
    assert statuses(dg, "hawkes") == {"hawkes": "published"}


@pytest.mark.embedded
def test_forgetting_a_source_leaves_the_scores_that_were_there_before_it(dg, write):
    def scores():
        stored = dump(dg, leave_out=["run", "previous_rank"])
        return [stored[element.name] for element in schema.SCORES]

    before = scores()
    load_deal(dg, write)
    dg.refresh()
    dg.forget("in/deal.csv")
    assert scores() == before
    assert not any(run.has_newer_facts for run in RunIndex.read(dg.graph.workspace).current)


@pytest.mark.embedded
def test_an_update_too_large_for_one_transaction_is_published_whole(dg, write, monkeypatch):
    first = dg.cypher("MATCH ()-[e:MAY_ACQUIRE]->() RETURN DISTINCT e.run AS run")["run"].tolist()
    load_deal(dg, write)
    monkeypatch.setattr(difference, "TRANSACTION_ROWS", 20)
    assert statuses(dg, "deals") == {"deals": "updated"}
    runs = dg.cypher("MATCH ()-[e:MAY_ACQUIRE]->() RETURN DISTINCT e.run AS run")["run"].tolist()
    assert runs == dg.cypher("MATCH (r:Run {job: 'deals'}) RETURN r.id AS id")["id"].tolist() != first
    assert_graph_has_the_models_best_pairs(dg)


@pytest.mark.parametrize("step", ["the index", "the transaction"])
def test_an_interrupted_update_shows_the_old_run_until_the_next_command_finishes_it(dg, write, monkeypatch, step):
    load_deal(dg, write)
    before = dump(dg)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            *((run_files, "delete_unneeded") if step == "the index" else (difference.bulk, "delete_nodes")), interrupt
        )
        dg.refresh("deals")
    assert dump(dg) == before
    assert FOR_SALE in dg.acquirers("Buyer 3")["reasons"][0][0]
    assert statuses(dg, "deals") == {"deals": "unchanged"}
    assert_graph_has_the_models_best_pairs(dg)
