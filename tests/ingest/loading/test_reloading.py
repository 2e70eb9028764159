"""These tests load a file again from the same path, with other content."""

import json
import shutil
import tempfile
import zipfile
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cli_for, dump, single, wipe

from dealgraph import DealGraph, DealGraphError
from dealgraph.graph import schema
from dealgraph.ingest.facts.graph_tables import build_fact_tables
from dealgraph.ingest.facts.ledger_rows import read_ledger_rows
from dealgraph.ingest.ledger import row_ranges
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.ingest.loading import source_versions
from dealgraph.ingest.loading.loader import Loader
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.workspace.folder import Workspace

DEALS = "acquirer,target,date,price"
TARGETS = "MATCH (t:Company)<-[:ACQUIRED]-() WITH t ORDER BY t.name RETURN collect(t.name)"


def deal(number, target=None, price=1000):
    return f"Buyer {number % 9},{target or f'Firm {number}'},{date(2012, 1, 3) + timedelta(5 * number)},{price}"


YEARS_OF_DEALS = [deal(number) for number in range(165)]


class Export:
    """An export is one path that is overwritten and loaded again, into a ledger with no database."""

    def __init__(self, folder, header=DEALS):
        self.path = folder / "export.csv"
        self.header = header
        self.workspace = Workspace(folder / "home")

    @property
    def ledger(self):
        return Ledger.open(self.workspace)

    def load(self, rows, header=None, **options):
        self.path.write_text("\n".join([header or self.header, *rows]) + "\n")
        [outcome] = Loader(self.ledger, ReadOptions(), **options).load([self.path])
        assert outcome.kind, outcome.notes
        return outcome

    def fact_rows(self, element, *columns):
        """Return these columns of an element's facts as sorted tuples, with names in place of ids."""
        tables = build_fact_tables(self.ledger)
        names = dict(tables[schema.COMPANY].select("id", "name").iter_rows())
        return sorted((tuple(names.get(v, v) for v in row) for row in tables[element].select(columns).rows()), key=str)

    def targets(self):
        return {target for (target,) in self.fact_rows(schema.ACQUIRED, "end")}


def targets_of(rows):
    return {row.split(",")[1] for row in rows}


@pytest.fixture
def export(tmp_path):
    return Export(tmp_path)


@pytest.mark.parametrize(
    "later",
    [
        [deal(170)],
        [deal(80, "Late News")],  # the same buyer and day as an old deal
        [*YEARS_OF_DEALS[2:], deal(165), deal(166)],
        [*YEARS_OF_DEALS[1:], deal(165), deal(90, "Late News").replace("Buyer 0", "Other")],
        YEARS_OF_DEALS[:70] + YEARS_OF_DEALS[71:],
        [deal(number, f"Other {number}") for number in range(165)],
    ],
    ids=["one new", "one late", "rolling", "rolling and late", "one fewer", "all others"],
)
def test_rows_that_a_new_export_lacks_stay(export, later):
    export.load(YEARS_OF_DEALS)
    outcome = export.load(later)
    assert export.targets() == targets_of(YEARS_OF_DEALS + later)
    assert outcome.status == "extended"
    assert "--replace" in outcome.notes[-1]
    assert len(export.fact_rows(schema.ACQUIRED, "end")) == len(export.targets())


@pytest.mark.parametrize(
    ("at", "right"),
    [
        (70, deal(70, "Firmament")),
        (0, deal(0, "Firmament")),
        (70, "Other,Firmament,2013-01-15,1"),
        (70, deal(70).replace("2012", "2019")),
    ],
)
@pytest.mark.parametrize("newer", [[], [deal(170), deal(171)]])
def test_a_swapped_row_is_a_correction(export, at, right, newer):
    export.load(YEARS_OF_DEALS)
    rows = [*YEARS_OF_DEALS[:at], right, *YEARS_OF_DEALS[at + 1 :], *newer]
    outcome = export.load(rows)
    assert export.fact_rows(schema.ACQUIRED, "end", "date") == sorted(
        ((row.split(",")[1], date.fromisoformat(row.split(",")[2])) for row in rows), key=str
    )
    assert outcome.status == "replaced"
    assert f"removes 1 row loaded before: row {at + 2} of version 1" in " ".join(outcome.notes)


