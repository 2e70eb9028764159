"""Trains the embeddings, on a GPU where torch sees one."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array
from torch import Tensor

from dealgraph.models.pairs import Indices

LAYERS = 3
DIMENSIONS = 64
_IN_CACHE = 2_048  # links at a time


@dataclass(frozen=True)
class Settings:
    steps: int = 150
    batch: int = 32_768
    rate: float = 0.05
    l2: float = 1e-4
    seed: int = 0


@dataclass(frozen=True)
class Links:
    """Directed links among `nodes`. Each is contrasted with a random node from `low` up to its `high`."""

    nodes: int
    sources: Indices
    targets: Indices
    low: Indices
    high: Indices

    def normalised(self) -> csr_array:
        ends = (np.concatenate([self.sources, self.targets]), np.concatenate([self.targets, self.sources]))
        adjacency = csr_array((np.ones(len(ends[0]), bool), ends), shape=(self.nodes,) * 2).astype(np.float32)
        scale = diags_array(np.maximum(adjacency.sum(axis=1), 1) ** -0.5)
        return csr_array(scale @ adjacency @ scale).sorted_indices()


def batches(links: Links, settings: Settings) -> Iterator[Indices]:
    """Rows of source, target and random contrast. Drawn by NumPy, so that a seed means the same on any device."""
    random = np.random.default_rng(settings.seed)
    for _ in range(settings.steps):
        chosen = np.sort(random.integers(len(links.sources), size=min(settings.batch, 2 * len(links.sources))))
        yield np.stack(
            [links.sources[chosen], links.targets[chosen], random.integers(links.low[chosen], links.high[chosen])]
        )


def initial(nodes: int, settings: Settings) -> Tensor:
    return 0.1 * torch.randn(nodes, DIMENSIONS, generator=torch.Generator().manual_seed(settings.seed))


def _csr(starts: Tensor, columns: Tensor, values: Tensor, nodes: int) -> Tensor:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # that sparse tensors are in beta
        return torch.sparse_csr_tensor(starts, columns, values, (nodes, nodes), check_invariants=False)


def _smoothed(adjacency: Tensor, embeddings: Tensor, spare: tuple[Tensor, Tensor]) -> Tensor:
    """The sum of the layers by Horner's rule, E + A(E + A(E + A E)), in buffers that are reused."""
    total = embeddings
    for layer in range(LAYERS):
        total = torch.addmm(embeddings, adjacency, total, out=spare[layer % 2])
    return total


def _gradient(final: Tensor, batch: Indices, out: Tensor) -> Tensor:
    """Of the summed BPR loss, in the final embeddings. It is one sparse product, in place of six scatters."""
    weights = []
    for part in torch.split(torch.from_numpy(batch).to(final.device), _IN_CACHE, dim=1):
        source, target, contrast = (final.index_select(0, nodes) for nodes in part)
        weights.append(torch.sigmoid(contrast.sub_(target).mul_(source).sum(1)))
    weight = torch.cat(weights)
    values = torch.cat([-weight, weight]).repeat(2)
    sources, others = np.tile(batch[0], 2), batch[1:].ravel()
    rows, columns = np.concatenate([sources, others]), np.concatenate([others, sources])
    # Transposing a matrix with one entry a row is a counting sort of the entries by `rows`.
    order = csr_array((np.ones(len(rows), bool), rows, np.arange(len(rows) + 1)), shape=(len(rows), len(final))).tocsc()
    parts = (order.indptr, columns[order.indices], order.indices)
    starts, cells, entries = (torch.from_numpy(part.astype(np.int32)).to(final.device) for part in parts)
    return torch.mm(_csr(starts, cells, values.index_select(0, entries), len(final)), final, out=out)


@torch.no_grad()
def train(links: Links, settings: Settings) -> NDArray[np.float32]:
    """The final embedding of every node.

    The layers are linear and A is symmetric, so the backward pass is the forward one, applied to the gradient.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    matrix = links.normalised()
    parts = (matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data.astype(np.float32))
    starts, columns, values = (torch.from_numpy(part).to(device) for part in parts)
    adjacency = _csr(starts, columns, values, links.nodes)
    embeddings = initial(links.nodes, settings).to(device)
    optimiser = torch.optim.Adam([embeddings], lr=settings.rate, fused=True)
    spare, scratch = (torch.empty_like(embeddings), torch.empty_like(embeddings)), torch.empty_like(embeddings)
    for batch in batches(links, settings):
        final = _smoothed(adjacency, embeddings, spare).div_(LAYERS + 1)
        gradient = _smoothed(adjacency, _gradient(final, batch, scratch), spare).div_((LAYERS + 1) * batch.shape[1])
        uses = torch.from_numpy(np.bincount(batch.ravel(), minlength=links.nodes)).to(device, torch.float32)
        embeddings.grad = gradient.addcmul_(embeddings, uses[:, None], value=2 * settings.l2 / batch.shape[1])
        optimiser.step()
    return _smoothed(adjacency, embeddings, spare).div_(LAYERS + 1).cpu().numpy()
