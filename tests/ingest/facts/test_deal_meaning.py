"""An acquisition is control of a whole company, by its real buyer."""

import csv
import io
from datetime import date

import polars as pl
import pytest
from support import FIXTURES, Loaded

from dealgraph.graph import schema
from dealgraph.ingest.facts.graph_tables import build_fact_tables
from dealgraph.ingest.facts.parent_cycles import cycle_notes
from dealgraph.ingest.loading.loader import Loader
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.ingest.rows import deal_parties
from dealgraph.ingest.rows.parties import bare_name
from dealgraph.ingest.values import dates, deal_status

INPUTS = FIXTURES / "inputs"


def deals_text(*rows):
    """A table of deals with the columns that these rows have. By default, Arvo buys in 2015."""
    rows = [{"acquirer": "Arvo", "date": "2015-03-04"} | row for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, list({field: None for row in rows for field in row}))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@pytest.fixture
def load(write):
    return lambda *rows: Loaded(write("deals.csv", deals_text(*rows)))


def notes(loaded):
    return " ".join(loaded.outcome.notes)


def matching(test, names):
    return pl.DataFrame({"name": names}).filter(test(pl.col("name")))["name"].to_list()


def reloaded(loaded, path):
    loader = Loader(loaded.ledger, ReadOptions(), dry_run=False, keep_old=False)
    loader.load([path])
    return build_fact_tables(loader.ledger)


TYPES = {
    "control": """Merger | Acq. of Assets | Acquisition Of Assets | Acquisition Of Majority Assets | Acq. Maj. Int. | AA
        | Merger; Exchange Offer | Buyout/LBO; Recapitalization | Merger/Acquisition | Acquisition / Merger | M&A
        | Acquihire | management_buyout | merge | Institutional buy-out 100% | Acquisition increased from 12.5% to 100%
        | Acquisition 100%; Acquisition 100% | Acquisition unknown majority stake % | Company Takeover, Cross Border
        | Merger/Acquisition; Minority Shareholder Gaining Majority Control | Acquisition, 50% cash""",
    "minority": """Acq. Part. Int. | Acquisition Of Partial Interest | AP | Acquisition; Minority Stake
        | Acquisition 49,9% | Institutional buy-out 40% | Secondary Transaction - Private | Stake Purchase""",
    "remaining interest": """Acq. Rem. Int. | Acquisition Of Remaining Interest | Acquisition increased from 60% to 100%
        | Merger/Acquisition; Majority Shareholder Increasing Ownership Stake | Acquisition unknown remaining stake""",
    "unit or assets": "Acq. Cert. Asts. | Acquisition Of Certain Assets | Corporate Asset Purchase | M&A; Asset sale",
    "no change of control": """Exchange Offer | Buyback | Share buy back | Recapitalization | Private Placement | IPO
        | Spin-Off | SPIN | INV | Joint-venture 100% | Later Stage VC | PE Growth/Expansion | Debt - Acquisition | PIPE
        | Capital increase 60% | Demerger | Self-Tender | Shelf Registration | Acquisition Financing""",
    "unknown type": "Quorate | Cross Border; Quorate",
    None: "Disclosed Dollar Value | Cross Border, Friendly | Divestiture",
}
STATUSES = {
    "completed": "Completed Assumed | Closed | Effective | Complete | C",
    "announced": "Pending Regulatory | Announced/In Progress | Part Comp | Unconditional",
    "withdrawn": "Cancelled | Failed/Cancelled | Terminated | Lapsed | Unsuccessful | Postponed | not-completed",
    "rumour": "Dismissed Rumor | Intent W | S Buyer W | Status Unknown | Proposed | Upcoming | Rumour - Expired",
    None: "Disclosed | Unannounced | Quorate",
}


@pytest.mark.parametrize(("read", "words"), [(deal_status.type_meaning, TYPES), (deal_status.parse_outcome, STATUSES)])
def test_the_vendors_words_are_known(read, words):
    expected = {word.strip(): meaning for meaning, listed in words.items() for word in listed.split("|")}
    assert {word: read(word) for word in expected} == expected


