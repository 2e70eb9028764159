"""Each value is known from the date of the row that brings it. test_point_in_time.py holds whole runs to this."""

from datetime import date, timedelta

import pytest
from support import Loaded

from dealgraph.graph import schema
from dealgraph.graph.snapshot import History
from dealgraph.jobs import buyers

ORDINARY = [date(2011, 1, 5) + timedelta(9 * n) for n in range(80)]
NEW_YEARS = [date(2011 + n % 2, 1, 1) for n in range(12)]
FIRSTS = [date(2012, 3 + n % 3, 1) for n in range(24)]


def deals_on(days):
    return "acquirer,target,date\n" + "".join(f"Arvo,Target {n},{day}\n" for n, day in enumerate(days))


def seen(dg, table, day, *columns):
    """Return what a run as of `day` reads, with names in place of ids."""
    history = History(dg.graph)
    names = dict(history.as_of(None).table("companies").select("id", "name").iter_rows())
    rows = history.as_of(day and date.fromisoformat(day)).table(table).select(columns).rows()
    return sorted((tuple(names.get(v, v) if isinstance(v, str) else v for v in row) for row in rows), key=str)


@pytest.mark.parametrize(
    ("days", "padded"),
    [
        (NEW_YEARS + ORDINARY, True),
        (NEW_YEARS, True),
        (NEW_YEARS[:9] + ORDINARY, False),
        (NEW_YEARS + ORDINARY * 3, False),
        (NEW_YEARS + ["2012"] * 13, False),
        (NEW_YEARS[:1] * 99, False),
        (NEW_YEARS[:1] * 100, True),
    ],
)
def test_first_of_january_is_a_year_where_it_is_far_commoner_than_other_days(write, days, padded):
    loaded = Loaded(write("d.csv", deals_on(days)))
    expected = (date(2011, 12, 31), "year") if padded else (date(2011, 1, 1), "day")
    assert loaded.deals("date", "precision")[0] == ("Arvo", "Target 0", *expected)
    assert any("1 January" in note for note in loaded.outcome.notes) == padded


def test_each_file_and_table_is_judged_by_its_own_dates(write):
    rounds = "company,date,amount\n" + "".join(f"Firm {n},{day},{n}\n" for n, day in enumerate(NEW_YEARS + ORDINARY))
    loaded = Loaded(write("r.csv", rounds), write("one.csv", "company,date,amount\nBrio,2012-01-01,500\n"))
    found = dict(loaded.rows(schema.ROUND, "amount", "date"))
    assert (found[1], found[500]) == (date(2012, 12, 31), date(2012, 1, 1))


def test_one_round_with_many_investors_and_a_busy_day_of_news_are_no_padding(write):
    rounds = "company,date,investors\nBrio,2013-05-05,X\n" + "".join(f"Brio,2012-01-01,Fund {n}\n" for n in range(20))
    news = "article_id,published,company\n0,2012-01-02,Brio\n" + "".join(
        f"{n + 1},2012-01-01,Brio\n" for n in range(200)
    )
    loaded = Loaded(write("r.csv", rounds), write("n.csv", news))
    assert (
        loaded.table(schema.ROUND)["date"].min() == loaded.table(schema.ARTICLE)["published"].min() == date(2012, 1, 1)
    )


def test_a_run_in_mid_year_sees_no_padded_row_of_its_year_or_month(dg, write):
    dg.ingest(write("d.csv", deals_on(NEW_YEARS * 2 + FIRSTS + ORDINARY[4:20])))
    vague = [row for row in seen(dg, "deals", "2012-04-15", "date", "precision") if row[1] != "day"]
    assert set(vague) == {(date(2011, 12, 31), "year"), (date(2012, 3, 31), "month")}
    shown = [dg.company(f"Target {n}")["timeline"][0][0] for n in (1, 24)]
    assert [(event["date"], event["precision"], event["event"]) for event in shown] == [
        (date(2012, 12, 31), "year", "bought by Arvo, some time in 2012"),
        (date(2012, 3, 1), "month", "bought by Arvo, some time in 2012-03"),
    ]


def test_padded_rows_do_not_stretch_a_file_to_the_end_of_its_last_year(dg, write):
    days = [date(2012, 1, 2) + timedelta(n) for n in range(25)]
    dg.ingest(write("d.csv", deals_on(NEW_YEARS + days)))
    live = History(dg.graph).as_of(None)
    assert live.day(["deals"]) == buyers.end_of_coverage(live) == date(2012, 1, 27)


