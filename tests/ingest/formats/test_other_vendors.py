"""These tables have the headers and habits of vendors for which there is no layout."""

from datetime import date

from support import Loaded

from dealgraph.graph import schema


def test_yearly_accounts_by_ticker_join_a_list_of_shares_and_quarters_are_left_out(write):
    accounts = "Ticker;Fiscal Year;Fiscal Period;Publish Date;Revenue (whole units)\n"
    accounts += "XRV;2019;FY;2020-02-03;900\nXRV;2020;Q1;2020-05-02;250\n"
    shares = "Symbol,Name,Sector\nXRV,Arvo Inc. Class A Common Stock,Technology\n"
    loaded = Loaded(write("income.csv", accounts), write("shares.csv", shares))
    assert loaded.rows(schema.FINANCIALS, "revenue", "date") == [(900, date(2020, 2, 3))]
    assert loaded.rows(schema.REPORTED, "start") == [("Arvo Inc.",)]


def test_a_header_states_the_order_of_dates_and_tags_are_no_part_of_a_name(write):
    deals = write("deals.csv", "Buyer,Targeted Company,Date dd/mm/yyyy\n<b>Arvo</b>,Brio,03/04/2015\n")
    assert Loaded(deals).deals("date") == [("Arvo", "Brio", date(2015, 4, 3))]


def test_a_type_that_says_asset_or_branch_is_no_acquisition(write):
    rows = "".join(f"Arvo,{name},2015,M&A - {kind}\n" for name, kind in (("Brio", "Whole"), ("Cade", "Asset")))
    assert Loaded(write("deals.csv", f"Buyer,Target,Date,Transaction Type\n{rows}")).deals() == [("Arvo", "Brio")]


def test_a_unix_time_is_a_date(write):
    deals = write("deals.csv", "acquirer,target,datetime\nArvo,Brio,1428019200\nArvo,Cade,1428019200000\n")
    assert {day for *_, day in Loaded(deals).deals("date")} == {date(2015, 4, 3)}


def test_the_advice_for_buy_outs_names_the_investors(write):
    table = (
        "Deal Date,Portfolio Company,Investors,Investment Type,Acquired Share (%)\n2015-03-14,Brio,Fern,Buyout,100\n"
    )
    assert '--kind deals --column "acquirer=Investors"' in Loaded(write("buyouts.csv", table)).error