def test_unknown_words_are_listed_with_what_became_of_their_rows(load):
    loaded = load(
        {"target": "Brio", "type": "Quorate", "status": "Closed"},
        {"target": "Cade", "type": "Quorate", "status": "Closed"},
        {"target": "Dune", "type": "Merger; Zonal", "status": "Closed"},
        {"target": "Elan", "type": "Zonal", "status": "Closed", "stake": "80"},
        {"target": "Fern", "type": "Merger", "status": "Parked"},
        {"target": "Gale", "type": "Merger", "status": "Unknown"},
    )
    assert [target for _, target in loaded.deals()] == ["Dune", "Elan"]
    said = ("no acquisitions: 'Quorate' (2)", "their rows: 'Zonal' (2)", "rejected: 'Parked' (1)", "1 rumour")
    assert all(text in notes(loaded) for text in said)


def test_control_is_a_move_from_half_or_less_to_more(load):
    loaded = load(
        {"target": "Brio", "stake": "100", "stake_acquired": "10"},
        {"target": "Cade", "stake": "100", "stake_acquired": "50"},
        {"target": "Dune", "stake_before": "30", "sought": "25"},
        {"target": "Elan", "stake": "4.9", "stake_before": "4.9", "sought": "95.1", "status": "Pending"},
        {"target": "Fern", "stake": "20", "sought": "100", "status": "Completed"},
        {"target": "Gale", "stake": "Minority"},
        {"target": "Hale (60% Stake)"},
        {"target": "Iris (remaining 40%)"},
        {"target": "20% stake in Jura"},
    )
    assert loaded.outcome.rejected == 0
    assert [deal[1:] for deal in loaded.deals("stake")] == [("Cade", 100), ("Dune", 55), ("Elan", 100), ("Hale", None)]


def test_percentages_that_a_spreadsheet_stored_as_fractions_are_read(load):
    stakes = {"Brio": "1", "Cade": "1", "Dune": "1", "Elan": "0.2"}
    loaded = load(*({"target": target, "Stake (%)": stake} for target, stake in stakes.items()))
    assert [stake for *_, stake in loaded.deals("stake")] == [100, 100, 100]
    assert "fractions" in notes(loaded)


def test_placeholders_are_told_from_companies():
    placeholders = """Creditors|BONDHOLDERS|Shareholders|Existing share holders|Investor Group|Investor group (US)|
        Management|Mgmt|MBO Team - Germany|Management & Employees|Employee Stock Ownership Plan|Undisclosed Acquiror|
        Undisclosed US company|Seeking Buyer|Private Investor(s)|Private individuals|Arvo's shareholders|Consortium"""
    companies = """Management Dynamics|Investor AB|Investors Title Co|Investors Group Inc|Shareholders Service Group|
        Creditors Interchange|Employees Mutual Casualty|Founders Fund|Public Storage|Seeking Alpha|Unknown Worlds|
        Target|Consortium Health Plans|Waste Management|Undisclosed Inc|Staff Management|Key Management Group"""
    placeholders, companies = ([name.strip() for name in names.split("|")] for names in (placeholders, companies))
    assert matching(deal_parties.is_placeholder, placeholders + companies) == placeholders


def test_units_are_told_from_companies():
    units = """Arvo Corp-Pump Division|Arvo Corp-Pumps|Arvo-Pump Div|Certain assets of Arvo Corp|Arvo Inc., Two Plants|
        Pump business of Arvo Corporation|Arvo's pump business|Arvo (pump division)|ARVO AB'S PUMP UNIT|
        Arvo Pump Division|Arvo - Pump Operations|Substantially All Assets of Arvo|Arvo Corp (Certain Assets)|
        Pump business"""
    companies = """Unit Corp|Joy Division|Coca-Cola Co|Hewlett-Packard|Arvo Co-operative|Arvo Business Systems|
        Wal-Mart Stores|Harland & Wolff|Arvo Brands|Arvo Assets Ltd|Arvo (UK) Ltd|
        Dick's Sporting Goods|E-Business|Dev-Ops|All Brands Inc"""
    units, companies = ([name.strip() for name in names.split("|")] for names in (units, companies))
    assert matching(deal_parties.is_unit, units + companies) == units


