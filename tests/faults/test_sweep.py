"""Each kind of file in a workspace is deleted, emptied or truncated, and then every command runs, in a seeded order."""

import random
import re
import shutil
from dataclasses import replace

import pytest
import typer
from commands import JOBS, market
from damaging import HARMS
from support import wipe
from typer.testing import CliRunner

from dealgraph import DealGraph
from dealgraph.cli.main import app
from dealgraph.graph.runs import RunIndex
from dealgraph.ingest.facts.ledger_rows import read_ledger_rows
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.jobs.maintenance.damage import find_damage

KINDS = [
    *("workspace.json", "dealgraph.toml", "scheduler.json", "write.lock", "spare/*"),
    *("saved-lists.json", "lists.lock"),
    *("ledger/manifest.json", "ledger/*/checksums.json", "ledger/*/rejects.csv"),
    *("ledger/*/deals.parquet", "ledger/*/parties.parquet", "ledger/*-*/articles.parquet"),
    *("ledger/*/texts.parquet", "ledger/*/tags.parquet"),
    *("runs/index.json", "runs/*/checksums.json", "runs/mass-*/*.np?", "runs/mass-*/*.parquet"),
    *("runs/hawkes-*/*", "runs/network-*/*.parquet", "runs/outlook-*/*.parquet"),
    *("cache/[A-Z]*.parquet", "cache/summaries-*", "cache/marks-*", "cache/derivation/*"),
    *("watch/companies.json", "watch/lists/*", "watch/facts/*", "refreshes/*", "backtests/*"),
]
QUESTIONS = [
    *(["buyers", "Firm 35"], ["targets", "Firm 1"], ["explain", "Firm 1", "Firm 35"], ["company", "Firm 1"]),
    *(["acquirers"], ["exits"], ["contagion"], ["network", "Firm 1"], ["outlook", "Firm 1"], ["changes"]),
    *(["events"], ["screen"], ["lists", "show", "mine"], ["price", "Firm 1"], ["comps", "Firm 1"]),
    *(["peers", "Firm 1"], ["sector", "c1"]),
    *(["status"], ["judgements"], ["names", "review"], ["cypher", "MATCH (c:Company) RETURN count(c)"], ["stop"]),
]
HISTORIES = ("status", "company", "changes")  # these leave out a damaged record
# `demo` has a workspace of its own, and `serve` answers through the same operations. `fetch` loads as
# `ingest` does, from other hosts. A decision on an event is stored as `correct` stores its own.
NOT_SWEPT = {"demo", "serve", "fetch", "events accept", "events reject"}


def changes_to_make(folder):
    (folder / "new.csv").write_text("name\nZest\n")
    return [
        *(["refresh", *JOBS], ["rebuild"], ["backtest", "acquirers", "--years", "1900"], ["watch", "Firm 2"]),
        *(["ingest", folder / "new.csv"], ["forget", folder / "new.csv"], ["restore", "0.csv"], ["undo", "99"]),
        *(
            ["correct", "Firm 1", "Firm 31", "--price", "5"],
            ["lists", "mark", "mine", "Firm 1", "contacted"],
            ["export", folder / "backup"],
            ["import", folder / "backup"],
        ),
    ]


def command_line(home, server):
    variables = {"DEALGRAPH_HOME": str(home), "NEO4J_URI": server.uri, "NEO4J_DATABASE": server.database}
    variables |= {"NEO4J_USERNAME": server.username, "NEO4J_PASSWORD": server.password}
    # An error that the command does not turn into a message is raised here.
    return lambda arguments: CliRunner().invoke(app, [*map(str, arguments)], env=variables, catch_exceptions=False)


