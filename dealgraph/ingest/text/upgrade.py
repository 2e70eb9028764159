"""Tags stories that were stored untagged, in storage format 1, or by older rules."""

from dataclasses import replace

from dealgraph.ingest import tables
from dealgraph.ingest.ledger import TAGGING, Ledger
from dealgraph.ingest.sheet import Chunk
from dealgraph.ingest.text import archive, english
from dealgraph.ingest.text.spool import Spool


def tagged(ledger: Ledger) -> Ledger:
    """Call it under the write lock. Without the model it changes nothing, so that all else still answers."""
    for old in ledger.untagged if english.installed() else []:
        folder, source = ledger.files(old), replace(old, tagging=TAGGING)
        if old.tagging:
            articles, texts = ledger.scan(old, "articles").collect(), archive.batches(folder / "texts.parquet")
        else:
            spool = Spool()
            articles = spool.take(map(Chunk, archive.batches(folder / "articles.parquet"))).frame
            texts = iter(spool)
        archive.write(ledger.files(source), articles["digest"].drop_nulls(), texts, ledger.tagged_folders)
        for report in folder.glob("*.csv"):
            (ledger.files(source) / report.name).write_bytes(report.read_bytes())
        others = [other for other in ledger.sources if other != old]
        ledger = ledger.add(source, {"articles": tables.conform("articles", articles)}, {}, others)
    return ledger
