"""What a later row replaces is still what a run sees as of a day before that row."""

import random
from datetime import date

import pytest
from support import Loaded

from dealgraph.graph import schema
from dealgraph.ingest.judgements import JudgementBatch
from dealgraph.jobs.inputs.market import build_market

DEALS = "acquirer,target,date,status,price,enterprise_value,currency\n"


@pytest.fixture
def as_of(monkeypatch):
    def rows(loaded, table, day, *columns):
        return loaded.facts(monkeypatch).as_of(day and date.fromisoformat(day)).table(table).select(columns).rows()

    return rows


def test_a_later_price_in_another_currency_leaves_the_earlier_amounts(write, as_of):
    rows = "A,B,2012-03-05,,,4.1,GBP\nA,B,2012-05-07,,5,,EUR\nA,B,2012-07-09,,6,7,EUR\n"
    loaded = Loaded(write("d.csv", DEALS + rows))
    expected = {
        "2012-05-07": (None, 4.1, "GBP"),
        "2012-05-08": (5, None, "EUR"),
        "2012-07-09": (5, None, "EUR"),
        "2012-07-10": (5, 7, "EUR"),
        None: (5, 7, "EUR"),
    }
    for day, amounts in expected.items():
        assert as_of(loaded, "deals", day, "price", "enterprise_value", "currency") == [amounts], day


def test_each_bid_has_its_own_currency(write, as_of):
    rows = "A,B,2012-03-05,announced,,4,GBP\nA,B,2012-04-05,withdrawn,,,\n"
    rows += "A,B,2012-06-05,announced,,8,USD\nA,B,2012-07-05,announced,5,,EUR\nA,B,2012-09-05,withdrawn,,,\n"
    loaded = Loaded(write("d.csv", DEALS + rows))
    days = ("2012-04-01", "2012-07-01", "2012-08-01")
    found = [as_of(loaded, "deals", day, "price", "enterprise_value", "currency") for day in days]
    assert found == [[(None, 4, "GBP")], [(None, 8, "USD")], [(5, None, "EUR")]]


def test_a_correction_holds_wherever_the_corrected_value_stood(write, as_of):
    rows = "A,B,2012-03-05,,,4,GBP\nA,B,2012-05-07,,5,,EUR\nA,B,2012-07-09,,,7,EUR\n"
    loaded = Loaded(write("d.csv", DEALS + rows))
    batch = JudgementBatch(loaded.ledger)
    batch.correct("A", "B", {"price": 50.0, "currency": "CHF"}, None)
    loaded.ledger = loaded.ledger.commit(judgements=batch.judgements)
    found = [as_of(loaded, "deals", day, "price", "currency") for day in ("2012-04-01", "2012-06-01", None)]
    assert found == [[(None, "GBP")], [(50, "CHF")], [(50, "CHF")]]


def test_a_revised_figure_of_accounts_leaves_the_earlier_one(write, as_of):
    rows = "A,2019,100,30,,2020-02-03\nA,2019,100,20,,2021-02-03\nA,2019,100,30,900,2022-02-03\n"
    loaded = Loaded(write("f.csv", f"company,fiscal_year,revenue,ebitda,market_cap,filed\n{rows}"))
    days = ("2021-02-03", "2021-02-04", "2022-02-04", None)
    found = [as_of(loaded, "accounts", day, "ebitda", "market_cap") for day in days]
    assert found == [[(30, None)], [(20, None)], [(30, 900)], [(30, 900)]]


def test_a_row_that_only_repeats_a_deal_stores_no_earlier_values(write):
    loaded = Loaded(write("d.csv", DEALS + "A,B,2012-03-05,announced,5,,EUR\nA,B,2012-05-07,completed,6,,EUR\n"))
    assert loaded.rows(schema.ACQUIRED, "price", "earlier_values") == [(5, None)]


@pytest.mark.parametrize(
    ("later_row", "is_sold_later"),
    [
        ("Undisclosed Acquiror,Brio,2013-03-05,completed", True),
        ("Undisclosed Acquiror,Brio,2013-03-05,rumour", True),
        ("Undisclosed Acquiror,Brio,2013-03-05,withdrawn", False),
        ("Brio,Cade,2013-03-05,completed", False),
        ("Brio,Cade,2013-03-05,rumour", True),
    ],
)
def test_a_sale_to_an_undisclosed_buyer_counts_while_it_stood(write, monkeypatch, later_row, is_sold_later):
    deals = f"acquirer,target,date,status\nUndisclosed Acquiror,Brio,2012-03-05,announced\n{later_row}\n"
    loaded = Loaded(write("d.csv", deals), write("r.csv", "company,date,amount\nBrio,2010-03-05,5\n"))
    facts = loaded.facts(monkeypatch)

    def is_sold(day):
        snapshot = facts.as_of(day)
        return not build_market(snapshot).flags("for_sale")[snapshot.table("companies")["name"].index_of("Brio")]

    days = (date(2012, 3, 5), date(2012, 3, 6), date(2013, 3, 5), date(2013, 3, 6), None)
    assert [*map(is_sold, days)] == [False, True, True, is_sold_later, is_sold_later]


def random_rows(seed):
    """Return the rows of each file, with their dates. Many of them restate a deal or a year's accounts."""
    pick = random.Random(seed).choice
    days = [date(2012, month, 10) for month in range(1, 13)]
    firms = [f"Brio{number}" for number in range(12)]
    deals, accounts = [], []
    for _ in range(150):
        day, buyer = pick(days), pick(["Arvo", "Arvo", "Arvo", "Undisclosed Acquiror"])
        status = pick(["announced", "announced", "announced", "completed", "withdrawn", "rumour"])
        amounts = f"{pick(['', '', '', 5, 6.1])},{pick(['', 7, 8])},{pick(['', 'EUR', 'GBP'])}"
        deals.append((day, f"{buyer},{pick(firms)},{day},{status},{amounts}\n"))
        figures = f"{pick(['', 100, 100, 110])},{pick(['', 20, 30])},{pick(['', 800, 900])}"
        accounts.append((day, f"{pick(firms)},2010,{figures},{day}\n"))
    return {DEALS: deals, "company,fiscal_year,revenue,ebitda,market_cap,filed\n": accounts}


@pytest.mark.parametrize("month", [4, 9])
def test_later_rows_change_no_amount_and_no_status(write, monkeypatch, month):
    cut = date(2012, month, 10)

    def known_at_cut(last_day):
        texts = (header + "".join(row for day, row in rows if day < last_day) for header, rows in files.items())
        loaded = Loaded(*(write(f"{number}.csv", text) for number, text in enumerate(texts)))
        snapshot = loaded.facts(monkeypatch).as_of(cut)
        statuses = snapshot.table("companies").filter("exists").select("id", "status")
        return [
            sorted(rows.rows(), key=str) for rows in (snapshot.table("deals"), snapshot.table("accounts"), statuses)
        ]

    files = random_rows(month)
    assert known_at_cut(date.max) == known_at_cut(cut)
