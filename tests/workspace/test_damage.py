"""Damage is named and repaired, a read-only workspace can be exported, and no command deletes a valid history."""

import os
import shutil
import subprocess

import pytest
import startups
from damaging import HARMS, contents, garble
from serving import COMMAND
from support import cli_for, dump, single

from dealgraph import DealGraph, DealGraphError, PartialError
from dealgraph.graph import run_files, runs
from dealgraph.graph.runs import RunIndex
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.jobs import refresh

DEALS = "acquirer,target,date\n"
ALL_HARMS = pytest.mark.parametrize("harm", [*HARMS.values(), garble], ids=[*HARMS, "garbled"])


def stored_file(dg, source, name):
    ledger = Ledger.open(dg.graph.workspace)
    [version] = (version for version in ledger.sources if version.name.endswith(source))
    return ledger.version_folder(version) / name


def misspell(path):
    path.write_text(path.read_text().replace("layout", "layoux"))


@pytest.mark.parametrize("harm", [*HARMS.values(), misspell], ids=[*HARMS, "misspelled"])
@pytest.mark.embedded
def test_a_lost_manifest_comes_back_from_its_spare_copy(dg, write, harm, caplog):
    dg.ingest(write("a.csv", DEALS + "Arvo,Brio,2015-02-02\n"))
    dg.correct_deal("Arvo", "Brio", price=7)
    manifest = dg.graph.workspace.manifest.path
    harm(manifest)
    assert dg.status().query("section == 'damage'")["file"].tolist() == [str(manifest)]
    dg.ingest(write("b.csv", DEALS + "Arvo,Cade,2015-02-02\n"))
    assert "restored from its spare" in caplog.text
    assert single(dg, "MATCH ()-[d:ACQUIRED]->() RETURN [count(d), max(d.price)]") == [2, 7]
    assert "damage" not in dg.status()["section"].tolist()


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.embedded
def test_with_both_copies_of_the_manifest_lost_nothing_changes(dg, write, harm):
    dg.ingest(write("a.csv", DEALS + "Arvo,Brio,2015-02-02\n"))
    workspace, graph = dg.graph.workspace, dump(dg)
    for path in (workspace.manifest.path, workspace.manifest.spare):
        HARMS[harm](path)
    before = contents(workspace.ledger)
    for command in (lambda: dg.ingest(write("b.csv", "name\nZest\n")), dg.rebuild, lambda: dg.company("Arvo")):
        with pytest.raises(DealGraphError, match=r"manifest\.json.*backup"):
            command()
    assert "manifest.json" in dg.status().attrs["notes"][0]
    assert (contents(workspace.ledger), dump(dg)) == (before, graph)


@pytest.mark.embedded
def test_a_folder_that_an_older_manifest_does_not_name_is_left_alone(dg, write):
    dg.ingest(write("a.csv", "name\nArvo\n"))
    manifest = dg.graph.workspace.manifest.path
    older = manifest.read_bytes()
    dg.ingest(write("b.csv", "name\nBrio\n"))
    unnamed = stored_file(dg, "b.csv", "parties.parquet")
    manifest.write_bytes(older)
    dg.ingest(write("c.csv", "name\nCade\n"))
    assert unnamed.exists()


@ALL_HARMS
@pytest.mark.embedded
def test_a_damaged_ledger_file_is_named_stops_writes_and_is_repaired_by_its_original(market, write, tmp_path, harm):
    graph = dump(market)
    victim = stored_file(market, "deals.csv", "deals.parquet")
    new = write("new/c.csv", "name\nZ\n")
    harm(victim)
    for command in (lambda: market.export(tmp_path / "backup"), market.rebuild, lambda: market.ingest(new)):
        with pytest.raises(DealGraphError, match=rf"{victim}.*in/deals\.csv.*load the original"):
            command()
    assert not (tmp_path / "backup").exists()
    assert market.status().query("section == 'damage'")["file"].tolist() == [str(victim)]
    assert (market.targets("Arvo")["target"][0], dump(market)) == ("Brio", graph)
    assert market.ingest([new, tmp_path / "in/deals.csv"])["status"].tolist() == ["repaired", "loaded"]
    market.export(tmp_path / "backup")


