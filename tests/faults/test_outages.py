"""A Neo4j server that is down, refuses the password or drops the connection. A loopback proxy stands before it."""

import select
import signal
import socket
import socketserver
import threading
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from commands import facts, market
from support import cli_for

from dealgraph import DealGraph
from dealgraph.errors import DatabaseError
from dealgraph.ingest.ledger import Ledger

COMMIT = b"\x00\x02\xb0\x12"  # Bolt's message, in a chunk of two bytes


class Proxy(socketserver.ThreadingTCPServer):
    """Drops one connection, at the `nth` request that holds `mark`: before the server has it, or after it answers."""

    daemon_threads = True

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), None)
        self.behind = urlsplit(server.uri)
        self.front = replace(server, uri=f"bolt://127.0.0.1:{self.server_address[1]}")
        self.mark, self.nth, self.answered = b"", 0, False

    def finish_request(self, client, _):
        with suppress(OSError), socket.create_connection((self.behind.hostname, self.behind.port)) as server:
            doomed, other = False, {client: server, server: client}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                for end in select.select(list(other), [], [])[0]:
                    if not (data := end.recv(1 << 16)) or doomed:
                        return
                    if end is client and self.mark in data:
                        self.nth -= 1
                        if (doomed := self.nth == 0) and not self.answered:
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
        for command in (["ingest", write("d.csv", "name\nBrio\n")], ["refresh"], ["company", "Arvo"], ["rebuild"]):
            assert f"Cannot reach {down.uri}" in cli_for(dg, down)(*command, code=1).stderr
    said = cli_for(dg, replace(server, password="not-this-one"))("refresh", code=1).stderr
    assert "refused the login" in said
    assert "not-this-one" not in said
    assert dg.cypher("MATCH (c:Company) RETURN c.name AS name")["name"].tolist() == ["Arvo"]
    assert len(Ledger.open(dg.graph.workspace).sources) == 1


def test_ctrl_c_waits_for_the_statement_under_way(dg, request):
    done, before = [], signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def work(session):
        signal.raise_signal(signal.SIGINT)
        done.append(session.run("RETURN 1").single()[0])

    with pytest.raises(KeyboardInterrupt):
        dg.graph._session(work)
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
    drops = [(COMMIT, 3, True), (b"UNWIND", 2, False), (b"RETURN w.owner", 2, True)]
    if every:
        drops = [(mark, nth, late) for mark in (COMMIT, b"MATCH") for nth in range(1, 12, 2) for late in (False, True)]
    for proxy.mark, proxy.nth, proxy.answered in drops:
        dg.forget(path)
        with DealGraph(dg.graph.workspace.home, proxy.front) as through:
            try:
                load(through)
            except DatabaseError as error:
                assert "Nothing loaded is lost" in str(error)
                assert proxy.mark == COMMIT  # all else is sent again
                load(through)
        assert proxy.nth <= 0
        assert facts(dg) == whole
