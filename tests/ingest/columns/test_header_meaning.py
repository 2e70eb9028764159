"""A header is read by its meaning, its values confirm it, and whatever is not read is named."""

import random
import re
import subprocess

import pytest
from support import ROOT, Loaded

from dealgraph.errors import InputError, UnknownLayoutError
from dealgraph.graph import schema
from dealgraph.ingest import reader
from dealgraph.ingest.columns import advice, header_meaning
from dealgraph.ingest.columns.table_kinds import FIELDS
from dealgraph.ingest.files import input_files
from dealgraph.ingest.files.delimited import RowSpan
from dealgraph.ingest.files.raw_tables import RawTable
from dealgraph.ingest.formats import registry
from dealgraph.ingest.read_options import ReadOptions

INPUTS = ROOT / "tests/fixtures/inputs"


def match_rows(rows, **options):
    """Return the header match of a table that is given as lists of cells."""
    table = RawTable(lambda: ((number, list(cells), RowSpan.ONE_LINE) for number, cells in enumerate(rows, 1)))
    return registry.match_header([table], ReadOptions(**options))


def match(*lines, **options):
    """Return the header match of a table whose cells are separated by bars."""
    return match_rows([line.split("|") for line in lines], **options)


def refusal(*lines, **options):
    with pytest.raises(InputError) as error:
        match(*lines, **options)
    return str(error.value)


def parse(path, **options):
    """Return the one table of a file, parsed but not recorded."""
    [(_, parser)] = reader.table_parsers(input_files.from_path(path, path.name), ReadOptions(**options))
    return parser()


def deal_rows(path, *columns, **options):
    return [tuple(map(str, row)) for row in parse(path, **options).rows["deals"].select(columns).iter_rows()]


def test_patterns_use_only_meanings_that_some_word_has():
    known = set().union(*header_meaning._MEANINGS.values()) | {"ordinal", "edition"}
    patterns = [pattern for fields in FIELDS.values() for patterns in fields.values() for pattern in patterns]
    assert set().union(*(pattern.allowed for pattern in patterns)) <= known


@pytest.mark.parametrize(
    ("header", "value", "field"),
    [
        ("Acquiror6digitCUSIP", "0A1111", "acquirer_id"),
        ("CUSIP of the target", "0A1111", "target_id"),
        ("Primary Sector [Buyers/Investors]", "Software", "acquirer_categories"),
        ("Target GECS Industry", "Software", "target_categories"),
        ("Target Business Description", "Makes arms", "target_description"),
        ("Target Primary SIC Code", "7372", "target_sic"),
        ("Target primary NAICS 2017 code", "511210", "target_naics"),
        ("Acquiror Ultimate\nParent", "Orva", "acquirer_parent"),
        ("Group acquiror name", "Orva", "acquirer_parent"),
        ("Target Public Status", "Sub.", "target_status"),
        ("Vendor name", "Cade", "seller"),
        ("DATEWITHDRAWN", "2020-02-01", "withdrawn"),
        ("Lapsed Date", "2020-02-01", "withdrawn"),
        ("dealvalueusdmillions", "12", "price"),
        ("Acquired for (USD)[1]", "$12", "price"),
        ("Implied Enterprise Value ($USDmm, Historical rate)", "12", "enterprise_value"),
        ("Target Net Sales Last 12 Months (USD, Millions)", "12", "target_revenue"),
        (" % of\nShares\n Acq.", "12", "stake_percent"),
        ("Percent of Shares Held at Announcement", "12", "stake_before"),
        ("% Sought", "12", "sought"),
        ("Acquisition Techniques", "Tender Offer", "type"),
        ("Deal Attributes", "Asset sale", "type"),
        ("Transaction Secondary Features", "Cross-Border", "type"),
        ("TR.MnADealValue", "12", "price"),
        ("Deal Synopsis", "Arvo bought Brio", "description"),
    ],
)
def test_a_header_gives_its_field_in_any_wording(header, value, field):
    found = match(f"Acquirer|Target|Date|{header}", f"Arvo|Brio|2020-01-05|{value}")
    assert [column.index for column in found.columns[field]] == [3]


def test_competing_columns_are_ranked():
    header = (
        "Year|Completed|Date Announced|Target Short Name|Name of Target|Buyer|Price|Rank Value|Deal Value|Form|Type"
    )
    read = match(header, "2020|2020-03-01|2020-01-05|Brio|Brio Inc|Arvo|12|900|800|Merger|LBO").describe()
    assert read["date"] == "Date Announced or Completed or Year"
    assert (read["target"], read["price"], read["enterprise_value"]) == ("Name of Target", "Deal Value", "Rank Value")
    assert read["type"] == "Type and Form"


