"""These tests check the deal ranker's answers, on one market that no test changes."""

import csv
import json
import math
import re

import numpy as np
import openpyxl
import pytest
import startups
from support import cli_for, wipe

from dealgraph import DealGraph, DealGraphError, PartialError

ROBOTS, FARMING = startups.HOSTILE  # two start-ups that nobody buys


@pytest.fixture(scope="module")
def market(server, tmp_path_factory):
    """Yield a workspace with the market of start-ups, loaded and scored."""
    folder = tmp_path_factory.mktemp("ranker")
    with DealGraph(folder / "home", server) as dg:
        wipe(dg)
        dg.ingest(startups.write(folder / "in"))
        assert set(dg.refresh(["mass", "deals"])["status"]) == {"published"}
        yield dg


def industry(name):
    """Return the index of a company's industry, which follows from the number in its name."""
    return int(name.split()[-1]) % 6 if name[-1].isdigit() else 0


def test_it_is_the_default_and_learns_who_buys_what(market):
    found = market.buyers(FARMING, top=6, newcomers=0)
    assert set(found["model"]) == {"ranker"}
    assert [industry(name) for name in found["acquirer"][:4]] == [1] * 4
    assert found["score"].is_monotonic_decreasing
    assert (found["probability"] < found["share"]).all()
    deal = r"Startup \d+ \(20\d\d, USD \d+m\)"
    assert re.match(rf"bought {deal} and {deal} in farming", found["reasons"][0][0])
    assert {industry(name) for name in market.targets("Buyer 3", top=5)["target"]} == {3}


def test_a_pair_has_one_probability_in_both_lists_its_explanation_and_the_graph(market):
    stored = market.cypher(
        "MATCH (a {name: 'Buyer 3'})-[e:MAY_ACQUIRE]->(t) WHERE e.rank <= 3 "
        "RETURN t.id AS target, e.rank AS rank, e.buyer_rank AS buyer_rank, e.probability AS probability ORDER BY rank"
    )
    listed = market.targets("Buyer 3", top=3)
    assert listed["target_id"].tolist() == stored["target"].tolist()
    assert listed["probability"].tolist() == pytest.approx(stored["probability"].tolist(), rel=1e-4)
    for pair in stored.itertuples():
        explained = market.explain("Buyer 3", pair.target).iloc[0]
        mirrored = market.buyers(pair.target, top=50).set_index("acquirer").loc["Buyer 3"]
        assert [explained["probability"], mirrored["probability"]] == pytest.approx([pair.probability] * 2, rel=1e-4)
        assert explained["buyer_rank"] == mirrored["rank"]
        assert not pair.buyer_rank > 0 or pair.buyer_rank == mirrored["rank"]


@pytest.mark.parametrize("left_out", [0, 3, 28])
def test_a_stored_shortlist_gives_what_scoring_all_targets_does(market, left_out):
    everyone = market.targets("Buyer 3", top=200)
    found = market.targets("Buyer 3", top=5, exclude=everyone["target_id"][:left_out].tolist())
    expected = everyone[left_out : left_out + 5].reset_index()
    assert found[["target_id", "reasons"]].equals(expected[["target_id", "reasons"]])
    assert found["share"].tolist() == pytest.approx(expected["share"].tolist(), rel=1e-4)


def test_named_buyers_never_add_up_to_more_than_the_chance_of_a_sale(market):
    named = market.buyers(FARMING, top=10_000, newcomers=10_000)["probability"].sum()
    assert 0.6 < named / market.exits(FARMING)["probability"][0] < 1


def test_lists_hide_the_closed_and_the_absorbed_and_say_who_owns_whom(market):
    found = market.buyers(ROBOTS, top=200).set_index("acquirer")
    assert not {"Sunset Systems", "Shuttered"} & set(found.index)
    assert found.loc["Venmore", ["owner", "status"]].tolist() == ["Buyer 2", "acquired"]
    assert found.index[found["sponsor"]].tolist() == ["Thornapple Capital"]
    assert found.loc["Venmore", "website"].endswith(".example")
    sold = set(market.cypher("MATCH ()-[:ACQUIRED]->(t) RETURN t.name AS name")["name"])
    for names in (market.targets("Venmore", top=2000)["target"], market.exits(top=2000)["company"]):
        assert len(names) > 900
        assert not (sold | {"Startup 6"}) & set(names)
    assert "Sunset Systems" not in set(market.acquirers(top=2000)["company"])
    assert "on no list: the buyer is closed" in market.explain("Sunset Systems", ROBOTS)["reasons"][0][-1]
    with pytest.raises(PartialError, match="Shuttered has no forecast: it is closed"):
        market.acquirers("Shuttered")
    sister = market.cypher("MATCH ({name: 'Buyer 2'})-[:ACQUIRED]->(t) RETURN min(t.name) AS name")["name"][0]
    assert "Venmore" not in set(market.buyers(sister, top=200)["acquirer"])
    assert "Buyer 2" not in set(market.buyers("Venmore", top=200)["acquirer"])