def test_a_matched_row_is_updated_and_each_fact_cites_its_own_version(export, tmp_path):
    export.load(["Arvo,Brio,2015-03-02,5", "Arvo,Cade,2015-04-02,6", "Arvo,Dune,2015-05-02,7"])
    outcome = export.load(["ARVO Inc,Dune Ltd,2015-05-20,70", "Arvo,Cade,2015-04-02,60"])
    assert "updates 2 rows of version 1" in " ".join(outcome.notes)
    name = f"{tmp_path.name}/export.csv"
    deals = build_fact_tables(export.ledger)[schema.ACQUIRED].sort("date").select("price", "origins").rows()
    assert deals == [(5, [f"{name} (version 1):2"]), (60, [f"{name}:3"]), (70, [f"{name}:2"])]
    [source] = export.ledger.sources
    assert (source.first, source.last) == ("2015-03-02", "2015-05-20")


@pytest.mark.parametrize(
    ("header", "first", "second", "element", "column", "values"),
    [
        ("name,country", ["Arvo,US", "Brio,US"], ["Arvo,FR"], schema.COMPANY, "country", ["FRA", "USA"]),
        (
            "company,date,amount,investors",
            ["Arvo,2015-02-02,5,Fund", "Arvo,2016-02-02,6,Fund"],
            ["Arvo,2016-02-02,60,Fund"],
            schema.ROUND,
            "amount",
            [5, 60],
        ),
        (
            "id,assignees,date,codes,title",
            ["P1,Arvo Inc,2015-02-02,A61B,One", "P2,Arvo Inc,2015-03-03,A61B,Tow"],
            ["P2,Arvo Inc,2015-03-03,A61B,Two"],
            schema.PATENT,
            "title",
            ["One", "Two"],
        ),
        (
            "company,technology,year,weight",
            ["Arvo,A61B,2014,5", "Arvo,A61B,2015,6"],
            ["Arvo,A61B,2015,2"],
            schema.PATENTS_IN,
            "weight",
            [2, 5],
        ),
        (
            "company,parent,since",
            ["Brio,Arvo,2014-02-02", "Cade,Arvo,2015-02-02"],
            ["Cade,Arvo,2016-02-02"],
            schema.SUBSIDIARY_OF,
            "since",
            [date(2014, 2, 2), date(2016, 2, 2)],
        ),
        (
            "company,fiscal_year,revenue",
            ["Arvo,2014,5", "Arvo,2015,6"],
            ["Arvo,2015,60"],
            schema.FINANCIALS,
            "revenue",
            [5, 60],
        ),
        (
            "article_id,published,company,count",
            ["a,2015-02-02,Arvo,1", "a,2015-02-02,Brio,2", "b,2015-03-03,Arvo,3"],
            ["a,2015-02-02,Arvo,10"],
            schema.MENTIONS,
            "count",
            [2, 3, 10],
        ),
        (
            "id,date,title",
            ["a,2015-02-02,Arvo Inc grows", "b,2015-03-03,Brio Inc grwos"],
            ["b,2015-03-03,Brio Inc grows"],
            schema.ARTICLE,
            "title",
            ["Arvo Inc grows", "Brio Inc grows"],
        ),
    ],
)
def test_every_kind_updates_one_fact_and_keeps_another(export, header, first, second, element, column, values):
    export.load(first, header)
    assert export.load(second, header).status == "extended"
    assert sorted(value for (value,) in export.fact_rows(element, column)) == values


def numbered(template, numbers):
    """Return the template, filled in for each number."""
    return [template.format(n=n, year=2000 + n, fifth=2015 + n // 5, name=f"{chr(65 + n) * 4}") for n in numbers]


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        (
            "acquirer,target,year",
            numbered("Buyer {n},Firm {n},{fifth}", range(20)),
            [*numbered("Buyer {n},Firm {n},{fifth}", range(2, 20)), "Arvo,Brio,2018", "Cade,Dune,2018"],
        ),
        ("name", numbered("{name}", range(20)), numbered("{name}", range(3, 23))),
        ("name", numbered("Firm {n}", range(20)), numbered("Firm {n}", range(3, 23))),
        ("company,date,investors", *(numbered("Arvo,{year}-03-04,Fund", range(at, at + 9)) for at in (0, 1))),
        ("company,technology,year,weight", *(numbered("Arvo,B25J9,{year},1", range(at, at + 5)) for at in (0, 1))),
        ("name,categories", ["Arvo,Software", "Brio,Robots"], ["Cade,Software", "Dune,Robots"]),
        ("id,assignees,date,codes", ["X1,Arvo Inc,2015-03-04,A61B"], ["X3,Arvo Inc,2015-03-04,G06F"]),
        ("date,title", ["2015-03-04,Arvo buys Brio"], ["2015-03-04,Rain in Spain"]),
        ("company,parent,since", ["Brio,Arvo,"], ["Cade,Arvo,"]),
        ("acquirer,acquirer_id,target,target_id,date", ["Arvo,1,Brio,2,2019-01-02"], ["Arvo,1,Cade,2,2020-01-02"]),
    ],
)
def test_another_fact_is_no_correction(export, header, first, second):
    export.load(first, header)
    export.load(second, header)
    assert export.ledger.sources[0].all_counted_rows == len({*first, *second})


