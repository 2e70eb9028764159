"""On a cluster, bookmarks keep a read from missing an earlier write. One server shows what each request carries."""

from dataclasses import replace

import neo4j
import pytest
from support import single

from dealgraph import DealGraph
from dealgraph.graph import versioning


@pytest.fixture
def sessions(monkeypatch):
    """This list gets the access mode and the bookmarks with which each session begins."""
    opened = []
    session, async_session = neo4j.Driver.session, neo4j.AsyncDriver.session

    def recording(driver, **options):
        opened.append((options["default_access_mode"], set(options["bookmark_manager"].get_bookmarks())))
        return session(driver, **options)

    def recording_async(driver, **options):
        opened.append((options["default_access_mode"], set(options["bookmarks"].raw_values)))
        return async_session(driver, **options)

    monkeypatch.setattr(neo4j.Driver, "session", recording)
    monkeypatch.setattr(neo4j.AsyncDriver, "session", recording_async)
    return opened


@pytest.mark.neo4j
@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_reads_and_users_queries_carry_the_bookmark_of_the_last_write(dg, server, write, sessions, scheme):
    with DealGraph(dg.graph.workspace.home, replace(server, uri=server.uri.replace("bolt", scheme))) as client:
        client.ingest(write("c.csv", "name\nArvo\n"))
        client.graph.write("CREATE (:Tally)")
        before_write = sessions[-1][1]
        sessions.clear()
        assert client.graph.read_untrusted("MATCH (t:Tally) RETURN count(t) AS n", {}, 1)[1][0]["n"] == 1
        assert client.graph.read("MATCH (t:Tally) RETURN count(t) AS n") == [{"n": 1}]
        (_, query_bookmarks), (_, read_bookmarks) = sessions
        assert query_bookmarks == read_bookmarks
        assert read_bookmarks - before_write
        assert single(client, "MATCH (c:Company) RETURN c.name") == "Arvo"


def test_a_writer_reads_the_graph_version_from_the_leader(dg, sessions):
    versioning.claim(dg.graph)
    sessions.clear()
    versioning.claim(dg.graph)
    versioning.read(dg.graph)
    assert [mode for mode, _ in sessions] == [neo4j.WRITE_ACCESS, neo4j.READ_ACCESS]
