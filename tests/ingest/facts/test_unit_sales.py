"""A unit's sale that a file lists as the purchase of its whole group is known by dated evidence."""

from datetime import date, timedelta

import polars as pl
import pytest
from support import Loaded

from dealgraph.graph import schema
from dealgraph.ingest.facts.graph_tables import build_fact_tables
from dealgraph.ingest.facts.unit_sales import unit_sale_notes, with_unit_sales
from dealgraph.ingest.judgements import JudgementBatch, checked_correction

DAY = date(2010, 6, 15)


def accounts(years, currency="USD"):
    row = {"revenue": 10e9, "currency": currency}
    nodes = [row | {"id": f"{year}", "fiscal_year": year, "date": date(year + 1, 3, 31)} for year in years]
    links = [(schema.REPORTED, {"start": "Brio", "end": node["id"]}) for node in nodes]
    return [(schema.FINANCIALS, node) for node in nodes] + links


def stories(company, first):
    days = [first + timedelta(days=n) for n in range(50)]
    articles = [(schema.ARTICLE, {"id": f"{day}", "published": day}) for day in days]
    return articles + [(schema.MENTIONS, {"start": f"{day}", "end": company}) for day in days]


def own_purchase(day):
    return [(schema.ACQUIRED, {"start": "Brio", "end": "Cade", "date": day, "price": 4e9, "currency": "USD"})]


def verdict(facts, **terms):
    """Return False for the whole of Brio, True for a unit, or the later day from which it is known to be a unit."""
    facts = [(schema.ACQUIRED, {"start": "Arvo", "end": "Brio", "date": DAY, "currency": "USD"} | terms), *facts]
    tables = {
        element: pl.DataFrame([row for kind, row in facts if kind is element], element.columns).lazy()
        for element in schema.FACTS
    }
    deal = with_unit_sales(tables).row(0, named=True)
    return deal["unit_known"] or deal["unit"]


CASES = {
    "a sliver of revenue": (200e6, accounts([2009]), True),
    "another currency": (200e6, accounts([2009], "JPY"), False),
    "no stated currency": (200e6, accounts([2009], None), False),
    "stale accounts": (200e6, accounts([2001]), False),
    "a nominal price": (200, accounts([2009]), False),
    "a low but real price": (3e9, accounts([2009, 2010]), False),
    "a sliver of later revenue": (700e6, accounts([2012]), date(2013, 3, 31)),
    "still reporting": (3e9, accounts(range(2009, 2015)), date(2014, 3, 31)),
    "still reporting, no price": (None, accounts(range(2009, 2015)), date(2014, 3, 31)),
    "a buy-out that reports": (12e9, accounts(range(2009, 2015)), False),
    "floated again": (None, accounts([2009, 2012, 2013, 2014]), False),
    "a recent purchase": (50e6, own_purchase(date(2009, 3, 4)), True),
    "an old purchase": (50e6, own_purchase(date(2001, 3, 4)), False),
    "a later purchase": (50e6, own_purchase(date(2011, 3, 4)), False),
    "famous": (None, stories("Brio", date(2009, 1, 2)), True),
    "famous and dear": (5e9, stories("Brio", date(2009, 1, 2)), False),
    "famous for the deal": (None, stories("Brio", date(2010, 6, 16)), False),
    "famous years later": (None, stories("Brio", date(2014, 1, 2)), date(2014, 2, 20)),
    "a famous buyer": (None, stories("Brio", date(2014, 1, 2)) + stories("Arvo", date(2013, 1, 2)), False),
    "a parent link": (
        200e6,
        [*accounts([2009]), (schema.SUBSIDIARY_OF, {"start": "Brio", "end": "Arvo", "since": DAY})],
        False,
    ),
}


@pytest.mark.parametrize(("price", "facts", "expected"), CASES.values(), ids=CASES)
def test_the_evidence_decides_from_its_own_date(price, facts, expected):
    assert verdict(facts, price=price) == expected


def test_a_stated_stake_keeps_the_deal_whole_and_a_late_price_counts_late():
    assert verdict(accounts([2009]), price=200e6, stake=100.0) is False
    assert verdict(accounts([2009]), price=200e6, price_known=date(2010, 9, 1)) == date(2010, 9, 1)


def test_a_group_that_sold_a_unit_is_not_acquired_until_a_correction_says_so(write):
    loaded = Loaded(
        write("deals.csv", "acquirer,target,date,price\nArvo,Brio,2010-06-15,200000000\nArvo,Cade,2010-07-15,\n"),
        write("accounts.csv", "company,fiscal_year,revenue\nBrio,2009,10000000000\n"),
        write("companies.csv", "name,status,country\nBrio,acquired,USA\n"),
    )
    assert loaded.deals("unit") == [("Arvo", "Brio", True), ("Arvo", "Cade", False)]
    assert ("Brio", None) in loaded.rows(schema.COMPANY, "name", "status")
    shown = {element: loaded.table(element) for element in (schema.ACQUIRED, schema.COMPANY)}
    assert "Arvo bought a unit of Brio" in unit_sale_notes(shown)[0]

    batch = JudgementBatch(loaded.ledger)
    batch.correct("Arvo", "Brio", checked_correction(None, None, None, acquisition=True), None)
    batch.correct("Arvo", "Cade", checked_correction(None, None, None, None, unit=True), None)
    corrected = build_fact_tables(loaded.ledger.commit(judgements=batch.judgements))
    assert corrected[schema.ACQUIRED].sort("date")["unit"].to_list() == [False, True]
