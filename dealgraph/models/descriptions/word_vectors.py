"""Word vectors place words of like meaning near each other, such as `cardiac` and `heart`.

They are the input embeddings of a pretrained sentence encoder. Its layers are never run: on companies' descriptions,
a weighted sum of these vectors ranks buyers well, and takes a thousandth of the time.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array

from dealgraph.models.array_types import Singles, normalise_rows

_HASHED_SHAPE = (2**15, 256)


@dataclass(frozen=True)
class WordVectors:
    """These are a vector for each piece of a word, and the function that splits texts into those pieces."""

    split: Callable[[Sequence[str]], list[Sequence[int]]]
    pieces: Singles  # a row a piece, centred on their mean

    @classmethod
    def by_spelling(cls) -> "WordVectors":
        """Return vectors that need no model. Each word's is random, so only equal words are alike."""
        pieces = np.random.default_rng(0).standard_normal(_HASHED_SHAPE, np.float32)
        return cls(lambda texts: [[crc32(w.encode()) % len(pieces) for w in text.split()] for text in texts], pieces)

    @cached_property
    def unit_pieces(self) -> Singles:
        """Return the pieces' vectors at length 1."""
        return normalise_rows(self.pieces)

    def count_pieces(self, texts: Sequence[str]) -> csr_array:
        """Return how often each text has each piece."""
        pieces = self.split(texts)
        ends = np.cumsum([0, *map(len, pieces)])
        columns = np.fromiter((piece for of_text in pieces for piece in of_text), np.int32, ends[-1])
        counts = csr_array((np.ones(len(columns), np.float32), columns, ends), (len(texts), len(self.pieces)))
        counts.sum_duplicates()
        return counts

    def embed(self, texts: Sequence[str]) -> Singles:
        """Return a unit vector for each word or short phrase."""
        return normalise_rows(self.count_pieces(texts) @ self.pieces)
