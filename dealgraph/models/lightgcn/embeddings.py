"""This module scores pairs of firms by the embeddings that LightGCN has learned."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array

from dealgraph.errors import MissingDataError
from dealgraph.models.array_types import Flags, Floats, Indices, Singles, TopLists, batch_slices, normalise_rows
from dealgraph.models.row_map import RowMap, differing_rows
from dealgraph.runtime.optional_dependencies import has_torch

# These are the powers of the acquirer's and the target's lengths that multiply the cosine of their embeddings.
# `projection` orders an acquirer's targets as the cosine does, and a target's buyers as the dot product does.
SCORINGS = {"projection": (1, 0), "cosine": (0, 0), "dot": (1, 1)}
_NO_TORCH = "LightGCN needs PyTorch, which is not installed. On an Intel Mac, conda-forge has it."


@dataclass(frozen=True)
class LightGCN:
    """This `PairModel` scores a pair by the dot product of its rows in `acquirers` and `targets`."""

    acquirers: Singles
    targets: Singles
    technologies: Singles
    portfolios: csr_array

    @staticmethod
    def embed(
        portfolios: csr_array, members: Flags, deals: tuple[Indices, Indices] | None = None, **settings: Any
    ) -> tuple[Singles, Singles]:
        """Train on the members' portfolios and the deals. Return the embeddings of the firms and of the technologies.

        A firm outside that graph gets what one layer would give it. `settings` are fields of `TrainingSettings`.
        """
        if not has_torch():
            raise MissingDataError(_NO_TORCH)
        from dealgraph.models.lightgcn import training  # torch is slow to import, and answers do without it

        # The nodes are the firms that have a link, followed by the technologies that have one.
        buyers, bought = deals or (np.empty(0, np.int64),) * 2
        holdings = portfolios.tocoo()
        kept = members[holdings.row] & (holdings.data > 0)
        firms, firm_nodes = np.unique(np.concatenate([holdings.row[kept], buyers, bought]), return_inverse=True)
        used, technology_nodes = np.unique(holdings.col[kept], return_inverse=True)
        nodes = len(firms) + len(used)
        sources, bought_nodes = np.split(firm_nodes, [len(technology_nodes) + len(buyers)])
        targets = np.concatenate([len(firms) + technology_nodes, bought_nodes])
        order = np.lexsort((targets, sources))
        to_firm = targets[order] < len(firms)
        low, high = np.where(to_firm, 0, len(firms)), np.where(to_firm, len(firms), nodes)
        graph = training.TrainingGraph(nodes, sources[order], targets[order], low, high)
        trained = np.empty((0, training.DIMENSIONS), np.float32)
        if len(sources):
            trained = training.train(graph, training.TrainingSettings(**settings))

        technologies = np.zeros((portfolios.shape[1], training.DIMENSIONS), np.float32)
        technologies[used] = trained[len(firms) :]
        embeddings = _one_layer(portfolios, technologies, portfolios[members])
        embeddings[firms] = trained[: len(firms)]
        return embeddings, technologies

    @classmethod
    def from_embeddings(cls, embedded: tuple[Singles, Singles], portfolios: csr_array, scoring: str) -> "LightGCN":
        """Build the model from the result of `embed`, with one of the `SCORINGS`."""
        firms, technologies = embedded
        directions = normalise_rows(firms)
        acquirers, targets = (firms if power else directions for power in SCORINGS[scoring])
        return cls(acquirers, targets, technologies, portfolios)

    def with_portfolios(self, rows: RowMap, portfolios: csr_array, scoring: str) -> "LightGCN":
        """Return the model for later portfolios, without training.

        A new holder gets what one layer gives it. Another moves by as much as its new technologies move that.
        """
        before = rows.matrix(self.portfolios)
        changed = np.flatnonzero(differing_rows(before > 0, portfolios > 0))
        acquirers, targets = rows.array(self.acquirers), rows.array(self.targets)
        was, now = (_one_layer(held[changed], self.technologies, portfolios) for held in (before, portfolios))
        # Where only directions are stored, an embedding is taken to be as long as its one layer.
        lengths = 1 if SCORINGS[scoring][0] else np.linalg.norm(was, axis=1, keepdims=True)
        placed = self.from_embeddings(
            (acquirers[changed] * lengths + now - was, self.technologies), portfolios, scoring
        )
        acquirers[changed], targets[changed] = placed.acquirers, placed.targets
        return replace(placed, acquirers=acquirers, targets=targets)

    def _queries_and_items(self, as_acquirer: bool) -> tuple[Singles, Singles]:
        return (self.acquirers, self.targets) if as_acquirer else (self.targets, self.acquirers)

    def pairs(self, acquirers: Indices, targets: Indices) -> Floats:
        """Return the score of each pair."""
        sides = ((self.acquirers[acquirers[part]], self.targets[targets[part]]) for part in batch_slices(len(targets)))
        return np.concatenate([np.empty(0), *(np.einsum("ij,ij->i", *vectors) for vectors in sides)])

    def partners(self, firm: int, as_acquirer: bool) -> tuple[Indices, Floats]:
        """Return every firm that has a portfolio, and its score with `firm`."""
        queries, items = self._queries_and_items(as_acquirer)
        others = np.flatnonzero(np.diff(self.portfolios.indptr))
        return others, (items @ queries[firm])[others].astype(float)

    def top(self, firms: Indices, as_acquirer: bool, count: int, candidates: Flags, barred: csr_array) -> TopLists:
        """Return each firm's best `count` partners, among the candidates that its row of `barred` lacks."""
        # Numba is slow to import, and answers do without it.
        from dealgraph.models.lightgcn.inner_product_search import top_items

        queries, items = self._queries_and_items(as_acquirer)
        order = np.flatnonzero(candidates & (np.diff(self.portfolios.indptr) > 0))
        bars = csr_array(barred + eye_array(len(candidates), dtype=bool))[firms][:, order]
        top = TopLists.from_padded(firms, *top_items(queries[firms], items[order], count, bars))
        return replace(top, partner=order[top.partner])

    def nearest_technologies(self, acquirer: int, target: int, count: int) -> list[tuple[int, int, float]]:
        """Return the target's main technologies, each with the acquirer's nearest and their cosine, closest first."""

        def main_technologies(firm: int, most: int) -> Indices:
            row = self.portfolios[[firm]]
            return np.asarray(row.indices[np.argsort(-row.data, kind="stable")[:most]])

        ours, theirs = main_technologies(acquirer, 2_000), main_technologies(target, 10)
        cosines = normalise_rows(self.technologies[theirs]) @ normalise_rows(self.technologies[ours]).T
        cosines[theirs[:, None] == ours] = 2  # a shared one is nearer than any other
        nearest, closeness = ours[cosines.argmax(axis=1)], cosines.max(axis=1)
        closest = np.argsort(-closeness, kind="stable")[:count]
        return [(int(theirs[row]), int(nearest[row]), min(float(closeness[row]), 1)) for row in closest]

    def arrays(self) -> dict[str, Any]:
        """Return the model as named arrays, which `from_arrays` reads back."""
        matrix = self.portfolios
        vectors = {"acquirers": self.acquirers, "targets": self.targets, "technologies": self.technologies}
        return vectors | {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr}

    @classmethod
    def from_arrays(cls, arrays: Any) -> "LightGCN":
        acquirers, technologies = arrays["acquirers"], arrays["technologies"]
        matrix = csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), (len(acquirers), len(technologies)))
        return cls(acquirers, arrays["targets"], technologies, matrix)


def _one_layer(portfolios: csr_array, technologies: Singles, market: csr_array) -> Singles:
    """Return what one layer gives firms with these portfolios, where `market` has those of all holders."""
    present = (portfolios > 0).astype(np.float32)
    holders, degrees = np.maximum((market > 0).sum(axis=0), 1), np.maximum(present.sum(axis=1), 1)
    return np.asarray(present @ (technologies / np.sqrt(holders)[:, None]) / np.sqrt(degrees)[:, None], np.float32)