def test_values_settle_what_a_header_leaves_open():
    assert match("Buyer|Target|Acquired", "Arvo|Brio|2020-01-05").describe()["date"] == "Acquired"
    assert match("Buyer|Acquired|Date", "Arvo|Brio|2020-01-05").describe()["target"] == "Acquired"
    assert "values like '1200'" in refusal("Buyer|Acquired|Date", "Arvo|1200|2020-01-05")


@pytest.mark.parametrize(
    ("header", "value", "note"),
    [
        ("Headline Deal Value", "12", None),
        ("Agreed Deal Value", "12", '--column "price=Agreed Deal Value"'),
        ("Consideration", "Cash", "values like 'Cash'"),
        ("Bidder", "Cade", "'Bidder' may be the acquirer, which is read from 'Buyer'"),
    ],
)
def test_a_column_in_doubt_is_named_and_not_read(header, value, note):
    found = match(f"Buyer|Target|Date|{header}", f"Arvo|Brio|2020-01-05|{value}")
    notes = advice.unread_column_notes(found)
    assert header in notes[0]
    assert note in notes[1] if note else len(notes) == 1


def test_a_detail_with_no_role_is_the_targets_only_if_it_follows_the_target():
    assert "target_country" in match("Buyer|Target|Country|Date", "Arvo|Brio|Sweden|2020").columns
    assert "Country" in match("Target|Buyer|Country|Date", "Brio|Arvo|Sweden|2020").unread


def test_a_header_of_two_rows_is_read_as_one():
    found = match("Target||Buyer||Date|Deal", "Name|Country|Name|Country|Announced|Value", "Brio|SE|Arvo|FI|2020|9")
    assert (found.last_header_row, found.unread) == (2, {})
    assert [found.columns[field][0].index for field in ("target_country", "acquirer_country", "price")] == [1, 3, 5]


def test_a_column_with_no_header_is_named_by_its_position():
    [note] = advice.unread_column_notes(match("|Buyer|Target|Date||", "1.|Arvo|Brio|2020|Cash|"))
    assert note.endswith("are not read: 5.")


def test_a_parent_is_the_buyer_only_beside_what_was_acquired():
    found = match("Company|ParentCompany|AcquisitionYear", "Brio|Arvo|2020")
    assert (found.describe()["acquirer"], found.describe()["target"]) == ("ParentCompany", "Company")
    assert "surely the acquirer" in refusal("Target|Parent Company|Date", "Brio|Arvo|2020")


def test_a_vendors_prefix_goes_only_on_its_own_ids():
    others = "Target PermID|Acquiror Ultimate Parent|Acquiror Immediate Parent CUSIP"
    found = match(f"Acquiror Name|Target Name|Date Announced|{others}", "Arvo|Brio|2020-01-05|4295|Orva|0A1111")
    assert list(found.unread) == ["Target PermID", "Acquiror Immediate Parent CUSIP"]


@pytest.mark.parametrize(
    "lines",
    [
        ("name|first_name|last_name|country", "Jo Lee|Jo|Lee|USA"),
        ("Name|Company|Industry|Country", "Jo Lee|Arvo|Software|USA"),
        ("name|type|country|website", "Jo Lee|person|USA|jo.example"),
        ("Title|Company|Location|Date Posted|Description|URL", "Cook|Arvo|Berlin|2020-01-05|Cooks|a.example"),
        ("name|date|location|url", "Expo|2020-01-05|Berlin|a.example"),
        ("id|name|description|category|price", "1|Chair|It is blue|Furniture|12"),
        ("name|country|population", "Berlin|Germany|3600000"),
        ("Date|Open|Close|Volume|Name", "2020-01-05|1|2|3|ARV"),
    ],
    ids=["people", "contacts", "typed people", "jobs", "events", "products", "cities", "share prices"],
)
def test_a_table_of_no_known_kind_is_skipped_without_advice_on_columns(lines):
    with pytest.raises(UnknownLayoutError) as error:
        match(*lines)
    assert "--column" not in str(error.value)


