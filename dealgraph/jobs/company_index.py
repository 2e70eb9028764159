"""The `descriptions` job stores this index, in which companies are searched for in a user's own words."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import load_npz, save_npz

from dealgraph.errors import InputError
from dealgraph.jobs.word_vectors import NO_MODEL, load_word_vectors
from dealgraph.models.descriptions.search import SearchResult, TextIndex
from dealgraph.models.descriptions.terms import Vocabulary
from dealgraph.models.descriptions.word_vectors import WordVectors
from dealgraph.workspace.atomic_files import read_json, write_json

_ARRAYS = ("text_vectors", "term_vectors", "word_vectors", "is_one_piece", "uses", "focus")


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
