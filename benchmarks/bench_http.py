"""Answers over HTTP to 16 clients, beside the Cypher of the stored answer through the bare driver.

`first` asks about each company once, so the server works each answer out; `again` repeats those questions.
Give workspaces that have been refreshed as arguments, or it builds a small and a large one.
"""

import json
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPConnection
from itertools import islice, pairwise
from pathlib import Path

import neo4j
import numpy as np
from databases import scored_workspace
from measuring import ALL_SOURCES, report, serving

from dealgraph import DealGraph

CLIENTS, COMPANIES, WARM_UP = 16, 320, 100
WORKSPACES = {"study": ("patent-study/portfolios.csv.gz", "patent-study/deals.csv"), "all": ALL_SOURCES}
BUYERS = "MATCH (c:Company)-[:ACQUIRED]->() RETURN DISTINCT c.id AS id ORDER BY id"
CURRENT = "MATCH (r:Run {job: $job, current: true}) MATCH (:Company {id: $id})"
# For each answer: its address, its job, and Cypher that gives the same companies.
ANSWERS = {
    "deals": (
        "deals?name={}",
        None,
        "MATCH (:Company {id: $id})-[e:ACQUIRED]-(o:Company) "
        "RETURN o.id AS company_id, o.name, e.date, e.price, e.currency, e.origins ORDER BY e.date DESC",
    ),
    "targets, mass": (
        "targets?model=mass&top=5&names={}",
        "mass",
        f"{CURRENT}-[e:MASS_SIMILAR]->(o:Company) WHERE e.run = r.id AND e.rank <= 5 "
        "RETURN o.id AS target_id, o.name, e.rank, e.score, e.shared, e.as_of ORDER BY e.rank",
    ),
    "targets, ranker": (
        "targets?model=ranker&top=5&names={}",
        "deals",
        f"{CURRENT}-[e:MAY_ACQUIRE]->(o:Company) WHERE e.run = r.id AND e.rank <= 5 "
        "RETURN o.id AS target_id, o.name, e.rank, e.score, e.probability, e.as_of ORDER BY e.rank",
    ),
}


def p95(ask, companies):
    """Milliseconds, with each client asking again as soon as it has its answer; and the answers."""

    def timed(company):
        started = time.perf_counter()
        return ask(company), 1000 * (time.perf_counter() - started)

    with ThreadPoolExecutor(CLIENTS) as pool:
        answers, times = zip(*pool.map(timed, companies), strict=True)
    return float(np.percentile(times, 95)), answers


def over_http(port, address, own, company):
    own.connection = getattr(own, "connection", None) or HTTPConnection("127.0.0.1", port)
    own.connection.request("GET", f"/api/{address.format(company)}")
    return json.loads(own.connection.getresponse().read())["rows"]


def through_driver(driver, query, job, company):
    with driver.session(database="neo4j") as session:
        return session.run(query, id=company, job=job).data()


def compare(driver, port, address, job, query):
    bare = partial(through_driver, driver, query, job)
    companies = [row["id"] for row in through_driver(driver, BUYERS, None, None)]
    companies = list(islice(filter(bare, companies), WARM_UP + COMPANIES))
    if not companies:
        return None
    spare = min(WARM_UP, len(companies) // 4)
    ours, asked = partial(over_http, port, address, threading.local()), companies[spare : spare + COMPANIES]
    p95(ours, companies[:spare])
    (first, answers), (peer, expected) = p95(ours, asked), p95(bare, asked)
    again = p95(ours, asked)[0]
    field = next(iter(expected[0][0]))
    same = [
        {row[field] for row in theirs} <= {row[field] for row in mine}
        for mine, theirs in zip(answers, expected, strict=True)
    ]
    figures = {"driver p95 ms": peer, "first": first, "first ratio": first / peer, "again": again}
    return {"companies": len(asked), **figures, "again ratio": again / peer, "same": np.mean(same)}


def between_buyers(driver, port):
    """Time `paths` from each buyer to the next. No Cypher gives the same answer, so it is compared with a list."""
    buyers = [row["id"] for row in through_driver(driver, BUYERS, None, None)]
    pairs = [f"name={name}&other={other}" for name, other in pairwise(buyers)][: WARM_UP + COMPANIES]
    spare = min(WARM_UP, len(pairs) // 4)
    ask = partial(over_http, port, "paths?{}", threading.local())
    p95(ask, pairs[:spare])
    return {"companies": len(pairs[spare:]), "first": p95(ask, pairs[spare:])[0], "again": p95(ask, pairs[spare:])[0]}


def measure(name, home):
    with serving(home) as (port, server), DealGraph(home) as dg:
        engine = dg.graph.engine.running_state()
        with neo4j.GraphDatabase.driver(engine["uri"], auth=("reader", engine["reader"])) as driver:
            for answer, question in ANSWERS.items():
                if figures := compare(driver, port, *question):
                    memory = server.memory_info().rss / 1e6
                    yield {"workspace": name, "answer": answer, **figures, "server MB": round(memory)}
            yield {"workspace": name, "answer": "paths", **between_buyers(driver, port)}


def built(name):
    with scored_workspace(name, WORKSPACES[name]) as dg:
        yield from measure(name, dg.graph.workspace.home)


if __name__ == "__main__":
    given = [measure(Path(home).name, home) for home in sys.argv[1:]]
    report(f"p95 of {CLIENTS} clients", [row for rows in given or map(built, WORKSPACES) for row in rows])
