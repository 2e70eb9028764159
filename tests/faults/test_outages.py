"""The server is down, refuses the password, drops the connection or restarts. Most tests put a proxy before it."""

import select
import shutil
import signal
import socket
import socketserver
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import product
from urllib.parse import urlsplit

import neo4j
import pytest
from commands import facts, market
from serving import served
from support import cli_for, single

from dealgraph import DealGraph
from dealgraph.errors import DatabaseError
from dealgraph.graph import bulk, connection, versioning
from dealgraph.graph.connection import Graph, UnreachableError
from dealgraph.ingest.ledger.manifest import Ledger

COMMIT = b"\x00\x02\xb0\x12"  # Bolt's message, in a chunk of two bytes


class Proxy(socketserver.ThreadingTCPServer):
    """The proxy drops one connection, at the `nth` request that holds `mark`.

    It does so before the server has the request or, with `answered`, after the server answers. With `stalls`, it leaves
    that connection open and silent instead. While `down`, it drops every connection.
    """

    daemon_threads = True

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), None)
        self.behind = urlsplit(server.uri)
        self.front = replace(server, uri=f"bolt://127.0.0.1:{self.server_address[1]}")
        self.mark, self.nth, self.answered = b"", 0, False
        self.stalls = self.down = False

    def finish_request(self, client, _):
        with suppress(OSError), socket.create_connection((self.behind.hostname, self.behind.port)) as server:
            doomed, other = False, {client: server, server: client}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                for end in select.select(list(other), [], [])[0]:
                    if not (data := end.recv(1 << 16)) or doomed or self.down:
                        return
                    if end is client and self.mark in data:
                        self.nth -= 1
                        if (doomed := self.nth == 0) and not self.answered:
                            while self.stalls and client.recv(1 << 16):
                                pass
                            return
                    other[end].sendall(data)


@pytest.fixture
def proxy(server):
    with Proxy(server) as listening:
        threading.Thread(target=listening.serve_forever, args=[0.05], daemon=True).start()
        yield listening
        listening.shutdown()


def test_a_server_that_is_down_or_refuses_the_password(dg, server, write):
    dg.ingest(write("c.csv", "name\nArvo\n"))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = replace(server, uri=f"bolt://127.0.0.1:{closed.getsockname()[1]}")
        started = time.monotonic()
        for command in (["ingest", write("d.csv", "name\nBrio\n")], ["refresh"], ["company", "Arvo"], ["rebuild"]):
            assert f"Cannot reach {down.uri}" in cli_for(dg, down)(*command, code=1).stderr
        assert time.monotonic() - started < connection.SERVER_RETRY_SECONDS / 3
    stderr = cli_for(dg, replace(server, password="not-this-one"))("refresh", code=1).stderr
    assert "refused the login" in stderr
    assert "not-this-one" not in stderr
    assert dg.cypher("MATCH (c:Company) RETURN c.name AS name")["name"].tolist() == ["Arvo"]
    assert len(Ledger.open(dg.graph.workspace).sources) == 1


def test_ctrl_c_waits_for_the_statement_under_way(dg, request):
    done, before = [], signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def work(session):
        signal.raise_signal(signal.SIGINT)
        done.append(session.run("RETURN 1").single()[0])

    with pytest.raises(KeyboardInterrupt):
        dg.graph._attempt(work, neo4j.READ_ACCESS)
    assert done == [1]
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("every", [False, pytest.param(True, marks=pytest.mark.long)])
def test_a_dropped_connection_neither_loses_nor_doubles_a_fact(dg, proxy, tmp_path, every):
    path = market(tmp_path / "files", 0)[1]

    def load(through):
        through.ingest(path)
        through.refresh("mass")

    load(dg)
    whole = facts(dg)

    def load_with_drop(mark, nth, answered):
        """Return whether the load had that many such requests."""
        proxy.mark, proxy.nth, proxy.answered = mark, nth, answered
        dg.forget(path)
        with DealGraph(dg.graph.workspace.home, proxy.front) as through:
            load(through)
        assert facts(dg) == whole
        return proxy.nth <= 0

    drops = [(COMMIT, 3, True), (COMMIT, 5, True), (COMMIT, 5, False), (b"UNWIND", 2, False), (b"w.owner", 2, True)]
    assert all(load_with_drop(*drop) for drop in drops)
    for mark, answered in product((COMMIT, b"MATCH"), (False, True)) if every else ():
        assert next((nth for nth in range(1, 12) if not load_with_drop(mark, nth, answered)), 12) > 5


