"""The `descriptions` job indexes what is written about each company, for searches and for finding peers."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import load_npz, save_npz

from dealgraph.errors import InputError, MissingDataError
from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs import peer_index
from dealgraph.jobs.inputs import descriptions
from dealgraph.jobs.inputs.portfolio_matrices import category_entries
from dealgraph.jobs.job import Job, JobResult, JobSettings
from dealgraph.jobs.standing_run import StandingRun, TrainingNeededError
from dealgraph.jobs.word_vectors import NO_MODEL, load_word_vectors
from dealgraph.models.descriptions.search import SearchResult, TextIndex
from dealgraph.models.descriptions.terms import Vocabulary
from dealgraph.models.descriptions.word_vectors import WordVectors
from dealgraph.workspace.atomic_files import read_json, write_json

_ARRAYS = ("text_vectors", "term_vectors", "word_vectors", "is_one_piece", "uses", "focus")
_TEXT_DIGESTS = "text-digests.parquet"


@dataclass(frozen=True)
class CompanyIndex:
    """This index has a text for each company that has a description, tags, categories, patents or stories."""

    ids: pl.Series
    texts: TextIndex
    word_vectors: str  # the name of the model

    def search(self, query: str) -> SearchResult:
        """Score every company of the index against the query."""
        return self.texts.search(query, self._model_if_at_hand)

    def _model_if_at_hand(self) -> WordVectors | None:
        """Return the word vectors, or None if they are gone. Only the words that no text has need them."""
        try:
            return None if self.word_vectors == NO_MODEL else load_word_vectors(self.word_vectors)
        except InputError:
            return None

    def save(self, folder: Path) -> None:
        """Write the index into a run's folder."""
        self.ids.to_frame().write_parquet(folder / "companies.parquet")
        self.texts.vocabulary.terms.write_parquet(folder / "terms.parquet")
        save_npz(folder / "by_term.npz", self.texts.by_term, compressed=False)
        for name in _ARRAYS:
            np.save(folder / f"{name}.npy", getattr(self.texts, name), allow_pickle=False)
        write_json(folder / "index.json", {"word_vectors": self.word_vectors})

    @classmethod
    def load(cls, folder: Path) -> "CompanyIndex":
        """Read the index from a run's folder."""
        ids, terms = (pl.read_parquet(folder / f"{name}.parquet", glob=False) for name in ("companies", "terms"))
        arrays = {name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in _ARRAYS}
        texts = TextIndex(Vocabulary(terms), load_npz(folder / "by_term.npz"), **arrays)
        return cls(ids["id"], texts, read_json(folder / "index.json")["word_vectors"])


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