def test_a_placeholder_buys_nothing(load):
    loaded = load(
        {"acquirer": "Creditors", "acquirer_id": "C1", "target": "Brio"},
        {"acquirer": "Dovra Capital; Management; Blue Merger Sub", "target": "Cade"},
        {"target": "Undisclosed Target"},
    )
    assert loaded.deals("buyer_count") == [("Dovra Capital", "Cade", None)]
    assert loaded.companies() == [{"Cade"}, {"Dovra Capital"}]
    assert "stay independent: 'Creditors' (1)" in notes(loaded)


def test_an_undisclosed_buyers_target_counts_as_sold(load):
    loaded = load(
        {"acquirer": "Undisclosed Acquiror", "target": "Brio"},
        {"acquirer": "Investor Group", "target": "Cade", "status": "Withdrawn"},
        {"acquirer": "Investor Group", "target": "Arvo", "date": "2012-03-04"},
        {"target": "Dune"},
    )
    assert loaded.deals() == [("Arvo", "Dune")]
    statuses = dict(loaded.rows(schema.COMPANY, "name", "status"))
    assert statuses == {"Arvo": None, "Brio": "acquired", "Cade": None, "Dune": None}


def test_a_shell_gives_way_to_its_parent_and_an_operating_subsidiary_does_not(load):
    loaded = load(
        {"acquirer": "Blue Merger Sub Inc", "acquirer_ticker": "BLUE", "acquirer_parent": "Arvo", "target": "Brio"},
        {"acquirer": "Orva Pumps Ltd", "acquirer_parent": "Arvo", "target": "Cade"},
        {"acquirer": "Red Bidco Ltd", "acquirer_parent": "Investor Group", "target": "Dune"},
        {"acquirer": "Tan Acquisition Corp", "acquirer_parent": "Arvo", "acquirer_status": "Public", "target": "Elan"},
        {
            "acquirer": "Gray Inc",
            "acquirer_parent": "Arvo",
            "acquirer_description": "Special purpose acquisition vehicle",
            "target": "Fern",
        },
    )
    assert [buyer for buyer, _ in loaded.deals()] == [
        "Arvo",
        "Arvo",
        "Orva Pumps Ltd",
        "Red Bidco Ltd",
        "Tan Acquisition Corp",
    ]
    assert ("Arvo", []) in loaded.rows(schema.COMPANY, "name", "tickers")


def test_a_unit_or_assets_never_mark_or_join_the_group(load):
    group = {"target_id": "X-77", "target_ticker": "BRIO"}
    loaded = load(
        {"acquirer": "Brio Corp", "acquirer_id": "X-77", "acquirer_ticker": "BRIO", "target": "Cade"},
        {"target": "Brio Corp-Pump Division", **group},
        {"target": "Certain assets of Brio Corp", **group},
        {"target": "Brio Seals", "type": "Acq. Cert. Asts.", **group},
        {"target": "Brio Hoses", "seller": "Brio Corp", **group},
        {"target": "Brio Corp", "seller": "Brio Corp", "type": "Divestiture"},
        {"target": "Brio Valves", "target_ticker": "BRIO", "target_status": "Subsidiary", "type": "Acq. of Assets"},
    )
    assert loaded.deals() == [("Arvo", "Brio Hoses"), ("Arvo", "Brio Valves"), ("Brio Corp", "Cade")]
    assert loaded.companies() == [{"Arvo"}, {"Brio Corp"}, {"Brio Hoses"}, {"Brio Valves"}, {"Cade"}]
    assert "4 unit or assets" in notes(loaded)


def test_each_member_of_a_consortium_is_a_buyer(load):
    loaded = load(
        {"acquirer": "Arvo (NYSE:ARV; TSX:ARV); Orva", "acquirer_country": "US; DE", "target": "Brio", "price": "9"},
        {"acquirer": "Kest, Lund and Moor", "target": "Cade"},
        {"acquirer": "Nolo Capital\nPell Partners", "target": "Dune"},
        {"acquirer": "Quill Pump\nSystems Inc", "target": "Elan"},
    )
    assert (loaded.outcome.loaded, loaded.outcome.rejected) == (4, 0)
    assert loaded.deals("buyer_count", "price") == [
        ("Arvo", "Brio", 2, 9),
        ("Kest, Lund and Moor", "Cade", None, None),
        ("Nolo Capital", "Dune", 2, None),
        ("Orva", "Brio", 2, 9),
        ("Pell Partners", "Dune", 2, None),
        ("Quill Pump Systems Inc", "Elan", None, None),
    ]
    profiles = loaded.rows(schema.COMPANY, "name", "country", "tickers")
    assert ("Arvo", "USA", ["ARV"]) in profiles
    assert ("Orva", "DEU", []) in profiles
    assert "one company: 'Kest, Lund and Moor'" in notes(loaded)


