"""Neo4j's own plans show that the product finds a node by its id in an index, and never by a scan."""

import json
import re

import neo4j
import pytest
from questions import ask, questions
from serving import served

pytestmark = pytest.mark.neo4j


def operators(plan):
    yield plan["operatorType"].partition("@")[0]
    for child in plan.get("children", []):
        yield from operators(child)


def check_plans(server, log):
    """Assert that each logged statement that is given ids seeks them. Return those statements."""
    statements = {json.loads(line) for line in log.read_text().splitlines()}
    lookups = {each for each in statements if re.search(r"\$(ids?|pairs|rows)\b", each) and "MATCH" in each}
    login = (server.username, server.password)
    with neo4j.GraphDatabase.driver(server.uri, auth=login, notifications_min_severity="OFF") as driver:
        for statement in lookups:
            used = list(operators(driver.execute_query(f"EXPLAIN {statement}").summary.plan))
            assert any("UniqueIndexSeek" in name for name in used), (statement, used)
            assert not any("Scan" in name for name in used), (statement, used)
    return lookups


def test_the_lookups_of_every_route(fictional, names, tmp_path):
    log = tmp_path / "statements.jsonl"
    with served(fictional, "--no-schedule", DEALGRAPH_QUERY_LOG=str(log)) as client:
        for route, requests in questions(names).items():
            for arguments in requests:
                ask(client, route, arguments)
    assert len(check_plans(fictional.graph.server, log)) > 40


def test_the_writes_that_create_change_and_delete(market, write, tmp_path, monkeypatch):
    log = tmp_path / "statements.jsonl"
    monkeypatch.setenv("DEALGRAPH_QUERY_LOG", str(log))
    market.ingest(write("more.csv", "acquirer,target,date\nBrio,Zest,2014\n"))
    market.rebuild()
    checked = check_plans(market.graph.server, log)
    for clause in ("CREATE (a)", "SET e.", "DETACH DELETE", "AS old DELETE"):
        assert any(clause in statement for statement in checked), clause
