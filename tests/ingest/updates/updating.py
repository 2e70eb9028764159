"""A workspace with no database, whose facts are brought up to date as `sync` does and compared with a rebuild."""

from dealgraph.graph import schema, table_cache
from dealgraph.graph.write.difference import table_digest, with_digests
from dealgraph.ingest.facts.graph_tables import build_fact_tables
from dealgraph.ingest.judgements import JudgementBatch
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.ingest.loading import forget_restore
from dealgraph.ingest.loading.loader import Loader
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.ingest.updates.derivation import derive
from dealgraph.workspace.folder import Workspace


class UpdatedWorkspace:
    """`tables` stand for the graph."""

    def __init__(self, folder):
        self.files = folder / "in"
        self.files.mkdir(parents=True)
        self.workspace = Workspace(folder / "home")
        self.tables = {}

    @property
    def ledger(self):
        return Ledger.open(self.workspace)

    def load(self, name, content, **flags):
        (self.files / name).write_text(content)
        [result] = Loader(self.ledger, ReadOptions(), **flags).load([self.files / name])
        assert result.status not in ("failed", "skipped"), result

    def forget(self, name):
        forget_restore.forget(self.ledger, name)

    def judge(self, decision, *arguments):
        batch = JudgementBatch(self.ledger)
        getattr(batch, decision)(*arguments)
        batch.ledger.commit(judgements=[*batch.ledger.judgements, *batch.judgements])

    def update(self):
        """Derive the facts, and return the derivation."""
        digests = {element.name: table_digest(rows) for element, rows in self.tables.items()}
        derivation = derive(self.ledger, digests)
        for element, rows in derivation.tables.items():
            if table_digest(rows) != digests.get(element.name):
                table_cache.save(self.workspace, element, table_digest(rows), rows)
        self.tables |= derivation.tables
        derivation.commit(digests)
        return derivation

    def update_and_compare(self):
        """Derive the facts, check them against a rebuild, and return the derivation."""
        derivation = self.update()
        for element, table in build_fact_tables(self.ledger).items():
            updated, rebuilt = (rows.sort("digest") for rows in (self.tables[element], with_digests(element, table)))
            assert updated.to_dicts() == rebuilt.to_dicts(), element.name
        return derivation

    def companies(self):
        """Return each company as the set of its spellings."""
        return list(map(set, self.tables[schema.COMPANY]["aliases"].to_list()))
