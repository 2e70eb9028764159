"""A user's Cypher meets the same checks and limits on both databases."""

import asyncio
import threading
import time

import pytest
from support import single

from dealgraph.errors import DatabaseError, InputError
from dealgraph.graph.queries import cypher_guard, cypher_tokens

SCHEMA_LISTS = [
    "SHOW INDEXES",
    "SHOW RANGE INDEXES",
    "show all index yield name return name",
    "SHOW UNIQUENESS CONSTRAINTS",
    "SHOW ALL CONSTRAINTS",
]
RETURNS = [
    "RETURN a, a.name AS name, size( a.aliases ) ORDER BY name, a.id SKIP 0 LIMIT 5;",
    "return distinct a.name, a.id as `an ``id``` // limit, order",
    "RETURN [a.id, 'x, y'] AS list, {limit: 1, b: 2} AS map, a.order, a.facts AS skip LIMIT 1",
    "CALL { RETURN 1 AS one } WITH a AS `the node`, one RETURN one, `the node`",
    "RETURN a.id AS id UNION MATCH (a:Company) WHERE a.facts > $least RETURN a.name AS id",
]


@pytest.mark.parametrize(
    "statement",
    [
        *SCHEMA_LISTS,
        "SHOW FULLTEXT INDEXES",
        "SHOW NODE PROPERTY EXISTENCE CONSTRAINTS",
        "EXPLAIN CYPHER 5 runtime=slotted replan = force MATCH (n) RETURN n",
        "CYPHER 25 PROFILE OPTIONAL MATCH (n) RETURN n;",
        "/* stop */ UNWIND [1] AS start RETURN start",
        "{ RETURN 1 AS n } UNION { RETURN 2 AS n }",
    ],
)
def test_the_guard_passes(statement):
    assert cypher_guard.check(statement) is None


@pytest.mark.parametrize(
    "prefix", ["", "CYPHER 5 ", "EXPLAIN ", "PROFILE CYPHER 25 runtime=slotted ", "/* */ cypher ", "RETURN 1; ", "{"]
)
@pytest.mark.parametrize(
    "command",
    [
        "STOP DATABASE neo4j",
        "START DATABASE neo4j",
        "GRANT ROLE a TO b",
        "DRYRUN REALLOCATE DATABASES",
        "SHOW ALL ROLES",
        "SHOW USER index PRIVILEGES",
    ],
)
def test_the_guard_refuses_administration_after_any_prefix(prefix, command):
    with pytest.raises(InputError, match="only reads"):
        cypher_guard.check(prefix + command)


@pytest.mark.parametrize("statement", ["", " // nothing", "CYPHER", "CYPHER a=", "CYPHER 5 a=b", "EXPLAIN", ";"])
def test_the_guard_refuses_a_query_with_no_clause(statement):
    with pytest.raises(InputError):
        cypher_guard.check(statement)


def test_indexes_and_constraints_can_be_listed(dg, write):
    dg.ingest(write("c.csv", "name\nArvo\n"))
    for statement in SCHEMA_LISTS:
        assert any("company" in name.lower() for name in dg.cypher(statement)["name"]), statement


def test_an_answer_with_no_rows_has_the_columns_that_it_would_have_with_some(dg, write):
    dg.ingest(write("c.csv", "name\nArvo\n"))
    for clause in RETURNS:
        query = f"MATCH (a:Company) WHERE a.facts > $least {clause}"
        some, none = (dg.cypher(query, {"least": least}) for least in (-1, 99))
        assert (some.empty, none.empty) == (False, True)
        assert list(some) == list(none) == cypher_tokens.returned_columns(query)


def test_keys_are_sorted_and_columns_are_not(dg):
    answer = dg.cypher("RETURN {c: 1, a: 2, b: 3} AS z, 1 AS y")
    assert (list(answer), list(answer["z"][0])) == (["z", "y"], ["a", "b", "c"])


def test_a_date_that_python_cannot_hold_is_a_message(dg):
    with pytest.raises(InputError, match="cannot hold"):
        dg.cypher("RETURN date('+10000-01-01') AS day")


@pytest.mark.neo4j
def test_neo4j_refuses_a_write_even_without_the_guard(dg):
    with pytest.raises(DatabaseError, match="read access mode"):
        dg.graph.read_untrusted("CREATE (:Company {id: 'x'})", {}, 1)
    assert single(dg, "MATCH (n) RETURN count(n)") == 0


@pytest.mark.neo4j
def test_a_query_on_neo4j_ends_at_its_time_limit_even_if_the_server_cannot_interrupt_it(dg, host, monkeypatch):
    monkeypatch.setenv("DEALGRAPH_QUERY_SECONDS", "1.5")
    many = "range(1, 1000000)"
    try:
        for endless in (
            f"UNWIND {many} AS a UNWIND {many} AS b RETURN sum(a * b % 7)",
            f"RETURN reduce(s = 0, a IN {many} | s + reduce(t = 0, b IN {many} | t + b % 7))",
        ):
            started = time.monotonic()
            with pytest.raises(DatabaseError, match=r"limit of 1\.5 seconds"):
                dg.cypher(endless)
            assert time.monotonic() - started < 15
    finally:
        host.neo4j.kill()  # the expression would keep a core busy
        host.neo4j.start()


def test_a_query_can_be_stopped_at_any_moment(dg):
    many = "range(1, 1000000)"
    endless = f"UNWIND {many} AS a UNWIND {many} AS b RETURN sum(a * b % 7)"
    for delay in (0.0, 0.1, 0.3):
        stopping = threading.Event()
        threading.Timer(delay, stopping.set).start()
        with pytest.raises(DatabaseError, match=r"The query was stopped\.$"):
            dg.graph.read_untrusted(endless, {}, 1, stopping)
    assert single(dg, "RETURN 1") == 1


def test_a_query_runs_within_an_event_loop_as_in_a_notebook(dg):
    async def ask():
        return single(dg, "RETURN 1")

    assert asyncio.run(ask()) == 1
