"""Ingest, every job and every query on a generated market, at two sizes. `scale.py 50000` runs one.

Each command runs as a user's does, in a process of its own. Memory is that of the process and the engine together.
Queries ask about the largest company and about a small one, and give the slower of the two.
"""

import sys
import tempfile
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import large_market
from measuring import PROGRAM, command, report, seconds, serving, timed

from dealgraph import DealGraph
from dealgraph.graph.queries.cookbook import RECIPES

SIZES = (50_000, 500_000)
ON_THE_COMMAND_LINE = ("buyers", "targets", "explain", "acquirers", "exits", "contagion", "network", "outlook")
ON_THE_COMMAND_LINE += ("company", "changes", "status", "price", "comps", "peers", "screen", "events")


def work(dg, *steps):
    for title, *arguments in steps:
        taken, peak, rows = command(dg.graph.workspace.home, *arguments)
        yield {"step": title, "s": taken, "peak MB": round(peak)}
        yield from ({"step": f"- {row['job']}", "s": row["seconds"], "peak MB": None} for row in rows if "job" in row)


def questions(name, other):
    """Each operation that only reads, with its arguments."""
    for model in ("ranker", "mass", "lightgcn"):
        yield from ((each, {"names": name}, {"model": model}) for each in ("buyers", "targets"))
    yield "explain", {"acquirer": name, "target": other}, {}
    yield from ((each, {"names": name}, {}) for each in ("outlook", "price", "peers"))
    yield "search", {"text": name[:5]}, {}
    for each in ("company", "network", "network_features", "deals", "odds", "accounts", "technologies", "comps"):
        yield each, {"name": name}, {}
    yield "neighbourhood", {"name": name}, {}
    yield "links", {"names": [name, other]}, {}
    yield from ((each, {"name": name, "other": other}, {}) for each in ("paths", "stories"))
    yield from ((each, {}, {}) for each in ("acquirers", "exits", "contagion", "watchlist", "changes", "status"))
    yield from ((each, {}, {}) for each in ("screen", "events", "sources"))


def over_http(port, operation, arguments):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", f"/api/{operation}?{urlencode(arguments, doseq=True)}")
    response = connection.getresponse()
    assert response.status == 200, response.read()
    response.read()


def answers(dg, pairs, warm_up):
    program, found = (PROGRAM, "--home", dg.graph.workspace.home), {}
    with serving(dg.graph.workspace.home) as (port, _):
        for operation, named, options in questions(*warm_up):  # each process loads its models once
            if named:
                getattr(dg, operation)(**named, **options)
                over_http(port, operation, named | options)
        for operation, named, options in (each for pair in pairs for each in questions(*pair)):
            line = [*program, operation, *named.values(), *(f"--{name}={value}" for name, value in options.items())]
            times = {
                "Python s": timed(partial(getattr(dg, operation), **named, **options))[0],
                "HTTP s": timed(partial(over_http, port, operation, named | options))[0],
                "command line s": seconds(*line, repeats=1) if operation in ON_THE_COMMAND_LINE else None,
            }
            row = found.setdefault(" ".join([operation, *options.values()]), times)
            row |= {name: max(value, row[name]) for name, value in times.items() if value}
    return [{"query": query, **times} for query, times in found.items()]


def searched(dg, count):
    """The share of LightGCN's exact top three that the graph holds."""
    ids = dg.cypher("MATCH (c:Company) RETURN c.id AS id LIMIT $count", {"count": count})["id"].tolist()
    for side, asked, rank in (("targets", "a", "rank"), ("buyers", "t", "buyer_rank")):
        stored = dg.cypher(
            f"UNWIND $ids AS id MATCH ({asked}:Company {{id: id}}) MATCH (a)-[e:GCN_SIMILAR]->(t) WHERE e.{rank} <= 3 "
            "RETURN id, a.id AS acquirer_id, t.id AS target_id",
            {"ids": ids},
        )
        exact = getattr(dg, side)(stored["id"].unique().tolist(), model="lightgcn", top=3)
        yield {"list": side, "pairs": len(exact), "stored": len(exact.merge(stored)) / len(exact)}


def measure(folder, companies):
    names = large_market.write(folder / "market", companies)
    (folder / "late.csv").write_text(f"acquirer,target,date\n{names[0]},Latecomer,{large_market.LAST}\n")
    with DealGraph(folder / "home") as dg:
        steps = [("ingest", "ingest", folder / "market"), ("refresh", "refresh")]
        report(f"Loading and scoring {companies:,} companies", list(work(dg, *steps)))
        dg.watch(names[:2])
        report("Queries", answers(dg, [(names[0], names[1]), (names[400], names[-1])], (names[300], names[-2])))
        recipes = [{"Cypher": each.title, "s": timed(partial(dg.cypher, each.query))[0]} for each in RECIPES]
        report("The cookbook", recipes)
        report("LightGCN's stored pairs", list(searched(dg, 500)))
        steps = [
            ("names review", "names", "review"),
            ("one more deal", "ingest", folder / "late.csv"),
            ("refresh again", "refresh"),
        ]
        report("Changing it", list(work(dg, *steps)))
        dg.stop()


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or SIZES):
        with tempfile.TemporaryDirectory() as name:
            measure(Path(name), size)