@pytest.mark.parametrize(
    ("lines", "kind", "fields"),
    [
        (("Symbol|Security|GICS Sector|Date added|Founded", "ARV|Arvo|Energy|2001-01-05|1902"), "companies", 4),
        (("Rank|Name|Industry|Revenue ($m)|Headquarters", "1|Arvo|Retail|611|Austin, Texas"), "companies", 3),
        (("Date|Startup Name|Investors Name|Amount in USD", "2020-01-05|Brio|Fern|200000"), "funding", 4),
        (("Name|Ticker|FY|Net Sales|Gross Profit|Net Income", "Arvo|ARV|2019|9|5|1"), "financials", 5),
        (("Patent No.|Current Assignee|Issue Date|IPC Class|Priority Date", "7|Arvo|2020|A61B|2018"), "patents", 4),
        (("webTitle|webPublicationDate|fields.bodyText|webUrl", "A deal|2020-01-05|Text|a.example"), "news", 4),
    ],
)
def test_other_kinds_are_read_in_others_words(lines, kind, fields):
    found = match(*lines)
    assert (found.layout.kind, len(found.columns)) == (kind, fields)


def test_the_types_of_deal_tell_rounds_from_purchases():
    header = "Portfolio Company|Deal Date|Deal Type|Deal Size (USD mn)"
    assert match(header, "Brio|2020-01-05|Series A|5").layout.kind == "funding"
    assert "--kind deals" in refusal(f"{header}|Investors", "Brio|2020-01-05|Buyout|5|Fern")


def test_a_native_currency_is_not_given_to_a_converted_amount():
    header, row = "Buyer|Target|Date|Native Currency of Deal|Deal Size", "Arvo|Brio|2020|SEK|5"
    assert "currency" not in match(header, row).columns
    assert "currency" in match(f"{header} (Native currency)", row).columns


def test_a_story_is_dated_by_its_publication_and_never_by_its_download():
    for name, header in (("news-please.json", "date_publish"), ("newsapi.json", "publishedAt")):
        parsed = parse(INPUTS / name)
        assert (parsed.headers_by_field["date"], parsed.rows["articles"].height) == (header, 3)
    assert "date=date_download" not in refusal("title|date_download|maintext", "A deal|2020-01-05|Text")


def test_a_list_of_one_buyers_deals_says_how_to_name_the_buyer(write):
    path = write(
        "list.csv", "No.,Date,Company,Business,Country,Value (USD),Refs.\n1,2001-02-12,Brio,Maps,USA,9000000,[1]\n"
    )
    with pytest.raises(UnknownLayoutError, match="--acquirer"):
        parse(path)
    assert "--acquirer" in refusal("Date|Company|Business|Country", "2001-02-12|Brio|Maps|USA")
    assert Loaded(path, acquirer="Arvo").deals("price") == [("Arvo", "Brio", 9e6)]
    assert "Leave out --acquirer" in refusal("Buyer|Target|Date", "Cade|Brio|2020", acquirer="Arvo")


@pytest.mark.parametrize(
    ("name", "layout", "prices"),
    [
        ("sdc-squashed-headers.csv", "SDC", [26_638_847_000, None, 19.5e6]),
        ("lseg.xlsx", "SDC", [500e6]),
        ("zephyr-repeated-headers.xlsx", "Zephyr", [500e3]),
        ("capital-iq.csv", "Capital IQ", [16.5e9]),
        ("pitchbook.xlsx", "PitchBook", [120.5e6]),
        ("factset-status.csv", "plain", [286.7e6]),
        ("kaggle-year-month.csv", "plain", [None, 404e6, 3.2e9]),
        ("unit-in-title.csv", "plain", [200e6]),
        ("unit-row.csv", "plain", [200e6, 500e6]),
    ],
)
def test_a_vendors_deals_load_with_their_prices(name, layout, prices):
    parsed = parse(INPUTS / name)
    assert (parsed.layout.name, parsed.rows["deals"]["price"].to_list()[: len(prices)]) == (layout, prices)


def test_a_year_and_a_month_make_one_date():
    assert deal_rows(INPUTS / "kaggle-year-month.csv", "date", "precision") == [
        ("1988-03-31", "month"),
        ("1997-02-28", "month"),
        ("2014-12-31", "year"),
    ]


def test_compustat_is_in_millions_and_has_one_row_a_year(write):
    text = (INPUTS / "compustat.csv").read_text() + "1001,2019-12-31,2019,FS,C,D,STD,ARV,ARVO INC,USD,1,2,2,A\n"
    parsed = parse(write("funda.csv", text))
    assert parsed.rows["financials"]["revenue"].to_list() == [260_174_000, 274_515_000, 143_015_000]
    assert "not read: consol, popsrc, costat" in " ".join(parsed.notes)


def test_espacenet_loads_with_lists_on_lines(write):
    assert ("ESPA LLC", "WO2015000001") in Loaded(INPUTS / "espacenet.csv").rows(schema.FILED, "start", "end")
    header = "No;Title;Inventors;Applicants;Publication number;Earliest priority;CPC;Publication date\n"
    row = '1;Box;;"ESPA LLC [US]\nESPB AG [DE]";"EP1A1\nEP1B1";2014;"B65D5/30 (EP,US)";"2015-03-04\n2016-01-05"\n'
    patents = parse(write("e.csv", header + row)).rows["patents"]
    assert [(len(p["assignees"]), p["codes"], str(p["date"])) for p in patents.to_dicts()] == [
        (2, ["B65D5/30"], "2015-03-04")
    ]