def test_a_comma_separates_buyers_only_as_bloomberg_writes_it():
    assert deal_parties.split_buyers("Arvo Corp,Orva Capital LP") == ["Arvo Corp", "Orva Capital LP"]
    for name in ("Arvo Co.,Ltd.", "Arvo & Co, Boston", "Kest,Lund and Moor"):
        assert deal_parties.split_buyers(name) == [name]


def test_a_name_is_read_without_what_its_cell_adds():
    bare = dict.fromkeys(
        ("Arvo (NasdaqGS:ARV)", "Arvo (NAS: ARV)", "Arvo [US]", "Arvo[12][a]", "Arvo [note 1]†"), "Arvo"
    )
    bare |= {name: name for name in ("[24]7", "Google[x]", "Jupiter (J:COM)", "Arvo (Formerly: ORVA)", "Arvo (UK) Ltd")}
    assert pl.DataFrame({"cell": list(bare)}).select(bare_name(pl.col("cell"))).to_series().to_list() == [
        *bare.values()
    ]


def test_a_deal_describes_its_parties(load):
    loaded = load(
        {"target": "Brio [DE]", "target_website": "brio.de", "target_description": "Pumps", "target_sic": "3561"}
    )
    brio = loaded.table(schema.COMPANY).filter(name="Brio").row(0, named=True)
    assert (brio["country"], brio["website"], brio["description"]) == ("DEU", "brio.de", "Pumps")
    assert brio["categories"]


def test_investors_on_separate_lines_are_several():
    assert Loaded(INPUTS / "investors-on-lines.csv").rows(schema.INVESTED_IN, "start") == [
        ("Cade Ventures",),
        ("Dovra Capital",),
    ]


def test_a_placeholder_is_no_investor(write):
    loaded = Loaded(write("r.csv", "company,date,investors\nBrio,2018,Undisclosed Investors; Cade (NYSE:CAD)\n"))
    assert loaded.companies() == [{"Brio"}, {"Cade"}]
    assert "left out: 'Undisclosed Investors' (1)" in notes(loaded)


def test_other_amounts_never_change_the_currency_of_the_price(write):
    one = deals_text(
        {
            "target": "Brio",
            "price": "€5m",
            "enterprise_value": "€6m",
            "seller": "Orva (LSE:ORV)",
            "description": "Cash",
        },
        {"target": "Cade", "enterprise_value": "£2m", "target_ebitda": "-£1m"},
        {"target": "Dune", "price": "€5m", "target_revenue": "£1m"},
    )
    other = deals_text({"target": "Brio", "date": "2015-01-02", "enterprise_value": "£4m"})
    loaded = Loaded(write("a.csv", one), write("b.csv", other))
    brio, cade, dune = loaded.deals("price", "currency", "enterprise_value", "target_ebitda", "seller", "description")
    assert brio[2:] == (5e6, "EUR", 6e6, None, "Orva", "Cash")
    assert cade[2:6] == (None, "GBP", 2e6, -1e6)
    assert dune[2:4] == (5e6, "EUR")


def test_a_stated_precision_and_a_completion_date_are_used(write):
    deals = deals_text(
        {"target": "Brio", "date": "2019-01-01", "precision": "year"},
        {"target": "Cade", "date": "", "completed": "2018-05-06"},
    )
    loaded = Loaded(write("d.csv", deals), write("r.csv", "company,date,precision,amount\nArvo,2016-02-01,month,5\n"))
    assert [deal[2:] for deal in loaded.deals("date", "precision")] == [
        (date(2019, 12, 31), "year"),
        (date(2018, 5, 6), "day"),
    ]
    assert loaded.rows(schema.ROUND, "date", "precision") == [(date(2016, 2, 29), "month")]