class HealthyWorkspace:
    """This workspace has every kind of file, and the originals of all that it has loaded."""

    def __init__(self, folder, server):
        self.home, self.originals = folder / "home", market(folder / "in", 0)
        with self.originals[0].open("a") as deals:
            deals.write("\nFirm 1,Firm 1,2012-03-03")
        self.originals.append(folder / "stories")
        self.originals[-1].mkdir()
        (folder / "stories/2012-03-04.txt").write_text("Arvo Inc is to buy Brio Corp")
        with DealGraph(self.home, server) as dg:
            wipe(dg)
            dg.ingest(self.originals)
            (self.home / "dealgraph.toml").write_text("[network]\nthreshold = 2\n")
            (self.home / "scheduler.json").write_text('{"last": null, "seen": {}, "failed": []}')
            dg.correct_deal("Firm 0", "Firm 30", price=7)
            dg.watch("Firm 1")
            dg.refresh(JOBS, as_of="2012-06-01")
            dg.refresh(JOBS)
            dg.backtest("acquirers")
            dg.save_list("mine", "buyers", "Firm 35", add="Firm 1")
            self.ledger = Ledger.open(dg.graph.workspace)
            self.rows = read_ledger_rows(self.ledger)
            self.past = RunIndex.read(dg.graph.workspace).past
        run = command_line(self.home, server)
        self.answers = {arguments[0]: run([*arguments, "--format", "json"]) for arguments in QUESTIONS}


@pytest.fixture(scope="module")
def healthy(server, tmp_path_factory):
    return HealthyWorkspace(tmp_path_factory.mktemp("sweep"), server)


def test_the_sweep_covers_every_command_and_every_file(healthy, tmp_path):
    swept = {arguments[0] for arguments in (*QUESTIONS, *changes_to_make(tmp_path))}
    assert swept | NOT_SWEPT == set(typer.main.get_command(app).commands)

    def kind(path):
        return re.sub(r"/.*?(\.\w+)?$", r"\1", path.relative_to(healthy.home).as_posix())

    covered = {kind(path) for pattern in KINDS for path in healthy.home.glob(pattern)}
    assert {kind(path) for path in healthy.home.rglob("*") if path.is_file()} - covered <= {"create.lock"}


def cases():
    """CI harms one file of each kind in one way, and on Neo4j of every fourth kind. The long run does all, twice."""
    for number, pattern in enumerate(KINDS):
        for seed in range(2 * len(HARMS)):
            harm = [*HARMS][(number + seed) % len(HARMS)]
            quick_marks = [pytest.mark.embedded] if number % 4 else []
            yield pytest.param(pattern, harm, seed, marks=[pytest.mark.long] if seed else quick_marks)


@pytest.mark.parametrize(("pattern", "harm", "seed"), [*cases()])
def test_no_command_crashes_and_nothing_is_lost(healthy, server, tmp_path, pattern, harm, seed):
    chance, home = random.Random(f"{pattern} {seed}"), shutil.copytree(healthy.home, tmp_path / "home")
    run, victim = command_line(home, server), chance.choice(sorted(home.glob(pattern)))
    run(["cypher", "RETURN 1"])  # the graph shows this copy
    shutil.copytree(healthy.home / "cache", home / "cache", dirs_exist_ok=True)
    HARMS[harm](victim)

    for arguments in chance.sample(QUESTIONS, len(QUESTIONS)):
        result, before = run([*arguments, "--format", "json"]), healthy.answers[arguments[0]]
        if result.exit_code != before.exit_code:
            assert arguments[0] not in ("status", "stop")
            assert str(victim) in result.stderr.replace("\n", "")
        elif arguments[0] not in HISTORIES:
            assert result.stdout == before.stdout
    changes = changes_to_make(tmp_path)
    for arguments in chance.sample(changes, len(changes)):
        result = run(arguments)
        assert result.exit_code == 0 or (result.exit_code == 1 and result.stderr.strip()), result.output

    (home / "dealgraph.toml").write_text("[network]\nthreshold = 2\n")
    for remedy in (["ingest", *healthy.originals], ["refresh", *JOBS], ["buyers", "Firm 35"], ["acquirers"]):
        result = run(remedy)
        assert result.exit_code == 0, result.output
    with DealGraph(home, server) as dg:
        workspace = dg.graph.workspace
        ledger = Ledger.open(workspace)
        assert ledger.judgements[0] == healthy.ledger.judgements[0]
        assert dg.watchlist()["company"][0] == "Firm 1"
        assert {run.id for run in healthy.past} <= {run.id for run in RunIndex.read(workspace).past}
        assert {each.path for each in find_damage(workspace)} <= ({victim} if "ledger" not in pattern else set())
    rows = read_ledger_rows(
        replace(ledger, sources=[source for source in ledger.sources if source.kind != "companies"])
    )
    assert all(rows[table].sort("origin").equals(frame.sort("origin")) for table, frame in healthy.rows.items())
