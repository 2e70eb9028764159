"""Ways to load files without a database, and to look at a whole graph."""

import io
import tempfile
import zipfile
from contextlib import ExitStack
from pathlib import Path

import polars as pl
from typer.testing import CliRunner

from dealgraph import DealGraph
from dealgraph.api.web import app as web
from dealgraph.api.web.access import Access
from dealgraph.cli.main import app
from dealgraph.graph import bulk, schema, table_cache, versioning
from dealgraph.graph.snapshot import FactTables
from dealgraph.ingest.facts.graph_tables import build_fact_tables
from dealgraph.ingest.facts.ledger_rows import read_ledger_rows
from dealgraph.ingest.identity import companies
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.ingest.loading.loader import Loader
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.workspace.folder import Workspace

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests/fixtures"


class Loaded:
    """Paths, read into a throwaway ledger, with the graph's tables that follow from them."""

    def __init__(self, *paths, **options):
        self._folder = tempfile.TemporaryDirectory()
        ledger = Ledger.open(Workspace(Path(self._folder.name)))
        loader = Loader(ledger, ReadOptions(**options), dry_run=False, keep_old=False)
        self.outcomes = loader.load(paths)
        self.outcome = self.outcomes[0]
        self.ledger = loader.ledger
        self._tables = None

    def table(self, element):
        self._tables = self._tables or build_fact_tables(self.ledger)
        return self._tables[element]

    def facts(self, monkeypatch):
        """Return the tables that jobs read. They come straight from the ledger, which spares the database."""

        def read(graph, state, element, columns):
            rows = self.table(element).sort(element.keys)
            return rows.select(pl.col(c).cast(element.columns[c]) for c in (*element.keys, *columns))

        monkeypatch.setattr(table_cache, "read", read)
        monkeypatch.setattr(versioning, "read", lambda graph: None)
        return FactTables(None)

    def identity(self):
        return companies.link_companies(read_ledger_rows(self.ledger), [])

    def rows(self, element, *columns):
        """Sorted tuples, with the names of companies in place of their ids."""
        names = dict(self.table(schema.COMPANY).select("id", "name").iter_rows())
        rows = [
            tuple(names.get(row[c], row[c]) if c in ("start", "end") else row[c] for c in columns)
            for row in self.table(element).iter_rows(named=True)
        ]
        return sorted(rows, key=str)

    def deals(self, *columns):
        return self.rows(schema.ACQUIRED, "start", "end", *columns)

    def companies(self):
        """Each company as the set of its spellings."""
        return sorted(map(set, self.table(schema.COMPANY)["aliases"].to_list()), key=sorted)

    @property
    def error(self):
        assert self.outcome.status == "failed"
        assert not self.ledger.sources
        return self.outcome.notes[0]


def wipe(dg):
    for statement in ("MATCH ()-[e]->() WITH e", "MATCH (e) WITH e"):
        while dg.graph.write(f"{statement} LIMIT 20000 DELETE e RETURN count(*) AS n")[0]["n"]:
            pass


def dump(dg, *, leave_out=()):
    """Every node and relationship with every property, as the database returns them."""
    found = {}
    for element in schema.ELEMENTS:
        columns = [name for name in element.properties if name not in leave_out]
        rows = bulk.read(dg.graph, element, columns)
        if "run" in leave_out:  # a run's own nodes have it in their ids too
            rows = rows.with_columns(pl.col(element.keys).str.replace(r"^\w+-\w{16}:", ""))
        found[element.name] = sorted(rows.rows(), key=str)
    return found


def single(dg, query, **parameters):
    return dg.cypher(query, parameters).iloc[0, 0]


def cli_for(dg, server):
    """The command line, on the workspace of `dg`."""
    variables = {
        "DEALGRAPH_HOME": str(dg.graph.workspace.home),
        "NEO4J_URI": server.uri,
        "NEO4J_USERNAME": server.username,
        "NEO4J_PASSWORD": server.password,
        "NEO4J_DATABASE": server.database,
    }

    def run(*arguments, code=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), env=variables, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


def openapi_of(home):
    with DealGraph(home) as dg, ExitStack() as cleanup:
        return web.create(dg.reader, Access(), cleanup).openapi()


def zipped(members):
    """Return the bytes of a zip archive that holds each content under its name."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()