def test_a_correction_that_names_a_deal_by_its_padded_date_applies(dg, write):
    dg.ingest(write("d.csv", deals_on(NEW_YEARS) + "Arvo,Target 1,2009-12-20\n"))
    dg.correct_deal("Arvo", "Target 1", price=7, on="2012-01-01")
    found = seen(dg, "deals", None, "target", "date", "price")
    assert [row[1:] for row in found if row[0] == "Target 1"] == [(date(2009, 12, 20), None), (date(2012, 12, 31), 7)]


def test_a_price_is_known_from_the_row_that_brings_it(dg, write):
    dg.ingest(write("d.csv", "acquirer,target,date,price,currency\nA,B,2012-11-04,,\nA,B,2013-06-04,9,EUR\n"))
    assert seen(dg, "deals", "2013-06-04", "date", "price", "currency") == [(date(2012, 11, 4), None, None)]
    for day in ("2013-06-05", None):
        assert seen(dg, "deals", day, "date", "price", "currency") == [(date(2012, 11, 4), 9, "EUR")]


@pytest.mark.parametrize(
    "text",
    [
        "acquirer,target,date,status\nA,B,2012-03-05,announced\nA,B,2012-09-10,withdrawn\n",
        "acquirer,target,date,date_withdrawn\nA,B,2012-03-05,2012-09-10\n",
        "Acquiror Name,Target Name,Date Announced,Status,Date Withdrawn\nA,B,2012-03-05,Withdrawn,2012-09-10\n",
    ],
)
def test_a_withdrawn_bid_was_a_deal_until_then(dg, write, text):
    assert dg.ingest(write("d.csv", text))["loaded"][0] == text.count("\n") - 1
    days = ("2012-03-05", "2012-03-06", "2012-09-10", "2012-09-11", None)
    assert [seen(dg, "deals", day, "target") for day in days] == [[], [("B",)], [("B",)], [], []]
    assert dg.company("B")["timeline"][0][0]["event"] == "had an offer from A (withdrawn on 2012-09-10)"
    dg.correct_deal("A", "B", acquisition=True)
    assert [len(seen(dg, "deals", day, "target")) for day in days] == [0, 1, 1, 1, 1]


def test_a_new_bid_after_a_withdrawal_is_a_deal_from_its_own_date(dg, write):
    rows = "A,B,2012-03-05,announced,5\nA,B,2012-05-05,withdrawn,\nA,B,2012-08-05,announced,6\n"
    dg.ingest(write("d.csv", f"acquirer,target,date,status,price\n{rows}"))
    days = ("2012-04-01", "2012-06-01", "2012-09-01")
    assert [seen(dg, "deals", day, "price") for day in days] == [[(5,)], [], [(6,)]]


def test_later_rows_add_nothing_to_a_round_a_patent_accounts_or_a_story_before_their_date(dg, write):
    write("r1.csv", "company,date,amount\nA,2012-03-05,100\n")
    write("r2.csv", "company,date,amount\nA,2012-03-05,120\n")
    write("r3.csv", "company,date,amount,round,investors\nA,2012-05-05,100,seed,X\n")
    write("p.csv", "id,assignees,date,codes,application\nP1,A,2012-03-05,,7\nP2,A,2012-05-05,A61B,7\n")
    write("f1.csv", "company,fiscal_year,revenue\nA,2011,5\n")
    write("f2.csv", "company,fiscal_year,revenue,filed\nA,2011,5,2012-05-05\nA,2011,4,2012-05-05\n")
    dg.ingest(write("m.csv", "article_id,published,company\n1,2012-03-05,A\n1,2012-05-05,X\n").parent)
    columns = {
        "rounds": ("amount", "type"),
        "investments": ("investor",),
        "patents": ("codes",),
        "accounts": ("revenue", "filed", "disputed"),
        "mentions": ("company",),
    }
    before, after = ([seen(dg, table, day, *each) for table, each in columns.items()] for day in ("2012-05-05", None))
    assert before == [[(100, None)], [], [([],)], [(5, False, False)], [("A",)]]
    assert after == [[(100, "seed")], [("X",)], [(["A61B"],)], [(5, True, True)], [("A",), ("X",)]]