@pytest.mark.parametrize("question", [{"names": ROBOTS}, {"names": ROBOTS, "model": "mass"}, {"does": "Robots"}])
def test_sponsors_can_be_listed_apart(market, question):
    found = market.buyers(**question, top=3, sponsors=2, newcomers=0)
    assert found["section"].tolist() == ["strategic buyers"] * 3 + ["financial sponsors"]
    strategic = market.buyers(**question, top=3, newcomers=0, type="strategic")["acquirer"]
    assert found["acquirer"].tolist() == [*strategic, "Thornapple Capital"]


def test_a_report_sets_sponsors_apart_too(market, tmp_path):
    market.buyers(ROBOTS, top=3, sponsors=1, report=tmp_path / "page.html")
    tiers, sponsors = (tmp_path / "page.html").read_text().split("Financial sponsors")
    assert "Tier 1" in tiers
    assert "Thornapple Capital" not in tiers
    assert "could be added to" in sponsors.lower()


def test_sponsors_apart_with_none_to_list_or_a_clashing_option(market):
    found = market.buyers(ROBOTS, sponsors=2, exclude="Thornapple Capital")
    assert found["section"].unique().tolist() == ["strategic buyers", "good fit, no deal history"]
    assert f"No financial sponsor is a candidate for {ROBOTS}." in found.attrs["notes"]
    with pytest.raises(DealGraphError, match="one of the two"):
        market.buyers(ROBOTS, sponsors=2, type="sponsor")
    with pytest.raises(DealGraphError, match="for lists of buyers"):
        market.targets("Venmore", sponsors=2)


def test_only_a_sponsor_is_said_to_add_the_target_to_a_holding(market):
    found = market.buyers(ROBOTS, top=20, newcomers=0, cite=True).set_index("acquirer")
    add_ons = found["reasons"].str[0].str.extract(r"could be added to (.*), held since (\d+), in robots").dropna()
    ((sponsor, holding, year),) = add_ons.itertuples()
    (deal,) = market.deals(holding).itertuples()
    assert (sponsor, deal.company, deal.date[:4], industry(holding)) == ("Thornapple Capital", sponsor, year, 0)
    assert found.loc[sponsor, "citations"][0]["origins"][0] == f"the purchase of {holding}: {deal.origins[0]}"
    assert market.explain(sponsor, ROBOTS)["reasons"][0] == found.loc[sponsor, "reasons"]


def test_a_sector_adds_up_its_deals_and_quotes_the_odds_of_the_other_lists(market):
    deals = market.cypher(
        "MATCH (a)-[e:ACQUIRED]->(t) WHERE 'Lasers' IN t.categories "
        "RETURN a.name AS buyer, e.date.year AS year, e.price AS price"
    )
    sections = dict(list(market.sector("lasers", top=3).groupby("section")))
    by_year = deals.groupby("year")["price"].agg(["size", "sum"]).reset_index()
    assert sections["years"][["year", "deals", "value"]].to_numpy().tolist() == by_year.to_numpy().tolist()
    buyers, counts = sections["consolidators"], deals["buyer"].value_counts()
    assert buyers["deals"].tolist() == counts[buyers["company"]].tolist() == counts[:3].tolist()
    assert buyers["probability"].iloc[0] == market.acquirers(buyers["company"].iloc[0])["probability"][0]
    columns = ["company", "probability"]
    likeliest = market.exits(category="lasers", top=3)[columns]
    assert sections["independents"][columns].to_numpy().tolist() == likeliest.to_numpy().tolist()
    with pytest.raises(DealGraphError, match="Did you mean 'lasers'"):
        market.sector("lazers")


def test_companies_with_no_deal_have_a_section_of_their_own(market):
    found = market.buyers(ROBOTS)
    assert found["section"].tolist() == ["ranked"] * 10 + ["good fit, no deal history"] * 5
    assert found["last_deal"].isna().tolist() == [False] * 10 + [True] * 5
    assert "rests on one generic category, robots" in " ".join(found.attrs["notes"])


def test_size_filters_keep_the_unknown(market, tmp_path):
    found = market.targets("Buyer 3", top=2000, raised="5m..10m", country="Germany")
    assert found["raised"].dropna().between(5e6, 10e6).all()
    assert 0 < found["raised"].isna().sum() < len(found)
    assert set(found["country"]) == {"DEU"}
    assert market.buyers(ROBOTS, largest_deal="5bn..", newcomers=0)["acquirer"].tolist() == ["Buyer 1"]
    assert (market.exits(last_round="..1m")["last_round"].dropna() <= 1e6).all()
    for span in ("5m", "x..y", "..", "9..1"):
        with pytest.raises(DealGraphError, match="--raised takes a range"):
            market.exits(raised=span)


def test_a_company_that_is_not_in_the_graph_gets_lists_from_its_description(market):
    real = market.buyers(FARMING, newcomers=0)
    twin = market.buyers(like=FARMING, newcomers=0)
    assert set(twin["acquirer"][:3]) <= set(real["acquirer"][:5])
    described = market.buyers("Newco", does=["LASERS"], based_in="Japan", top=4)
    assert [industry(name) for name in described["acquirer"][:4]] == [2] * 4
    assert described["target"][0] == "Newco"
    assert described["probability"].isna().all()
    targets = market.targets(does="Lasers", top=3)
    assert {industry(name) for name in targets["target"]} == {2}
    assert (targets["score"] < 1).all()
    with pytest.raises(DealGraphError, match="nearest are: lasers"):
        market.buyers(does="Lazers")


