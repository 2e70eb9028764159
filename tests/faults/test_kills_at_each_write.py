"""Every command that writes gets `kill -9` at each place where it renames a file or commits, in turn."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from commands import market
from support import dump, wipe

from dealgraph import DealGraph
from dealgraph.api.registry import OPERATIONS
from dealgraph.graph import schema
from dealgraph.jobs.maintenance.damage import find_damage

# Every lasting change is the rename of a file or a commit to the database.
KILLED_AT_STEP = """
import itertools, os, pathlib, signal, sys, traceback
from dealgraph.cli.main import main
from dealgraph.graph.connection import Graph

steps, fatal = itertools.count(), int(sys.argv.pop(1))
def killing(change):
    def changed(*arguments, **options):
        if next(steps) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        callers = [f"{frame.f_code.co_name}:{line}" for frame, line in traceback.walk_stack(sys._getframe())]
        os.write(2, f"step at {callers}\\n".encode())
        return change(*arguments, **options)
    return changed
pathlib.Path.replace, Graph._commit = killing(pathlib.Path.replace), killing(Graph._commit)
main()
"""
COMMANDS = {
    "ingest": ["{folder}/late.csv"],
    "refresh": ["mass", "hawkes"],
    "forget": ["in/1.csv"],
    "restore": ["in/0.csv"],
    "rebuild": [],
    "correct": ["Firm 1", "Firm 31", "--price", "5"],
    "names merge": ["Firm 2", "Firm 3"],
    "names split": ["Firm 7", "Firm 8"],
    "names load": ["{folder}/names.csv"],
    "events accept": ["{event}"],
    "events reject": ["{event}"],
    "undo": ["1"],
    "watch": ["Firm 2"],
    "lists save": ["other", "targets", "Firm 1"],
    "lists mark": ["mine", "Firm 1", "contacted"],
    "lists remove": ["mine"],
    "backtest": ["acquirers", "--years", "2012"],
    "export": ["{home}-backup"],
    "import": ["{folder}/backup"],
}
IN_CI = {"refresh": 8, "ingest": 6, "names merge": 3}  # a step for each, at which its work is half done


class Scenario:
    """This workspace has something for every command to change, and a deal that its runs have yet to read."""

    def __init__(self, folder, server):
        self.folder, self.server = folder, server
        deals, *others = market(folder / "in", 0, size=8)
        header, *rows = deals.read_text().splitlines()
        retired = [f"Firm 10,Firm {180 + n},2009-{1 + n:02}-15" for n in range(6)]  # The backtest needs one that stops.
        deals.write_text("\n".join([header, *retired, *rows]))
        (folder / "late.csv").write_text("acquirer,target,date\nFirm 4,Latecomer,2013-12-01\n")
        (folder / "names.csv").write_text("decision,company,other\nmerge,Firm 4,Firm 5\nmerge,Firm 0,Firm 6\n")
        (folder / "in/2012-03-04.txt").write_text("Arvo Inc is in talks to buy Brio Corp")
        with DealGraph(folder / "home", server) as dg:
            wipe(dg)
            dg.ingest([deals, others[0], folder / "in/2012-03-04.txt"])
            deals.write_text("\n".join(deals.read_text().splitlines()[:-1]))
            dg.ingest(deals, replace=True)
            dg.merge_names("Firm 7", "Firm 8")
            dg.refresh(COMMANDS["refresh"])
            dg.save_list("mine", "buyers", "Firm 35", add="Firm 1")
            (folder / "new.csv").write_text("acquirer,target,date\nFirm 1,Firm 20,2013-11-05\n")
            dg.ingest(folder / "new.csv")
            self.event = dg.events()["event_id"][0]
            dg.export(folder / "backup")

    def open_copy(self, home, command):
        """Return a copy of the workspace whose graph is up to date. `import` gets an empty one."""
        if command != "import":
            shutil.copytree(self.folder / "home", home)
        dg = DealGraph(home, self.server)
        wipe(dg)
        dg.cypher("RETURN 1")
        return dg

    def run(self, home, command, fatal_step):
        """Run a command, and return the place in the code of each of its steps, or None if it was killed."""
        words = [word.format(folder=self.folder, event=self.event, home=home) for word in COMMANDS[command]]
        variables = {"DEALGRAPH_HOME": str(home), "NEO4J_URI": self.server.uri, "NEO4J_PASSWORD": self.server.password}
        variables |= {"NEO4J_USERNAME": self.server.username, "NEO4J_DATABASE": self.server.database or ""}
        line = [sys.executable, "-c", KILLED_AT_STEP, str(fatal_step), *command.split(), *words]
        done = subprocess.run(line, env=os.environ | variables, capture_output=True, text=True, check=False)
        assert done.returncode in (0, -signal.SIGKILL), done.stderr
        return None if done.returncode else re.findall(r"step at (.*)", done.stderr)


@pytest.fixture(scope="session")
def scenario(server, tmp_path_factory):
    return Scenario(tmp_path_factory.mktemp("steps"), server)


def users_data(dg):
    """Return the facts, and all that the user has decided or saved. The first question finishes any update."""
    judgements = dg.judgements().drop(columns="made_at", errors="ignore")
    lists = dg.show_list()
    saved = [dg.show_list(name)[["company", "mark"]].to_json() for name in lists.get("name", ())]
    watched, graph = dg.watchlist().get("company", ()), dump(dg, leave_out=["loaded_at"])
    return [graph[element.name] for element in schema.FACTS], judgements.to_json(), saved, list(watched)


def scores(dg):
    graph = dump(dg, leave_out=["run", "as_of"])
    return {name: graph[name] for name in ("MASS_SIMILAR", "Forecast")}


def one_step_at_each_place(places):
    """Return the middle one of the steps that each place in the code takes, as a loop over tables takes many."""
    by_place = {place: [step for step, other in enumerate(places) if other == place] for place in places}
    return sorted(steps[len(steps) // 2] for steps in by_place.values())


def check_kills(scenario, tmp_path, command, steps=None):
    with scenario.open_copy(tmp_path / "whole", command) as dg:
        before, scores_before = users_data(dg), scores(dg)
        places = scenario.run(tmp_path / "whole", command, -1)
        after, scores_after = users_data(dg), scores(dg)
    assert places
    for step in steps or one_step_at_each_place(places):
        with scenario.open_copy(home := tmp_path / str(step), command) as dg:
            assert scenario.run(home, command, step) is None, step
            left = users_data(dg)
            assert left in (before, after), step
            # A job's scores are those of one whole run. Those of a forgotten source go at the next refresh.
            for name, rows in scores(dg).items():
                assert command == "forget" or rows in (scores_before[name], scores_after[name]), (step, name)
            shutil.rmtree(f"{home}-backup", ignore_errors=True)
            if left != after or before == after:
                assert scenario.run(home, command, -1) is not None
            with dg.graph.workspace.writing():  # The next writer restores a file that only its spare copy has.
                assert find_damage(dg.graph.workspace) == [], step
            assert users_data(dg) == after, step
            assert command == "forget" or scores(dg) == scores_after, step


def test_every_command_that_writes_is_covered():
    first_parameters = {entry.command: entry.import_function().__code__.co_varnames[0] for entry in OPERATIONS.values()}
    writers = {command for command, first in first_parameters.items() if command and first != "context"}
    # `fetch` loads as `ingest` does, from other hosts. The others store nothing.
    assert writers - COMMANDS.keys() <= {"fetch", "stop", "status", "judgements", "names review"}


@pytest.mark.embedded
@pytest.mark.parametrize(("command", "step"), IN_CI.items())
def test_a_kill_midway(scenario, tmp_path, command, step):
    check_kills(scenario, tmp_path, command, [step])


@pytest.mark.long
@pytest.mark.parametrize("command", COMMANDS)
def test_a_kill_at_each_place(scenario, tmp_path, command):
    check_kills(scenario, tmp_path, command)
