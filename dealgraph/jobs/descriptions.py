"""The `descriptions` job indexes what is written about each company, for searches and for finding peers."""

from pathlib import Path

import polars as pl

from dealgraph.errors import MissingDataError
from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs import peer_index
from dealgraph.jobs.company_index import CompanyIndex
from dealgraph.jobs.inputs import descriptions
from dealgraph.jobs.inputs.portfolio_matrices import category_entries
from dealgraph.jobs.job import Job, JobResult, JobSettings
from dealgraph.jobs.standing_run import StandingRun, TrainingNeededError
from dealgraph.jobs.word_vectors import load_word_vectors
from dealgraph.models.descriptions.search import TextIndex

_TEXT_DIGESTS = "text-digests.parquet"


def _indexed_texts(snapshot: Snapshot, profiles: pl.DataFrame) -> pl.DataFrame:
    """Return the `id` and `text` of each of these companies that has one."""
    categories = category_entries(profiles).sort("label").group_by(id="company").agg(pl.col("label").str.join(" "))
    table = profiles.select("id", text=descriptions.company_texts(snapshot, profiles))
    table = table.join(categories, on="id", how="left", maintain_order="left")
    table = table.select("id", text=pl.concat_str("text", "label", separator=" ", ignore_nulls=True))
    return table.filter(pl.col("text").str.contains(r"\p{L}{2}"))


def _run(snapshot: Snapshot, settings: JobSettings) -> JobResult:
    profiles = snapshot.profiles_as_of(snapshot.cut).filter(snapshot.table("companies")["exists"])
    table = _indexed_texts(snapshot, profiles)
    if table.is_empty():
        raise MissingDataError("It needs descriptions, tags or categories, or patents or stories with titles.")
    model = settings["word_vectors"]
    index = CompanyIndex(table["id"], TextIndex.fit(table["text"], load_word_vectors(model)), model)
    peers = peer_index.PeerIndex.build(snapshot, table, index.texts)

    def save(folder: Path) -> None:
        index.save(folder)
        peers.save(folder)
        _text_digests(table).write_parquet(folder / _TEXT_DIGESTS)

    return JobResult({}, save, snapshot.run_date(("deals", "rounds", "accounts", *descriptions.READS)))


def _update(snapshot: Snapshot, settings: JobSettings, standing: StandingRun) -> None:
    """Let the index stand unless a text or a patent has changed. Other facts hardly move a company's peers."""
    if len(standing.changes.companies("patents", "portfolios")):
        raise TrainingNeededError
    has_changed = pl.col("id").is_in(standing.changes.companies(*descriptions.READS).implode())
    indexed = pl.read_parquet(standing.folder / _TEXT_DIGESTS, glob=False).filter(has_changed)
    if not indexed.equals(_text_digests(_indexed_texts(snapshot, snapshot.profiles_as_of(None).filter(has_changed)))):
        raise TrainingNeededError


def _text_digests(texts: pl.DataFrame) -> pl.DataFrame:
    return texts.select("id", digest=pl.col("text").hash())


_READS = tuple(dict.fromkeys((*descriptions.READS, *peer_index.READS)))
JOB = Job("descriptions", _READS, _run, version=3, reads_words=True, update=_update)