@pytest.mark.parametrize(
    ("header", "rows", "right"),
    [
        ("acquirer,target,date", ["Arvo,Brio,2009-03-02", "Cade,Dune,2018-03-02"], "Arvo,Brio,2019-03-02"),
        ("acquirer,target,date", ["Brio,Arvo,2009-03-02", "Cade,Dune,2018-03-02"], "Arvo,Brio,2009-03-02"),
        ("name", ["Arvoo"], "Arvo"),
        ("name", ["Wrong", "Brio", "Cade"], "Right"),
        ("company,date,amount", ["Wrong,2015-03-04,5"], "Right,2015-03-04,5"),
    ],
)
def test_a_small_file_is_corrected_too(export, header, rows, right):
    export.load(rows, header)
    assert export.load([right, *rows[1:]], header).status == "replaced"


def test_an_export_without_its_price_column_keeps_the_prices_but_an_emptied_cell_does_not(export):
    export.load(["Arvo,Brio,2015-03-02,5"])
    export.load(["Arvo,Brio,2015-03-02"], "acquirer,target,date")
    assert export.fact_rows(schema.ACQUIRED, "price") == [(5,)]
    export.load(["Arvo,Brio,2015-03-02,"])
    assert export.fact_rows(schema.ACQUIRED, "price") == [(None,)]


def test_forgetting_a_middle_version_does_not_bring_back_what_it_corrected(export):
    for rows in ([deal(1, "Wrong")], [deal(1)], [deal(1), deal(2)]):
        export.load(rows)
    [source] = export.ledger.sources
    export.ledger.commit(sources=[source_versions.drop_version(export.ledger, source, source.earlier[1])])
    assert export.targets() == {"Firm 1", "Firm 2"}


@pytest.mark.parametrize("deleted", ["the copy", "the first"])
def test_a_file_that_is_gone_does_not_keep_a_wrong_row(export, tmp_path, deleted):
    other = tmp_path / "other.csv"
    other.write_text(f"{DEALS}\n{deal(1, 'Wrong')}\n")
    shutil.copy(other, export.path)
    paths = [export.path, other] if deleted == "the copy" else [other, export.path]
    Loader(export.ledger, ReadOptions()).load(paths)
    other.unlink()
    export.load([deal(1)])
    assert export.targets() == {"Firm 1"}


def test_a_renamed_table_keeps_its_history_and_a_new_one_under_the_old_name_has_its_own(tmp_path):
    workspace = Workspace(tmp_path / "home")
    path = tmp_path / "deals.zip"
    for members in (
        {"now.csv": [deal(1), deal(2), deal(3)]},
        {"new.csv": [deal(50)], "past.csv": [deal(1), deal(2)]},
        {"now.csv": [deal(60, "Wrong")], "past.csv": [deal(1), deal(2)]},
        {"now.csv": [deal(60)], "past.csv": [deal(1), deal(2)]},
    ):
        with zipfile.ZipFile(path, "w") as archive:
            for name, rows in members.items():
                archive.writestr(name, "\n".join([DEALS, *rows]))
        Loader(Ledger.open(workspace), ReadOptions()).load([path])
    ledger = Ledger.open(workspace)
    assert {source.part: source.all_counted_rows for source in ledger.sources} == {
        "new.csv": 1,
        "past.csv": 3,
        "now.csv": 1,
    }
    assert len({version.name for version in ledger.versions}) == len(ledger.versions) == 5


def test_a_renamed_table_that_only_loses_its_price_column_is_the_next_version(tmp_path):
    workspace = Workspace(tmp_path / "home")
    path = tmp_path / "deals.zip"
    for name, text in (
        ("a.csv", f"{DEALS}\nArvo,Brio,2015-03-02,5"),
        ("b.csv", "acquirer,target,date\nArvo,Brio,2015-03-02"),
    ):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(name, text)
        Loader(Ledger.open(workspace), ReadOptions()).load([path])
    [source] = Ledger.open(workspace).sources
    assert (source.part, source.version, source.all_counted_rows) == ("b.csv", 2, 2)


