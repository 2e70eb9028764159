"""Files as people save them load like clean ones; unreadable ones get a message and change nothing."""

import gzip
import io
import json
import lzma
import zipfile
from datetime import date, datetime
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, Loaded

from dealgraph.graph import schema
from dealgraph.ingest import limits

HEADER = ["acquirer", "target", "date", "price"]
ROWS = [["Nestlé", "Arvo, Inc.", "2014-10-14", "1131.5"], ["Brio", "NA", "2015-01-05", ""]]
CLEAN = 'acquirer,target,date,price\nNestlé,"Arvo, Inc.",2014-10-14,1131.5\nBrio,NA,2015-01-05,\n'
EXPECTED = [("Brio", "NA", date(2015, 1, 5), None), ("Nestlé", "Arvo, Inc.", date(2014, 10, 14), 1131.5)]


def saved_bytes(save):
    """Return the bytes that `save` writes to a file object."""
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def zipped(members):
    """Return a zip of these contents, by name."""

    def save(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return saved_bytes(save)


def workbook():
    """Return a workbook with a sheet of notes, and the deals below a title on its second sheet."""
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    sheet = book.create_sheet("Deals")
    for row in (["Deals"], [], HEADER, ["Nestlé", "Arvo, Inc.", datetime(2014, 10, 14), 1131.5], ROWS[1]):
        sheet.append(row)
    return saved_bytes(book.save)


VARIANTS = {
    "gz": gzip.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"deals.csv.gz": gzip.compress(CLEAN.encode()), "README.txt": "Hello", "__MACOSX/._x": "\0"}),
    "xlsx": workbook(),
    "parquet": saved_bytes(
        pl.DataFrame(ROWS, HEADER, orient="row").with_columns(pl.col("date").str.to_date()).write_parquet
    ),
    "jsonl": "\n\n".join(json.dumps({k: v for k, v in zip(HEADER, r, strict=True) if v}) for r in ROWS[::-1]).encode(),
    "bom-crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "latin1-cr-blanks": (CLEAN + ",,,\n" * 1534).replace("\n", "\r").encode("latin-1"),
    "utf16-tabs": "\n".join(map("\t".join, [HEADER, *ROWS])).encode("utf-16"),
    "title": f"My deals, 2015\n\n{CLEAN}".encode(),
    "repeated-header": (CLEAN + CLEAN).encode(),
    "european": "sep=;\nDate;BUYER;Target Name;Price (whole units)\n"
    "14.10.2014;Nestlé;Arvo, Inc.;1.131,5\n05.01.2015;Brio;NA;-\n".encode(),
    "padded": "acquirer , target, date, price,\n"
    'Nestlé , "Arvo, Inc.", 10/14/14, "1,131.50",\nBrio, NA, 1/5/15\n'.encode(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_loads_like_the_clean_file(write, variant):
    assert Loaded(write("deals.dat", VARIANTS[variant])).deals("date", "price") == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["Société Générale", "Müller Ærø", "O’Neil – €uro", "Ñ", "A’"])