@pytest.mark.embedded
def test_repairing_an_earlier_version_does_not_undo_its_correction(dg, write):
    wrong = f"{DEALS}Arvo,Wrong,2015-02-02\n"
    dg.ingest(write("d.csv", wrong))
    victim = stored_file(dg, "d.csv", "deals.parquet")
    dg.ingest(write("d.csv", wrong.replace("Wrong", "Right")))
    for name in ("old/d.csv", "d.csv"):
        victim.unlink()
        assert dg.ingest(write(name, wrong), dry_run=True)["status"].tolist() == ["checked"]
        assert dg.ingest(write(name, wrong))["status"].tolist() == ["repaired"]
        assert single(dg, "MATCH ()-[:ACQUIRED]->(t) RETURN collect(t.name)") == ["Right"]


@pytest.mark.embedded
def test_a_damaged_version_can_be_forgotten_without_the_others(dg, write):
    for target, year in (("Brio", 2014), ("Cade", 2015)):
        dg.ingest(write("d.csv", f"{DEALS}Arvo,{target},{year}-02-02\n"))
    stored_file(dg, "d.csv", "deals.parquet").unlink()
    assert 'forget "in/d.csv (version 2)"' in dg.status().attrs["notes"][-1]
    dg.forget("in/d.csv (version 2)")
    assert single(dg, "MATCH ()-[:ACQUIRED]->(t) RETURN collect(t.name)") == ["Brio"]


@pytest.mark.embedded
def test_stories_that_left_their_folder_are_not_given_up_to_repair_it(dg, write):
    first, _ = (write(f"news/2019-10-2{n}.txt", f"{name} Inc grows") for n, name in enumerate(["Arvo", "Brio"]))
    dg.ingest(first.parent)
    first.unlink()
    mentions = dump(dg)["MENTIONS"]
    for name in ("tags.parquet", "texts.parquet"):
        stored_file(dg, "news", name).write_bytes(b"")
        dg.ingest(first.parent)
        dg.rebuild()
        assert dump(dg)["MENTIONS"] == mentions
    stored_file(dg, "news", "articles.parquet").write_bytes(b"")
    write("news/2019-10-25.txt", "Cade Inc grows")  # as many stories as before, but not the same ones
    with pytest.raises(PartialError, match=r"articles\.parquet is damaged"):
        dg.ingest(first.parent)


@pytest.mark.embedded
def test_each_damaged_file_of_a_run_is_named_and_made_again(dg, tmp_path):
    dg.ingest(startups.write(tmp_path / "in"))
    dg.refresh("deals")
    workspace, answer = dg.graph.workspace, dg.buyers("Startup 7")
    folder = run_files.folder(workspace, RunIndex.read(workspace).current[0].id)
    for victim in sorted(set(folder.iterdir()) - {folder / "checksums.json"}):
        content = victim.read_bytes()
        HARMS["truncated"](victim)
        with pytest.raises(DealGraphError, match=rf"{victim} is damaged.*refresh deals"):
            dg.buyers("Startup 7")
        victim.write_bytes(content)
    shutil.rmtree(folder)
    assert "refresh deals" in dg.export(tmp_path / "backup").attrs["notes"][0]
    assert dg.rebuild().attrs["notes"] == ["Ran deals again: published."]
    assert dg.buyers("Startup 7").equals(answer)


