"""A file that an older reader loaded is read again when it is given again."""

import shutil
from contextlib import contextmanager

import pytest
from support import FIXTURES

from dealgraph.graph import schema
from dealgraph.ingest import reader
from dealgraph.ingest.facts.graph_tables import build_fact_tables
from dealgraph.ingest.files.input_files import from_path
from dealgraph.ingest.formats import news_databases
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.ingest.loading import forget_restore, recorder
from dealgraph.ingest.loading.loader import Loader
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.workspace.folder import Workspace

DEALS = "acquirer,target,date,price_whole_units\nArvo,Brio,2015-01-05,5\nArvo,Cade,2016-02-03,7\n"


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "home")


def load(workspace, path, **flags):
    return Loader(Ledger.open(workspace), ReadOptions(), **flags).load([path])


def prices(workspace):
    return sorted(build_fact_tables(Ledger.open(workspace))[schema.ACQUIRED]["price"])


@contextmanager
def first_reader(misread_as=None):
    """Load files under the first reader's checksums, with the rows of the file `misread_as` if that is given."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recorder, "READER_VERSION", 1)
        if misread_as:
            parsers = reader.table_parsers
            patch.setattr(reader, "table_parsers", lambda _, options: parsers(from_path(misread_as), options))
        yield patch


def test_the_new_reading_replaces_the_old_and_can_be_undone(workspace, write):
    path, copy = write("deals.csv", DEALS), write("copy.csv", DEALS)
    with first_reader(write("old.csv", DEALS.replace(",5", ",500") + "Arvo,Dova,2017-03-04,9\n")):
        load(workspace, path)
        load(workspace, copy)
    assert load(workspace, path, reread=False)[0].status == "unchanged"
    assert (load(workspace, copy)[0].status, prices(workspace)) == ("replaced", [5, 7])
    assert [load(workspace, given)[0].status for given in (path, copy)] == ["unchanged"] * 2
    forget_restore.restore(Ledger.open(workspace), "deals.csv", version=1)
    assert prices(workspace) == [7, 9, 500]


def test_the_same_reading_adds_no_version(workspace, write):
    path = write("deals.csv", DEALS)
    with first_reader():
        load(workspace, path)
    assert load(workspace, path)[0].status == "unchanged"
    assert (len(Ledger.open(workspace).versions), prices(workspace)) == (1, [5, 7])


def test_a_reading_of_another_kind_is_replaced(workspace, write):
    path = write("deals.csv", DEALS)
    with first_reader(write("old.csv", "name\nSeries A\n")):
        load(workspace, path)
    assert load(workspace, path)[0].status == "replaced"
    assert sorted(build_fact_tables(Ledger.open(workspace))[schema.COMPANY]["name"]) == ["Arvo", "Brio", "Cade"]


def test_rows_that_an_older_reader_stored_are_repaired_by_their_file(workspace, write):
    path = write("deals.csv", DEALS)
    with first_reader(write("old.csv", DEALS.replace(",5", ",500"))):
        load(workspace, path)
    load(workspace, path)
    for stored in workspace.ledger.glob("*/deals.parquet"):
        stored.write_text("damaged")
    assert load(workspace, path)[0].status == "repaired"
    assert not Ledger.open(workspace).damage()


def test_rows_stay_with_a_note_if_their_file_is_no_longer_read(workspace, write):
    path = write("pets.csv", "cat,dog\n1,2\n")
    with first_reader(write("old.csv", DEALS)):
        load(workspace, path)
    assert "forget" in load(workspace, path)[0].notes[1]
    assert prices(workspace) == [5, 7]


def test_a_download_that_was_read_as_one_story_loses_that_story(workspace, tmp_path):
    (tmp_path / "news").mkdir()
    path = shutil.copy(FIXTURES / "inputs/nexis-2018-03-20.txt", tmp_path / "news")
    with first_reader() as patch:
        patch.setattr(news_databases, "recognises", lambda head: False)
        load(workspace, path)
    assert "one story" in load(workspace, path)[0].notes[-1]
    assert build_fact_tables(Ledger.open(workspace))[schema.ARTICLE].height == 3
    (tmp_path / "news/2019-01-02.txt").write_text("Arvo Inc names a chief")
    assert [result.status for result in load(workspace, tmp_path / "news")] == ["unchanged", "extended"]
    forget_restore.restore(Ledger.open(workspace), str(tmp_path / "news"))
    assert build_fact_tables(Ledger.open(workspace))[schema.ARTICLE].height == 5


def test_the_inbox_of_the_workspace_loads(workspace):
    (workspace.home / "inbox").mkdir(parents=True)
    (workspace.home / "inbox/deals.csv").write_text(DEALS)
    assert load(workspace, workspace.home / "inbox")[0].status == "loaded"
