"""This module tags a version's stories, and tags stored ones again when better tags can be had.

That is so if their tags are damaged, missing as in storage format 1, made by older rules, or made by a stand-in model.
"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import polars as pl

from dealgraph.ingest.files.unparsed_rows import UnparsedRows
from dealgraph.ingest.ledger import table_schemas
from dealgraph.ingest.ledger.manifest import TAGGER_VERSION, Ledger, Source
from dealgraph.ingest.text import name_model, spacy_model, story_store
from dealgraph.ingest.text.text_buffer import StoryTextBuffer


def with_current_tagging(version: Source) -> Source:
    """Return a version of news with the `tagging` that it would get now. This may download the wanted model."""
    spacy_model.require()
    is_stand_in = name_model.usable() != name_model.wanted()
    return replace(version, tagging=-TAGGER_VERSION if is_stand_in else TAGGER_VERSION)


def write_tagged_stories(
    ledger: Ledger, version: Source, draft: Path, digests: pl.Series, texts: Iterable[pl.DataFrame]
) -> int:
    """Write a version's texts to its draft folder with the tags that it names, and return how many were new."""
    model = name_model.SPACY if version.has_stand_in_tags else name_model.wanted()
    return story_store.write_stories(draft, digests, texts, ledger.folders_with_tags_for(version), model)


def retag_stories(ledger: Ledger) -> Ledger:
    """Tag every version of a news source that needs it, and return the new ledger. Call it under the write lock.

    Without spaCy's model it changes nothing, so that all else still answers.
    """
    for old in ledger.versions:
        if old.kind == "news" and _needs_tagging(ledger, old) and spacy_model.is_installed():
            ledger = _retag_version(ledger, old)
    return ledger


def _needs_tagging(ledger: Ledger, version: Source) -> bool:
    """Return whether the tags are damaged or can be bettered, while the files to make them from are intact."""
    damaged = {path.name for path in ledger.damaged_files(version)}
    if damaged:
        return damaged == {"tags.parquet"}
    return version.has_outdated_tags or (version.has_stand_in_tags and name_model.is_on_this_machine())


def _retag_version(ledger: Ledger, old: Source) -> Ledger:
    """Store a copy of the version with current tags, and commit it in the old one's place."""
    folder = ledger.version_folder(old)
    version = with_current_tagging(old)
    if old.tagging:
        articles = ledger.scan(old, "articles").collect()
        texts = story_store.read_batches(folder / "texts.parquet")
    else:  # Storage format 1 kept the texts in the table of articles.
        buffer = StoryTextBuffer()
        articles = buffer.store(map(UnparsedRows, story_store.read_batches(folder / "articles.parquet"))).frame
        texts = iter(buffer)
    with ledger.writing_version(version, {"articles": table_schemas.cast_to_schema("articles", articles)}, {}) as draft:
        write_tagged_stories(ledger, version, draft, articles["digest"].drop_nulls(), texts)
        for report in folder.glob("*.csv"):
            (draft / report.name).write_bytes(report.read_bytes())
    return ledger.commit_versions({old.name: version})