def test_forget_runs_only_the_jobs_that_read_the_source_and_keeps_the_other_past_runs(market, write, monkeypatch):
    workspace = market.graph.workspace
    news = write("more/m.csv", "article_id,published,company\n1,2012-03-04,Arvo\n1,2012-03-04,Brio\n")
    deals = write("more/d.csv", DEALS + "Arvo,Gale,2012-03-04\n")
    market.ingest([news, deals])
    market.refresh(["mass", "network"])
    current, past = (
        {run.job: run.id for run in RunIndex.read(workspace).current},
        {run.id for run in RunIndex.read(workspace).past},
    )
    assert market.forget(news).attrs["notes"] == ["Ran network again: no data."]
    assert {run.job: run.id for run in RunIndex.read(workspace).current} == {
        j: id_ for j, id_ in current.items() if j != "network"
    }
    assert {run.id for run in RunIndex.read(workspace).past} == past

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(refresh, "JobRunner", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        market.forget(deals)
    assert market.targets("Arvo", model="mass")["target"][0] == "Brio"
    assert current["mass"] in {run.id for run in runs.read_published(market.graph)}


def test_past_runs_stay_unless_a_limit_is_set(market):
    workspace = market.graph.workspace
    [first] = (run for run in RunIndex.read(workspace).current if run.job == "mass")
    index = workspace.run_index.read()
    [listed] = (run for run in index["current"] if run["id"] == first.id)
    workspace.run_index.write(index | {"past": [listed | {"id": f"mass-{number}"} for number in range(150)]})
    for day in ("2012-01-01", "2013-01-01"):
        market.refresh("mass", as_of=day)
    assert len(RunIndex.read(workspace).past) == 152
    assert {path.name for path in run_files.folder(workspace, first.id).iterdir()} == {
        "MASS_SIMILAR.parquet",
        "checksums.json",
    }
    (workspace.home / "dealgraph.toml").write_text("[history]\npast_runs = 1\n")
    market.refresh("mass", as_of="2012-07-01")
    assert [str(run.as_of) for run in RunIndex.read(workspace).past] == ["2013-01-01"]
    assert not run_files.folder(workspace, first.id).exists()


def test_a_workspace_that_lost_its_id_takes_its_graph_back(dg, server, write):
    dg.ingest(write("c.csv", "name\nArvo\n"))
    home = dg.graph.workspace.home
    (home / "workspace.json").write_bytes(b"")
    shutil.rmtree(home / "spare")
    run = cli_for(dg, server)
    assert "another workspace" in run("rebuild", code=1).stderr
    run("rebuild", "--take-over")
    run("ingest", write("d.csv", "name\nBrio\n"))
    assert single(dg, "MATCH (c:Company) RETURN count(c)") == 2


def test_the_embedded_graph_follows_a_new_id_by_itself(embedded, write):
    embedded.ingest(write("c.csv", "name\nArvo\n"))
    home = embedded.graph.workspace.home
    (home / "workspace.json").write_bytes(b"")
    shutil.rmtree(home / "spare")
    with DealGraph(home) as again:
        again.ingest(write("d.csv", "name\nBrio\n"))
        assert single(again, "MATCH (c:Company) RETURN count(c)") == 2


def engine_files(quick):
    patterns = ["state.json", "sizes.json", "updates", "data-*/passwords.json", "data-*/config/server-users.jsonl"]
    patterns += [f"data-*/databases/neo4j/{name}" for name in ("Company_*.bucket", "schema.json", "dictionary*")]
    for pattern in patterns:
        for harm in HARMS:
            yield pytest.param(pattern, harm, marks=[] if (pattern, harm) in quick else [pytest.mark.long])


@pytest.mark.parametrize(
    ("pattern", "harm"),
    [*engine_files(quick=[("state.json", "truncated"), ("data-*/databases/neo4j/Company_*.bucket", "emptied")])],
)
def test_the_embedded_database_mends_itself(embedded, write, pattern, harm):
    embedded.ingest(write("d.csv", DEALS + "Arvo,Brio,2015-02-02\n"))
    if pattern != "state.json":
        embedded.stop()
    HARMS[harm](max(embedded.graph.workspace.engine.glob(pattern), key=lambda path: path.stat().st_size))
    with DealGraph(embedded.graph.workspace.home) as again:
        assert single(again, "MATCH (:Company {name: 'Arvo'})-[:ACQUIRED]->(t) RETURN t.name") == "Brio"


def test_a_read_only_workspace_can_be_exported_and_checked(embedded, write, tmp_path):
    embedded.ingest(write("d.csv", DEALS + "Arvo,Brio,2015-02-02\n"))
    embedded.stop()
    home = embedded.graph.workspace.home
    # The superuser may write anywhere, unless it gives that right up.
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def run(*arguments):
        done = subprocess.run([*as_a_user, COMMAND, "--home", home, *arguments], capture_output=True, text=True)
        return done.returncode, " ".join(done.stderr.split())

    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    try:
        assert run("export", tmp_path / "backup") == (0, "")
        assert run("status") == (0, "")
        code, said = run("ingest", write("d.csv", DEALS + "Arvo,Cade,2016-02-02\n"), "--dry-run")
        assert (code, "keeps 1 row" in said) == (0, True)
        for refused in (["buyers", "Brio"], ["refresh"]):
            code, said = run(*refused)
            assert (code, "is read-only" in said) == (1, True), said
    finally:
        subprocess.run(["chmod", "-R", "u+w", home], check=True)