def test_ids_that_are_row_numbers_do_not_join_the_companies_of_two_weeks(export):
    header = "acquirer,acquirer_id,target,target_id,date"
    export.load(["Arvo,1,Brio,2,2015-02-02"], header)
    export.load(["Cade,1,Dune,2,2015-02-09"], header)
    assert export.fact_rows(schema.ACQUIRED, "start", "end") == [("Arvo", "Brio"), ("Cade", "Dune")]
    export.load(["Cade Group,1,Elan,3,2015-02-16"], header)  # here the ids hold
    assert len({buyer for (buyer,) in export.fact_rows(schema.ACQUIRED, "start")}) == 2


def test_a_row_that_stays_keeps_the_companies_that_another_row_described(export):
    header = "acquirer,acquirer_id,target,date"
    export.load(["Arvo,a,Brio,2015-02-02", "Arvo,a,Cade,2015-03-03"], header)
    export.load(["Arvo,Brio,2015-02-02"], "acquirer,target,date")
    assert export.fact_rows(schema.ACQUIRED, "start", "end") == [("Arvo", "Brio"), ("Arvo", "Cade")]


def test_the_same_file_read_with_other_options_replaces_its_first_reading(export):
    export.load(YEARS_OF_DEALS)
    swapped = ReadOptions(columns={"acquirer": "target", "target": "acquirer"})
    [outcome] = Loader(export.ledger, swapped).load([export.path])
    assert outcome.status == "replaced"
    assert export.targets() == {f"Buyer {number}" for number in range(9)}


def test_a_dry_run_says_what_would_go(export):
    export.load(YEARS_OF_DEALS)
    outcome = export.load([deal(170)], dry_run=True, remove_missing=True)
    assert "removes 165 rows" in " ".join(outcome.notes)
    assert export.targets() == targets_of(YEARS_OF_DEALS)


def test_a_table_that_leaves_a_zip_stays(tmp_path):
    workspace = Workspace(tmp_path / "home")
    path = tmp_path / "deals.zip"
    for members in ({"a.csv": 1, "b.csv": 2}, {"a.csv": 3}, {"c.csv": 4}):
        with zipfile.ZipFile(path, "w") as archive:
            for name, number in members.items():
                archive.writestr(name, f"{DEALS}\n{deal(number)}\n")
        outcomes = Loader(Ledger.open(workspace), ReadOptions()).load([path])
    assert "no longer has" in outcomes[0].notes[-1]
    assert build_fact_tables(Ledger.open(workspace))[schema.ACQUIRED].height == 4


def test_a_story_that_another_overwrites_stays(tmp_path):
    workspace = Workspace(tmp_path / "home")
    path = tmp_path / "news/story.txt"
    path.parent.mkdir()
    for day, name in (("2019-03-04", "Arvo"), ("2019-03-05", "Brio"), ("2019-03-06", "Cade")):
        path.write_text(f"Date: {day}\nTitle: {name} Inc grows\n\nIt hired.")
        Loader(Ledger.open(workspace), ReadOptions()).load([path.parent])
    assert build_fact_tables(Ledger.open(workspace))[schema.MENTIONS].height == 3


@given(st.sets(st.integers(0, 60)))
def test_row_numbers_survive_being_written_as_ranges(numbers):
    text = row_ranges.format_ranges(pl.Series([*numbers], dtype=pl.Int64))
    assert row_ranges.parse_ranges(text).to_list() == sorted(numbers)


_FILES = st.dictionaries(st.integers(0, 11), st.integers(1, 3), min_size=1)  # a price for each of some deals


@settings(max_examples=15)
@given(st.lists(st.tuples(_FILES, st.booleans()), min_size=2, max_size=4))
def test_every_fact_ever_loaded_counts_once_at_its_latest_value_or_can_be_restored(loads):
    with tempfile.TemporaryDirectory() as folder:
        export = Export(Path(folder))
        latest = {}
        for prices, remove_missing in loads:
            export.load([deal(number, price=price) for number, price in prices.items()], remove_missing=remove_missing)
            now = {f"Firm {number}": price for number, price in prices.items()}
            latest |= now
            counted = dict(export.fact_rows(schema.ACQUIRED, "end", "price"))
            assert counted == now if remove_missing else now.items() <= counted.items() <= latest.items()
        [source] = export.ledger.sources
        while any(version.removed for version in source.earlier):
            source = source_versions.restore_removed_rows(export.ledger, source)
        export.ledger.commit(sources=[source])
        assert export.fact_rows(schema.ACQUIRED, "end", "price") == sorted(latest.items(), key=str)
        assert read_ledger_rows(export.ledger)["deals"].height == len(latest)


