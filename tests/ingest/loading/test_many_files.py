"""Many small files are parsed on all cores, and are one commit."""

import pytest
from support import zipped

from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.ingest.loading import parsing_ahead, recorder
from dealgraph.ingest.loading.loader import Loader
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.workspace.folder import Workspace
from dealgraph.workspace.mirrored_files import MirroredFile

DEALS = "acquirer,target,date\n"
FILES = {f"{number}.csv": f"{DEALS}Arvo,Firm {number},2012-02-03\n" for number in range(4)} | {
    "1-ambiguous.csv": DEALS + "Arvo,Brio,02/03/2012\n",
    "2-day-first.csv": DEALS + "Arvo,Cade,13/03/2012\nArvo,Arvo,2012\n",
    "3-vendor.csv": "company_permalink,funding_round_type,funded_at,raised_amount_usd\n/company/a,seed,2012-02-03,5\n",
    "notes.csv": "nothing of use\n",
}


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "home")


@pytest.fixture
def folder(write):
    paths = [write(name, content) for name, content in FILES.items()]
    return paths[0].parent


def load(workspace, *paths):
    return Loader(Ledger.open(workspace), ReadOptions()).load(paths)


def stored_names(workspace):
    return [source.name for source in Ledger.open(workspace).sources]


def test_many_files_are_one_commit_and_one_that_fails_leaves_the_others(workspace, folder, write, monkeypatch):
    load(workspace, write("../first/d.csv", DEALS + "Arvo,Zest,2012\n"))
    commits, write_manifest = [], MirroredFile.write
    monkeypatch.setattr(MirroredFile, "write", lambda *arguments: commits.append(write_manifest(*arguments)))
    statuses = [result.status for result in load(workspace, folder)]
    assert (statuses.count("loaded"), statuses.count("failed"), len(commits)) == (6, 1, 1)
    assert len(stored_names(workspace)) == 7


def interrupt_at(monkeypatch, name):
    record = recorder.Recorder.record

    def interrupted(self, location, *arguments):
        if location.endswith(name):
            raise KeyboardInterrupt
        return record(self, location, *arguments)

    monkeypatch.setattr(recorder.Recorder, "record", interrupted)


def test_ctrl_c_keeps_the_files_that_were_read_before_it(workspace, folder, monkeypatch):
    interrupt_at(monkeypatch, "2-day-first.csv")
    with pytest.raises(KeyboardInterrupt):
        load(workspace, folder)
    assert stored_names(workspace) == ["in/0.csv", "in/1.csv"]


@pytest.mark.parametrize(("seconds", "stories"), [(3600, 1), (-1, 2)])
def test_the_stored_manifest_is_whole_throughout_a_load(workspace, write, monkeypatch, seconds, stories):
    """A folder of stories that grows drops the files of its last reading, but only with the commit."""
    news = write("news/2020-03-02 one.txt", "Arvo buys Brio\n\nArvo Inc said that it had bought Brio.").parent
    load(workspace, news)
    write("news/2020-03-03 two.txt", "Arvo buys Cade\n\nArvo Inc said that it had bought Cade.")
    last = write("last.csv", FILES["0.csv"])
    seen = []

    def look():
        ledger = Ledger.open(workspace)
        seen.append((ledger.sources[0].read, ledger.damage()))

    monkeypatch.setattr(recorder, "_SECONDS_BETWEEN_COMMITS", seconds)
    monkeypatch.setattr(Loader, "_load_file", lambda *_: look() or [recorder.LoadResult("last", "unchanged")])
    load(workspace, news, last)
    assert seen == [(stories, [])]
    assert len(list(workspace.ledger.glob("*/"))) == 1


@pytest.mark.parametrize("given_as", ["folder", "paths", "zip"])
def test_files_that_are_parsed_ahead_load_as_they_do_one_by_one(tmp_path, folder, write, monkeypatch, given_as):
    paths = {"folder": [folder], "paths": sorted(folder.iterdir())}.get(given_as) or [write("../a.zip", zipped(FILES))]

    def loaded(home):
        workspace = Workspace(tmp_path / home)
        results = str(load(workspace, *paths)).replace(str(workspace.home), "")
        ledger = Ledger.open(workspace)
        return results, {table: rows.rows() for table, rows in ledger.read_tables(ledger.sources).items()}

    one_by_one = loaded("first")
    monkeypatch.setenv("DEALGRAPH_WORKERS", "2")
    monkeypatch.setattr(parsing_ahead, "_FEWEST_FILES", 2)
    monkeypatch.setattr(parsing_ahead, "_FILES_IN_A_BATCH", 3)
    taken = []
    monkeypatch.setattr(parsing_ahead, "_as_parsed", lambda parsed: taken.append(parsed) or parsed)
    assert loaded("second") == one_by_one
    assert len(taken) == 6