def test_a_file_that_loses_a_column_keeps_its_values_and_still_updates_the_others(write):
    loaded = Loaded(write("d.csv", deals_text({"target": "Brio", "price": "5", "seller": "Orva"})))
    tables = reloaded(loaded, write("d.csv", deals_text({"target": "Brio", "price": "7", "date": "2015-04-05"})))
    assert tables[schema.ACQUIRED].select("price", "seller", "date").rows() == [(7, "Orva", date(2015, 4, 5))]


@pytest.mark.parametrize(
    ("header", "row", "column", "element"),
    [
        ("name,country", "Arvo,US", "employees", schema.COMPANY),
        ("company,fiscal_year,revenue", "Arvo,2015,9", "ebitda", schema.FINANCIALS),
    ],
)
def test_profiles_and_accounts_keep_a_column_that_their_file_loses(write, header, row, column, element):
    loaded = Loaded(write("t.csv", f"{header},{column}\n{row},5\n"))
    assert reloaded(loaded, write("t.csv", f"{header}\n{row}\n"))[element][column].to_list() == [5]


@pytest.mark.parametrize(
    ("column", "first"),
    [
        (["Feb-03", "30-Jul-87"], (date(2003, 2, 28), "month")),
        (["Feb-03", "Jul-87"], (date(2003, 2, 28), "month")),
        (["03-Feb", "87-Jul"], (date(2003, 2, 28), "month")),
        (["Feb '03"], (date(2003, 2, 28), "month")),
        (["Feb-03", "Oct-03"], (None, None)),
        (["Feb 03", "30 Jul 1987"], (None, None)),
        (["1988 Mar"], (date(1988, 3, 31), "month")),
        (["March 2, 1988[12]"], (date(1988, 3, 2), "day")),
        (["000000001988-03-02-0000March 2, 1988"], (date(1988, 3, 2), "day")),
        (["1988[note 2]"], (date(1988, 12, 31), "year")),
        (["Early 2005"], (date(2005, 12, 31), "year")),
        (["2Q 2005"], (date(2005, 6, 30), "quarter")),
    ],
)
def test_the_column_settles_a_date_that_is_ambiguous(column, first):
    assert dates.parse(pl.Series(column), None).row(0) == first


def test_a_month_with_a_bare_number_is_refused_with_the_cause(load):
    loaded = load({"target": "Brio", "date": "Feb-03"})
    assert "a day or a year" in str(loaded.outcome)


def test_a_cycle_of_parents_gets_a_note_but_owners_in_turn_do_not(write):
    header = "company,parent,since,until\n"
    one = write("a.csv", header + "Arvo,Brio,,\nBrio,Cade,2001,\nDune,Elan,2001,2005\nFern,Arvo,,\n")
    other = write("b.csv", header + "Cade,Arvo,2010,\nElan,Dune,2005,\n")
    loaded = Loaded(one, other)
    (note,) = cycle_notes(build_fact_tables(loaded.ledger))
    assert "Arvo, Brio, Cade form a cycle" in note
    assert "in/a.csv:2, in/a.csv:3, in/b.csv:2" in note


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("lseg.xlsx", [("Lumo Corp", "Kora Inc", None)]),
        ("sdc-platinum.xlsx", []),
        ("sdc-partial-interest.csv", [("Ulmer Corp", "Tavi Inc", None)]),
        ("capital-iq.csv", [("Arvo Corporation", "Brio Systems, Inc.", None)]),
        ("pitchbook.xlsx", [("Microsoft", "Ivo Labs", None)]),
        (
            "factset-status.csv",
            [
                ("Ivora Pharma Co.", "Halden Bio, Inc.", None),
                ("Mirrel Capital LP", "Lumo Software LLC", 2),
                ("Norda Partners LLC", "Lumo Software LLC", 2),
            ],
        ),
    ],
)
def test_only_changes_of_control_count_in_the_vendors_files(file, expected):
    loaded = Loaded(INPUTS / file)
    assert loaded.outcome.loaded
    assert loaded.deals("buyer_count") == expected


def test_a_table_from_wikipedia_has_months_and_days():
    days = [day for *_, day in Loaded(INPUTS / "wiki-dates.csv").deals("date")]
    assert days == [date(2003, 2, 28), date(1987, 7, 30), date(2003, 10, 31)]