def test_replace_restore_and_forgetting_a_version(dg, server, write):
    run = cli_for(dg, server)

    def load(*rows, options=()):
        return run("ingest", write("d.csv", "\n".join([DEALS, *rows])), *options)

    load(deal(1), deal(2))
    load(deal(2, price=5), deal(3))
    assert single(dg, TARGETS) == ["Firm 1", "Firm 2", "Firm 3"]
    status = dg.status()
    assert status.query("section == 'sources'")[["source", "loaded"]].values.tolist() == [["in/d.csv", 3]]
    assert status.query("section == 'versions'")["kept"].tolist() == [1]

    assert 'dealgraph restore "in/d.csv"' in load(deal(2, price=5), deal(3), options=["--replace"]).stderr
    assert single(dg, TARGETS) == ["Firm 2", "Firm 3"]
    run("restore", "d.csv")
    assert single(dg, TARGETS) == ["Firm 1", "Firm 2", "Firm 3"]
    assert "--version" in run("restore", "d.csv", code=1).stderr

    price = "MATCH ()-[d:ACQUIRED]->({name: 'Firm 2'}) RETURN d.price"
    assert single(dg, price) == 5
    run("restore", "d.csv", "--version", 1)
    assert (single(dg, price), single(dg, TARGETS)) == (1000, ["Firm 1", "Firm 2", "Firm 3"])
    run("forget", "d.csv (version 3)")
    assert (single(dg, price), single(dg, TARGETS)) == (5, ["Firm 2", "Firm 3"])
    with pytest.raises(DealGraphError, match="no earlier version 7"):
        dg.restore("d.csv", version=7)
    with pytest.raises(DealGraphError, match="contradict"):
        dg.ingest("d.csv", keep_old=True, replace=True)
    run("forget", "d.csv")
    assert not any(dump(dg).values())
    assert [path.name for path in dg.graph.workspace.ledger.iterdir()] == ["manifest.json"]


def test_judgements_on_a_files_own_ids_outlive_its_next_version(dg, write):
    header = "acquirer,acquirer_id,target,target_id,date\n"
    dg.ingest(write("d.csv", header + "Arvo,a,Brio,b,2015-02-02\n"))
    dg.correct_deal("Arvo", "Brio", price=7)
    dg.ingest(write("d.csv", header + "Arvo,a,Cade,c,2016-02-02\n"))
    assert single(dg, "MATCH ()-[d:ACQUIRED]->({name: 'Brio'}) RETURN d.price") == 7
    notes = dg.ingest(write("d.csv", header + "Arvo,a,Dune,d,2017-02-02\n"), replace=True).attrs["notes"]
    assert "your judgement 1" in notes[-1]


@pytest.mark.parametrize("how", ["moved", "restored", "moved in format 2"])
@pytest.mark.embedded
def test_a_file_inside_the_workspace_moves_with_it(dg, server, tmp_path, how):
    home, elsewhere = dg.graph.workspace.home, tmp_path / "elsewhere"
    dg.status()
    (home / "inbox").mkdir()
    (home / "inbox/d.csv").write_text(f"{DEALS}\nArvo,Wrong,2015-02-02,5\n")
    dg.ingest(home / "inbox")
    manifest = home / "ledger/manifest.json"
    assert json.loads(manifest.read_text())["sources"][0]["path"] == "./inbox/d.csv"
    if how == "moved in format 2":
        stored = json.loads(manifest.read_text().replace("./inbox", f"{home}/inbox"))
        manifest.write_text(json.dumps({name: stored[name] for name in ("sources", "judgements")}))
    with DealGraph(elsewhere, server) as there:
        if how == "restored":
            dg.export(tmp_path / "backup")
            wipe(dg)
            there.import_(tmp_path / "backup")
            (elsewhere / "inbox").mkdir()
        else:
            shutil.move(home, elsewhere)
        (elsewhere / "inbox/d.csv").write_text(f"{DEALS}\nArvo,Right,2015-02-02,5\n")
        assert there.ingest(elsewhere / "inbox/d.csv")["status"].tolist() == ["replaced"]
        assert (single(there, TARGETS), single(there, "MATCH (s:Source) RETURN count(s)")) == (["Right"], 1)