def test_bloombergs_last_date_ends_a_terminated_bid(write):
    header = "Announce Date,Completion/Termination Date,Target Name,Acquirer Name,Deal Status,Acquirer Ticker\n"
    path = write("b.csv", header + "2020-01-05,2020-03-01,Brio,Arvo,Terminated,ARV US\n")
    assert deal_rows(path, "date", "outcome") == [("2020-01-05", "announced"), ("2020-03-01", "withdrawn")]
    assert ["ARV"] in parse(path).rows["parties"]["tickers"].to_list()


def test_pitchbooks_rounds_are_rounds(write):
    rows = 'Companies,Deal Date,Deal Type,Deal Size,Investors\nBrio,2020,Seed,2.5,"Fern (Jo Lee), Gale, Inc."\n'
    funding = parse(write("p.csv", rows)).rows["funding"]
    assert funding.select("amount", "investors").rows() == [(2.5e6, ["name:Fern", "name:Gale, Inc."])]


@pytest.mark.parametrize(
    ("title", "header", "option", "expected"),
    [
        ("All figures in thousands of euros", "Price", None, (1e3, "EUR")),
        ("(in millions)", "Price (CHF)", None, (1e6, "CHF")),
        ("Values in USD m", "Price (EUR)", None, (1, "EUR")),
        ("Values in USD m", "Price (bn)", None, (1e9, "USD")),
        ("Top M&A deals over $100m", "Price", None, (1, None)),
        ("Purchases by Dollar Tree", "Price", None, (1, None)),
        ("Deals", "Price", "USD m", (1e6, "USD")),
        ("Deals", "Price (EUR th)", "USD m", (1e3, "EUR")),
    ],
)
def test_a_unit_completes_only_what_the_header_leaves_out(title, header, option, expected):
    found = match(title, f"Buyer|Target|Date|{header}", "Arvo|Brio|2020|200", unit=option)
    assert found.columns["price"][0].unit == expected


def test_a_row_of_units_is_told_from_a_row_of_data():
    found = match("Buyer|Target|Date|Outlay|Remark", "||dd/mm/yyyy|EUR m|text", columns={"price": "Outlay"})
    assert (found.last_header_row, found.columns["price"][0].unit) == (2, (1e6, "EUR"))
    assert match("name|ticker", "MM|ALL").last_header_row == 1


def test_implausibly_small_prices_name_the_option(write):
    path = write("d.csv", "acquirer,target,date,price\nArvo,Brio,2020,200\n")
    assert any("--unit" in note for note in parse(path).notes)
    assert deal_rows(path, "price", "currency", unit="EUR m") == [("200000000.0", "EUR")]
    with pytest.raises(InputError, match="--unit takes"):
        ReadOptions(unit="lots")


def test_checksums_hash_the_same_options_as_before_unless_a_new_one_is_given():
    assert list(ReadOptions().checksum_fields()) == ["kind", "columns", "date_order", "decimal", "encoding"]
    assert ReadOptions(unit="m").checksum_fields()["unit"] == "m"


def test_choosing_a_column_that_a_vendor_needs_gives_a_message(write):
    path = write("w.csv", "acquirer,acquirerLabel,target,targetLabel,date\nx/Q1,Arvo,x/Q2,Brio,2020-01-05\n")
    with pytest.raises(InputError, match="for the date"):
        parse(path, columns={"withdrawn": "date"})
    assert parse(path, columns={"description": "acquirer"}).rows["deals"].height == 1