@pytest.mark.parametrize("answered", [False, True])
def test_a_write_is_made_once_whether_or_not_its_lost_commit_arrived(dg, proxy, answered):
    versioning.claim(dg.graph)
    proxy.mark, proxy.nth, proxy.answered = COMMIT, 1, answered
    with DealGraph(dg.graph.workspace.home, proxy.front) as through:
        through.graph.write("CREATE (:Tally)", once=True)
    assert proxy.nth < 0
    assert single(dg, "MATCH (t:Tally) RETURN count(t)") == 1


def test_a_server_that_stays_away_is_waited_for_once_and_then_given_up(dg, proxy, monkeypatch):
    monkeypatch.setattr(connection, "SERVER_RETRY_SECONDS", 2)
    with DealGraph(dg.graph.workspace.home, proxy.front) as through:
        versioning.claim(through.graph)
        proxy.down, seconds = True, []
        for _ in range(2):
            started = time.monotonic()
            with pytest.raises(UnreachableError, match="Nothing loaded is lost"):
                versioning.write(through.graph, None, {})
            seconds.append(time.monotonic() - started)
        assert seconds[1] < 2 < seconds[0] < 20
        proxy.down = False
        assert versioning.read(through.graph).owner == dg.graph.workspace.id


def test_an_address_that_accepts_and_never_speaks_is_unreachable(server, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        mute = replace(server, uri=f"bolt://127.0.0.1:{silent.getsockname()[1]}")
        started = time.monotonic()
        with DealGraph(tmp_path, mute) as dg, pytest.raises(UnreachableError, match=mute.uri):
            dg.status()
    assert time.monotonic() - started < 20


def test_http_clients_are_told_of_an_outage_and_served_again_after_it(dg, proxy, write):
    dg.ingest(write("c.csv", "name\nArvo\n"))
    with DealGraph(dg.graph.workspace.home, proxy.front) as through, served(through, "--no-schedule") as client:
        for proxy.down, status in ((True, 503), (False, 200)):
            for route in ("health", "company?name=Arvo"):
                assert client.get(f"/api/{route}", timeout=20).status_code == status


def test_a_query_ends_at_its_time_limit_even_if_the_server_says_nothing(dg, proxy, monkeypatch):
    monkeypatch.setenv("DEALGRAPH_QUERY_SECONDS", "0.5")
    monkeypatch.setattr(connection, "QUERY_GRACE_SECONDS", 0.5)
    proxy.mark, proxy.nth, proxy.stalls = b"AS stalled", 1, True
    with DealGraph(dg.graph.workspace.home, proxy.front) as through:
        with pytest.raises(DatabaseError, match=r"limit of 0\.5 seconds"):
            through.cypher("RETURN 1 AS stalled")
        monkeypatch.delenv("DEALGRAPH_QUERY_SECONDS")
        assert single(through, "RETURN 2") == 2


@pytest.mark.neo4j
@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_an_ingest_outlasts_a_restart_of_the_server(dg, host, tmp_path, monkeypatch, ending):
    path = market(tmp_path / "files", 0)[1]
    dg.ingest(path)
    whole, batches, write = facts(dg), [], Graph.write
    dg.forget(path)

    def restart():
        getattr(host.neo4j, ending)()
        host.neo4j.start()

    def restarting(graph, statement, **parameters):
        if "FILED" in statement:
            batches.append(pool.submit(restart) if len(batches) == 2 else None)
            # From here the batches are slow, so that the server ends during one.
            if len(batches) > 2 and not batches[2].done():
                statement = f"UNWIND range(1, 20000000) AS n WITH sum(n % 7) AS delay {statement}"
        return write(graph, statement, **parameters)

    monkeypatch.setattr(bulk, "BATCH_ROWS", 5)
    monkeypatch.setattr(connection, "SERVER_RETRY_SECONDS", 200)  # a busy machine may start it slowly
    monkeypatch.setattr(Graph, "write", restarting)
    with ThreadPoolExecutor(1) as pool:
        dg.ingest(path)
        assert batches[2].done()
    batches[2].result()
    assert facts(dg) == whole


@pytest.mark.neo4j
def test_a_server_restored_from_an_older_backup_is_brought_up_to_date(dg, host, write, tmp_path):
    dg.ingest(write("c.csv", "name\nArvo\n"))
    data = host.neo4j.home / "data"
    shutil.copytree(data, tmp_path / "older")
    dg.ingest(write("d.csv", "name\nBrio\n"))
    host.neo4j.kill()
    shutil.rmtree(data)
    shutil.move(tmp_path / "older", data)
    host.neo4j.start()
    assert dg.company("Brio")["company"].tolist() == ["Brio"]
