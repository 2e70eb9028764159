"""A table whose rumours would count as deals, or whose amounts have lost their scale, is read rightly or refused."""

import pytest

from dealgraph.errors import InputError
from dealgraph.ingest import reader
from dealgraph.ingest.files import input_files
from dealgraph.ingest.read_options import ReadOptions


def parse(path, **options):
    [(_, parser)] = reader.table_parsers(input_files.from_path(path, path.name), ReadOptions(**options))
    return parser()


@pytest.fixture
def deals(write):
    """Return a function that parses a deal for each of the cells, which stand under one more header."""

    def parsed_deals(header, cells, **options):
        rows = "".join(f"Arvo,Firm {number},2015-03-04,{cell}\n" for number, cell in enumerate(cells))
        return parse(write("deals.csv", f"acquirer,target,date,{header}\n{rows}"), **options).rows["deals"]

    return parsed_deals


@pytest.mark.parametrize(
    ("header", "cells", "advice"),
    [
        ("Result", ["Completed", "Withdrawn"], '--column "status=Result"'),
        ("Result", ["Completed"] * 200 + ["Rumour"], '--column "status=Result"'),
        ("Latest Status", ["Live", "Parked", "Rumoured"], '--column "status=Latest Status"'),
        ("Phase", ["Signed", "In talks"], '--column "status=Phase"'),
        ("", ["Rumour"], "column 4"),
        ("Rumour?", ["No", "Yes"], "Add a column 'status'"),
        ("Flavour", ["Acquisition", "Minority stake"], '--column "type=Flavour"'),
    ],
)
def test_an_unread_column_that_rules_out_some_deals_is_refused(deals, header, cells, advice):
    with pytest.raises(InputError, match=advice):
        deals(header, cells)


def test_the_user_says_whether_an_unread_column_is_the_status(deals):
    cells = ["Completed", "Rumour"]
    assert deals("Result", cells, columns={"status": "Result"})["outcome"].to_list() == ["completed", "rumour"]
    assert deals("Result", cells, columns={"status": ""})["outcome"].to_list() == ["announced"] * 2


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Result", ["Completed", "Pending"]),
        ("Theme", ["Blockchain"]),
        ("Notes", ["It followed a failed bid by Orva", "Paid in cash"]),
        ("Rumour?", ["No"]),
    ],
)
def test_an_unread_column_that_rules_out_no_deal_is_harmless(deals, header, cells):
    assert deals(header, cells).height == len(cells)


def test_a_column_of_unknown_types_is_refused_until_the_user_sets_it_aside(deals):
    cells = ["Software", "Retail", "Games", "Steel"]
    with pytest.raises(InputError, match=r"'Games' .*--column type=$"):
        deals("type", cells)
    assert deals("type", cells, columns={"type": ""})["outcome"].to_list() == ["announced"] * 4


@pytest.mark.parametrize(
    ("header", "outcomes"),
    [
        ("status", {"Unknown": "rumour", "TBD": "rumour", "?": "rumour", "n/a": "announced", "": "announced"}),
        ("type", {"Merger - Terminated": "withdrawn", "Possible takeover": "rumour", "Merger": "announced"}),
        ("withdrawn", {"Yes": "withdrawn", "31.31.2015": "withdrawn", "No": "announced", "0": "announced"}),
    ],
)
def test_a_deal_in_doubt_is_not_announced(deals, header, outcomes):
    assert deals(header, outcomes)["outcome"].to_list() == list(outcomes.values())


def test_an_unknown_status_holds_for_all_of_zephyrs_rows_of_a_deal(write):
    header = "Deal Number,Acquiror name,Target name,Announced date,Deal status\n"
    parsed = parse(write("z.csv", header + "1,Arvo,Brio,2015-03-04,Unknown\n,Orva,,,\n"))
    assert parsed.rows["deals"]["outcome"].to_list() == ["rumour"] * 2


@pytest.mark.parametrize("header", ["Deal Value", "Deal Value (USD)", "Consideration"])
@pytest.mark.parametrize("unit", [None, "USD"])
def test_small_amounts_with_no_scale_are_refused(deals, header, unit):
    with pytest.raises(InputError, match="--unit millions"):
        deals(header, ["250"], unit=unit)


@pytest.mark.parametrize(
    ("header", "cell", "unit", "price"),
    [
        ("Deal Value", "250", "millions", 250e6),
        ("Deal Value", "250", "EUR whole units", 250),
        ("Deal Value (whole units)", "250", None, 250),
        ("Deal Value", "$50k", None, 50_000),
        ("Deal Value,Currency", "50,USD th", None, 50_000),
        ("Deal Value", "1", None, 1),
    ],
)
def test_small_amounts_load_once_their_scale_is_clear(deals, header, cell, unit, price):
    assert deals(header, [cell], unit=unit)["price"].to_list() == [price]


@pytest.mark.parametrize("header", ["price", "Price", "PRICE"])
def test_a_templates_header_means_whole_units_in_any_case(deals, header):
    assert deals(header, ["250"])["price"].to_list() == [250]