def test_the_factors_of_an_explanation_multiply_to_its_score_and_lead_to_rows(market, tmp_path):
    row = market.explain("Venmore", FARMING, report=tmp_path / "pair.html").iloc[0]
    effects = {each["signal"]: each for each in row["contributions"]}
    assert row["base"] * math.exp(sum(each["effect"] for each in effects.values())) == pytest.approx(row["score"])
    assert effects["deal activity"]["effect"] > 0 > effects["similar purchases"]["effect"]
    name, origin = effects["deal activity"]["origins"][0].removeprefix("the purchase of ").split(": ")
    lines = (market.graph.workspace.home.parent / "in/deals.csv").read_text().splitlines()
    assert lines[int(origin.split(":")[1]) - 1].startswith(f"Venmore,{name},")
    assert {deal["by_this_buyer"] for deal in row["precedents"]} == {True, False}
    page = (tmp_path / "pair.html").read_text()
    assert "&lt;img src=x&gt;" in page
    assert row["precedents"][0]["target"] in page
    assert not any(reference in page for reference in ("<img", "<script", "href="))


@pytest.mark.embedded
def test_exports_keep_text_and_record_where_they_came_from(market, tmp_path):
    run = market.cypher("MATCH (r:Run {job: 'deals'}) RETURN r.id AS id")["id"][0]
    for suffix in ("csv", "xlsx"):
        market.buyers(ROBOTS, country="US", output=tmp_path / f"list.{suffix}")
    first = next(csv.DictReader((tmp_path / "list.csv").read_text("utf-8-sig").splitlines()))
    assert (first["target"], first["run"], first["filters"]) == ("'=1+1", run, "country: US")
    book = openpyxl.load_workbook(tmp_path / "list.xlsx")
    assert (book["List"]["C2"].value, book["List"]["C2"].data_type) == (ROBOTS, "s")
    assert "in/deals.csv" in dict(book["About"].values)["sources"]
    with pytest.raises(PartialError, match="Cannot write"):
        market.exits(output=tmp_path / "no/such.csv")


@pytest.mark.embedded
def test_the_command_line_reads_portfolios_and_exclusions(market, server, tmp_path):
    cli = cli_for(market, server)
    (tmp_path / "own.txt").write_text(f"{FARMING}\n{ROBOTS}\n")
    (tmp_path / "not.txt").write_text("Venmore\nNobody\n")
    result = cli(
        "buyers", "--from", tmp_path / "own.txt", "--exclude", tmp_path / "not.txt", "--top", "50", "--format", "json"
    )
    rows = json.loads(result.stdout)
    assert {row["target"] for row in rows} == {FARMING, ROBOTS}
    assert "Venmore" not in {row["acquirer"] for row in rows}
    assert "Not excluded: No company is called 'Nobody'" in result.stderr
    assert "Good fit, no deal history" in cli("buyers", "--like", "Startup 7, Startup 13").stdout
    assert "[financial sponsor]" in cli("acquirers").stdout
    assert "raised" in cli("exits").stdout
    assert "Precedents" in cli("explain", "Venmore", ROBOTS).stdout


@pytest.mark.parametrize(("task", "metric"), [("buyers", "mrr"), ("targets", "mrr"), ("exits", "auc")])
@pytest.mark.embedded
def test_backtests_beat_chance_and_later_answers_quote_them(market, tmp_path, task, metric):
    def note():
        return getattr(market, task)(FARMING).attrs["notes"][-1]

    assert "no backtest" in note()
    found = market.backtest(task, years="2014", report=tmp_path / "r.html").set_index("model")[metric]
    if task == "exits":
        assert 0.65 < found["ranker"] < 0.9
        assert found["ranker"] > found["ranker_no_funding"] + 0.1
    else:
        assert found["ranker"] > found["ranker_no_categories"] * 1.3
    assert f"last `backtest {task}` (2014), ranker had" in note()
    assert all(title in (tmp_path / "r.html").read_text() for title in ("Calibration of ranker", "each source adds"))
    assert np.isfinite(found).all()


def test_an_export_does_not_say_who_was_left_out(market, tmp_path):
    market.buyers(FARMING, top=3, exclude=["Buyer 40", "Confidential Client"], output=tmp_path / "list.csv")
    saved = (tmp_path / "list.csv").read_text()
    assert "exclude: 2 names" in saved
    assert "Buyer 40" not in saved
    assert "Confidential Client" not in saved


@pytest.mark.parametrize("question", [("explain", "Buyer 3", FARMING), ("backtest", "buyers")])
def test_a_report_never_overwrites_a_table(market, tmp_path, question):
    (tmp_path / "deals.csv").write_text("mine")
    with pytest.raises(DealGraphError, match=r"ends in \.html"):
        getattr(market, question[0])(*question[1:], report=tmp_path / "deals.csv")
    assert (tmp_path / "deals.csv").read_text() == "mine"