WORDINGS = {
    "acquirer": "Acquiror Full Name|Buyer|Name of Acquirer|Buyers/Investors|Bidder Company|Purchaser|Acquiring Firm",
    "target": "Target Full Name|Name of Target|Acquiree|Acquired Company|Target/Issuer|Target Company Name",
    "date": "Date Announced|Announcement Date|M&A Announced Date|Deal Date|Date of Acquisition|Ann. Date",
    "price": "Deal Value|Value of Transaction|Total Transaction Value|Purchase Price|Deal Size|Announced Total Value",
    "status": "Status|Deal Status|Transaction Status|Status of the Deal",
    "stake_percent": "% Owned After Transaction|Final Stake (%)|Percentage of Shares Acquired|Stake Pct",
}
UNITS = ["(USD, Millions)", "($mil)", "USD(m)", "($USDmm, Historical rate)", "in millions of USD", "mil USD"]
VALUES = {
    "acquirer": ["Arvo", "Dune"],
    "target": ["Brio", "Elan"],
    "date": ["2019-10-25", "2020-06-17"],
    "price": ["120.5", "7"],
    "status": ["Completed", "Withdrawn"],
    "stake_percent": ["100", "60"],
}
DISTRACTORS = {
    "Target Financial Advisor": "Fern Bank",
    "Acquiror Legal Counsel": "Gale LLP",
    "Target Parent Advisor": "Halo Bank",
    "Price per Share": "31.5",
    "Target Share Price": "28",
    "Offer Price Premium": "25",
    "Premium": "25",
    "Acquiror Revenue": "9000",
    "Acquiror Market Value": "9000",
    "Deal Value/EBITDA": "11",
    "Termination Fee": "3",
    "Date Updated": "2024-01-01",
    "Expected Completion Date": "2024-01-01",
    "Target Founded Date": "1990-01-01",
    "Regulatory Status": "Pending",
    "Payment Type": "Cash",
    "% Cash": "40",
    "Number of Bidders": "2",
}
STYLES = [
    lambda text: text,
    str.upper,
    lambda text: text.replace(" ", "\n"),
    lambda text: re.sub(r"[^\w$%&]+", "_", text.lower()).strip("_"),
    lambda text: re.sub(r"[^\w$%&]+", ".", text),
    lambda text: "".join(word[0].upper() + word[1:] for word in re.findall(r"[\w$%&]+", text)),
    lambda text: re.sub(r"[^\w$%&]+", "", text.lower()),
]


def rewritten_table(seed):
    """Return a table's rows with its headers in one random style, and the position of each true field."""
    rng = random.Random(seed)
    headers = {field: rng.choice(wordings.split("|")) for field, wordings in WORDINGS.items()}
    headers["price"] += f" {rng.choice(UNITS)}"
    if rng.random() < 0.25:
        field = rng.choice(list(headers))
        headers[field] = f"Zorb {headers[field]}"
    columns = [(field, header, VALUES[field]) for field, header in headers.items()]
    columns += [(None, header, [value] * 2) for header, value in rng.sample(sorted(DISTRACTORS.items()), 6)]
    rng.shuffle(columns)
    style = rng.choice(STYLES)
    rows = list(zip(*([style(header), *values] for _, header, values in columns), strict=True))
    return rows, {field: index for index, (field, _, _) in enumerate(columns) if field}


def test_rewritten_headers_give_the_same_columns_or_a_message_that_names_the_doubt():
    whole = 0
    for seed in range(200):
        rows, truth = rewritten_table(seed)
        headers = {field: " ".join(rows[0][index].split()) for field, index in truth.items()}
        try:
            found = match_rows(rows)
        except UnknownLayoutError as error:
            found, message = None, str(error)
        if found is None:
            assert any(f"surely the {field}" in message for field in ("acquirer", "target", "date")), (seed, message)
            continue
        read = {field: [column.index for column in columns] for field, columns in found.columns.items()}
        assert read.items() <= {field: [index] for field, index in truth.items()}.items(), (seed, rows[0])
        notes = " ".join(advice.unread_column_notes(found))
        assert all(headers[field] in notes for field in truth.keys() - read.keys()), seed
        assert all(column.unit[0] == 1e6 for column in found.columns.get("price", [])), (seed, rows[0])
        whole += read.keys() == truth.keys()
    assert whole >= 140  # A quarter of the tables have a header with an unknown word.


def test_rewritten_headers_give_the_same_facts(write):
    def facts(name, rows):
        path = write(name, "\n".join(",".join(f'"{cell}"' for cell in row) for row in rows))
        return deal_rows(path, "acquirer", "target", "date", "price", "currency", "outcome", "stake")

    header = [field.replace("price", "price_musd") for field in VALUES]
    expected = facts("plain.csv", [header, *zip(*VALUES.values(), strict=True)])
    tables = (rewritten_table(seed)[0] for seed in range(8))
    for rows in (rows for rows in tables if "zorb" not in str(rows[0]).lower()):
        assert facts("rewritten.csv", rows) == expected, rows[0]


@pytest.mark.parametrize("header", ["Value (m)", "Value ($m)", "Buyer's value ($m)", "Value `echo m`", "Value\\"])
def test_a_shell_passes_on_an_advised_option_unchanged(header):
    command = f"printf '%s\\n' {advice.column_option('price', header)}"
    printed = subprocess.run(["sh", "-c", command], capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == ["--column", f"price={header}"]