def test_accents_survive_in_the_smallest_file(write, name, encoding):
    assert Loaded(write("c.csv", f"name\n{name}\n".encode(encoding))).companies() == [{name}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be"])
def test_a_byte_order_mark_names_the_encoding(write, encoding):
    assert Loaded(write("c.csv", "\ufeffname\nMüller Ærø\n".encode(encoding))).companies() == [{"Müller Ærø"}]


def test_a_byte_that_windows_1252_lacks_is_read_as_latin_1(write):
    assert Loaded(write("c.csv", b"name,status\nNestl\xe9,\x81\n")).companies() == [{"Nestlé"}]


def test_valid_utf8_is_never_read_as_anything_else(write):
    assert Loaded(write("f.csv", "company,fiscal_year,profit\nA,2001,−12.4\n")).rows(schema.FINANCIALS, "profit") == [
        (-12.4,)
    ]


def test_another_encoding_can_be_named(write):
    assert Loaded(write("c.csv", "name\nГазпром\n".encode("cp1251")), encoding="cp1251").companies() == [{"Газпром"}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"acquirer,target,date\n", "no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "binary"),
        (gzip.compress(CLEAN.encode())[:-12], "cut off"),
        (zipped({"a.csv": CLEAN})[:-30], "damaged"),
        (b"PAR1 and no more", "Parquet"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "xlsx"),
        (b'{"name": "Arvo"}\n{"name": \n', "line 2"),
        (b'{"a":' * 100_000, "JSON"),
        (b"<?xml version='1.0'?><other/>", "XML"),
        (b"acquirer,target,target,date\nA,B,C,2015\n", "two columns"),
        (b"acquirer,target,date\nA,B,05/01/2015\n", "--date-order"),
        (b"acquirer;target;date;price\nA;B;2015;1.131\n", "--decimal"),
        (b"acquirer,target,date\nA,B,soon\n", "row 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_gets_a_message_that_names_the_cause(write, content, cause):
    assert cause in Loaded(write("file.csv", content)).error


def test_a_missing_file_is_reported():
    assert "no such file" in Loaded(Path("absent.csv")).error


def test_date_order_and_decimal_options_settle_an_ambiguous_file(write):
    path = write("d.csv", "acquirer;target;date;price\nA;B;05/01/2015;1.131\n")
    assert Loaded(path, date_order="mdy", decimal="comma").deals("date", "price") == [
        ("A", "B", date(2015, 5, 1), 1131)
    ]


def test_an_unknown_layout_lists_its_columns_and_the_options_that_load_it(write):
    path = write("d.csv", "Winning Bidder,Target,When\nArvo,Brio,2015\n")
    message = Loaded(path).error
    assert "'Winning Bidder', 'Target', 'When'" in message
    assert '--kind deals --column "acquirer=Winning Bidder" --column "date=HEADER"' in message
    assert Loaded(path, columns={"acquirer": "winning bidder", "date": "When"}).deals() == [("Arvo", "Brio")]


def test_a_near_miss_is_not_taken_for_a_list_of_companies(write):
    assert "--kind financials" in Loaded(write("f.csv", "company,season,revenue,profit\nArvo,2015,1,1\n")).error


def test_bad_rows_are_listed_with_file_row_and_reason_and_the_rest_loads(write):
    rows = ["A,B,1201-11-03", "", "A,C,3201-10-21", "A,D,", "Arvo Inc,ARVO,2015", "=A,Arvo, Inc,2015", "A,E,2015"]
    loaded = Loaded(write("d.csv", "\n".join(["acquirer,target,date", *rows])))
    assert (loaded.outcome.read, loaded.outcome.loaded, loaded.outcome.rejected) == (6, 1, 5)
    rejects = pl.read_csv(loaded.outcome.rejects_file)
    assert set(rejects["file"]) == {"in/d.csv"}
    assert rejects["row"].to_list() == [2, 4, 5, 6, 7]
    for reason, word in zip(rejects["reason"], ["1201", "3201", "no date", "itself", "4 cells"], strict=True):
        assert word in reason
    assert loaded.companies() == [{"A"}, {"E"}]


def test_an_open_quote_that_never_closes_costs_only_its_row(write):
    loaded = Loaded(write("d.csv", 'acquirer,target,date\nA,B,2015\nA,"C,2015\n' + "A,D,2015\n" * 147))
    assert "row 3: a quote is left open" in loaded.outcome.first_rejects[0]
    assert loaded.deals() == [("A", "B"), ("A", "D")]


def test_an_unreadable_price_costs_only_the_price(write):
    loaded = Loaded(write("d.csv", "acquirer,target,date,price\nA,B,2015,lots\n"))
    assert loaded.deals("price") == [("A", "B", None)]
    assert "'lots'" in loaded.outcome.notes[0]


def test_profits_follow_the_files_decimal_mark_and_the_headers_unit(write):
    english = write("a.csv", 'company,fiscal_year,profit_musd\nA,2001,N.A.\nA,2002,"(1,131)"\n')
    german = write("b.csv", "company;fiscal_year;Profit (EUR th)\nA;2003;1.131,5\nA;2004;(1,131)\n")
    assert Loaded(english, german).rows(schema.FINANCIALS, "fiscal_year", "profit", "currency") == [
        (2001, None, "USD"),
        (2002, -1131e6, "USD"),
        (2003, 1131.5e3, "EUR"),
        (2004, -1131.0, "EUR"),
    ]


def test_input_past_a_limit_is_refused(write):
    assert "limit" in Loaded(write("long.csv", b"name\n" + b"x" * (limits.ROW_CHARACTERS + 1))).error
    assert "limit" in Loaded(write("wide.csv", b"name" + b",x" * limits.COLUMNS)).error
    bomb = gzip.compress(b"\n" * 2**24) * 10
    assert "times its size" in Loaded(write("bomb.csv.gz", bomb)).error
    story = Loaded(write("news.csv", f"date,body\n2015,short\n2015,{'x' * (limits.ARTICLE_CHARACTERS + 1)}"))
    assert story.outcome.loaded == 1
    assert "limit" in story.outcome.first_rejects[0]


@given(
    st.text('ab1,;\t"\n\r-/. é\0', max_size=60),
    st.sampled_from(sorted((ROOT / "docs/templates").glob("*.csv"))),
)
def test_no_text_below_a_header_crashes(tmp_path_factory, text, template):
    path = tmp_path_factory.mktemp("fuzz") / "table.csv"
    path.write_bytes(template.read_bytes() + text.encode())
    loaded = Loaded(path)
    assert loaded.outcome.status == "failed" or loaded.table(schema.SOURCE).height == 1


def test_a_workbooks_numbers_do_not_depend_on_the_decimal_mark_of_its_text(write):
    book = openpyxl.Workbook()
    for row in (["acquirer", "target", "year", "price ($m)"], ["A", "B", 2015, 1.125], ["A", "C", 2015, "2,5"]):
        book.active.append(row)
    assert Loaded(write("d.xlsx", saved_bytes(book.save))).deals("price") == [("A", "B", 1.125e6), ("A", "C", 2.5e6)]


def test_a_table_of_deals_is_never_taken_for_another_kind(write):
    path = write("d.csv", "Company,Acquired by,Date,Amount\nBrio,Arvo,2015,5m\n")
    assert Loaded(path).deals("price") == [("Arvo", "Brio", 5e6)]
    assert "--kind deals" in Loaded(write("d.csv", "Company,Target,Date,Amount\nArvo,Brio,2015,5\n")).error


def test_deal_value_beats_price_and_units_come_from_cell_or_header(write):
    rows = "A,B,2015,42.5,1200,100\nA,C,2015,1,€50m,100\nA,D,2015,1,CAD $5m,100\n"
    loaded = Loaded(write("d.csv", f"acquirer,target,date,Price,Deal Value ($m),Stake (%)\n{rows}"))
    assert loaded.rows(schema.ACQUIRED, "price", "currency") == [(1.2e9, "USD"), (5e6, "CAD"), (5e7, "EUR")]
    assert not Loaded(write("d.csv", "acquirer,target,date,Stake (%)\nA,B,2015,0.8\n")).deals()


def test_fiscal_years_are_named_for_their_end(write):
    loaded = Loaded(write("f.csv", "company,fiscal_year,profit\nA,2011/12,1\nA,2012-2013,1\nA,FY19,1\n"))
    assert loaded.rows(schema.FINANCIALS, "fiscal_year") == [(2012,), (2013,), (2019,)]


def test_python_lists_html_entities_and_rounded_ids_are_handled(write):
    rows = """1,"['Arvo', 'Brio']",2015,A61B,N/A\n2,Smith &amp; Orva,2015,N/A,N/A\n2.01501E+10,Arvo,2015,A61B,\n"""
    loaded = Loaded(write("p.csv", f"id,assignees,date,codes,application\n{rows}"))
    assert loaded.rows(schema.FILED, "start", "end") == [("Arvo", "1"), ("Brio", "1"), ("Smith & Orva", "2")]
    assert loaded.rows(schema.TECHNOLOGY, "code") == [("A61B",)]
    assert "scientific" in loaded.outcome.first_rejects[0]
