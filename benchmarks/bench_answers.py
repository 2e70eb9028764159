"""Answers through the command line and Python, on a small workspace and a large one."""

import sys
from functools import partial

from databases import scored_workspace
from measuring import ALL_SOURCES, PROGRAM, report, seconds, timed

WORKSPACES = {
    "Lens": (["patents/lens-drones.csv.gz"], "Parrot", "Thales"),
    "all": (ALL_SOURCES, "Intel", "Box"),
}
COUNT = "MATCH ()-[e:ACQUIRED]->() RETURN count(e)"
PORTFOLIO = "MATCH (c:Company) WHERE size(c.categories) > 0 RETURN c.id AS id ORDER BY id LIMIT 1000"


def answers(dg, name, other):
    commands = [("targets", name), ("buyers", other), ("explain", name, other), ("company", name), ("cypher", COUNT)]
    if "deals" in set(dg.cypher("MATCH (r:Run) RETURN r.job AS job")["job"]):
        commands += [("acquirers",), ("exits",), ("network", name), ("outlook", name)]
        commands += [("price", other), ("comps", other), ("peers", other), ("sector", "software"), ("screen",)]
        commands += [("events",), ("changes",), ("status",)]
    for operation, *arguments in commands:
        ours = seconds(*program(dg), operation, *arguments, repeats=3)
        peer = seconds(sys.executable, "-c", "import neo4j", repeats=3)
        python = timed(partial(getattr(dg, operation), *arguments), 5)[0]
        yield {
            "command": operation,
            "command line s": ours,
            "import neo4j s": peer,
            "ratio": ours / peer,
            "Python s": python,
        }


def portfolios(dg):
    path = dg.graph.workspace.home / "portfolio.txt"
    ids = dg.cypher(PORTFOLIO)["id"].tolist()
    for count in (100, 1000):
        path.write_text("\n".join(ids[:count]))
        for operation in ("buyers", "targets"):
            taken = seconds(*program(dg), operation, "--from", path, "--format", "csv", repeats=1)
            yield {"command": f"{operation} --from", "names": count, "s": taken}


def program(dg):
    return PROGRAM, "--home", dg.graph.workspace.home


if __name__ == "__main__":
    for title, (files, name, other) in WORKSPACES.items():
        with scored_workspace(title, files) as dg:
            report(f"Answers on {title}", list(answers(dg, name, other)))
            if title == "all":
                report("Portfolios", list(portfolios(dg)))
