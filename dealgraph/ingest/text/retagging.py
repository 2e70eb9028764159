"""This module tags stored stories again if they are of storage format 1, have older rules' tags, or lost their tags."""

from dataclasses import replace

from dealgraph.ingest.files.unparsed_rows import UnparsedRows
from dealgraph.ingest.ledger import table_schemas
from dealgraph.ingest.ledger.manifest import TAGGER_VERSION, Ledger, Source
from dealgraph.ingest.text import spacy_model, story_store
from dealgraph.ingest.text.text_buffer import StoryTextBuffer


def retag_stories(ledger: Ledger) -> Ledger:
    """Tag every version of a news source that needs it, and return the new ledger. Call it under the write lock.

    Without the model it changes nothing, so that all else still answers.
    """
    for old in ledger.versions:
        if old.kind == "news" and _needs_tagging(ledger, old) and spacy_model.is_installed():
            ledger = _retag_version(ledger, old)
    return ledger


def _needs_tagging(ledger: Ledger, version: Source) -> bool:
    """Return whether the tags are damaged or out of date, while the files to make them from are intact."""
    damaged = {path.name for path in ledger.damaged_files(version)}
    return damaged == {"tags.parquet"} or (not damaged and version.tagging < TAGGER_VERSION)


def _retag_version(ledger: Ledger, old: Source) -> Ledger:
    """Store a copy of the version with current tags, and commit it in the old one's place."""
    folder = ledger.version_folder(old)
    version = replace(old, tagging=TAGGER_VERSION)
    if old.tagging:
        articles = ledger.scan(old, "articles").collect()
        texts = story_store.read_batches(folder / "texts.parquet")
    else:  # Storage format 1 kept the texts in the table of articles.
        buffer = StoryTextBuffer()
        articles = buffer.store(map(UnparsedRows, story_store.read_batches(folder / "articles.parquet"))).frame
        texts = iter(buffer)
    with ledger.writing_version(version, {"articles": table_schemas.cast_to_schema("articles", articles)}, {}) as draft:
        story_store.write_stories(draft, articles["digest"].drop_nulls(), texts, ledger.tagged_folders)
        for report in folder.glob("*.csv"):
            (draft / report.name).write_bytes(report.read_bytes())
    return ledger.commit_versions({old.name: version})
