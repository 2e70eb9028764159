"""This module trains LightGCN's embeddings, on a GPU where torch sees one.

A step runs wholly on the device. It copies nothing to or from the host, and so never waits for a GPU.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from dealgraph.models.array_types import Indices, Singles
from dealgraph.models.lightgcn.propagation import LAYERS, Propagation
from dealgraph.models.lightgcn.sparse_matrix import SparseMatrix, is_on_cpu

DIMENSIONS = 64
_LINKS_AT_ONCE_ON_CPU = 2_048  # few enough that their embeddings stay in the processor's cache


@dataclass(frozen=True)
class TrainingSettings:
    """Training takes `steps` steps of Adam at the learning `rate`, each on a `batch` of links."""

    steps: int = 150
    batch: int = 32_768
    rate: float = 0.05
    l2: float = 1e-4
    seed: int = 0


@dataclass(frozen=True)
class TrainingGraph:
    """The graph has directed links among `nodes`. A link's negative sample is a node from its `low` up to `high`."""

    nodes: int
    sources: Indices
    targets: Indices
    low: Indices
    high: Indices

    def normalised(self, device: torch.device) -> tuple[Tensor, Tensor]:
        """Return the sorted rows and columns, and the values, of A: the undirected, symmetrically normalised graph."""
        sources, targets = (torch.as_tensor(ends, device=device).long() for ends in (self.sources, self.targets))
        cells = torch.cat([sources * self.nodes + targets, targets * self.nodes + sources]).sort().values
        cells = torch.unique_consecutive(cells)
        rows = cells // self.nodes
        columns = cells - rows * self.nodes
        scale = torch.bincount(rows, minlength=self.nodes).float().rsqrt()
        return torch.stack([rows, columns]), scale[rows] * scale[columns]


def best_device() -> torch.device:
    """Return the GPU if torch sees one, and else the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def sample_batches(graph: TrainingGraph, settings: TrainingSettings, device: torch.device) -> Iterator[Tensor]:
    """Yield each step's batch as three rows: the sources, the targets and the negative samples.

    The device draws them, so a seed gives other batches on a GPU than on the CPU.
    """
    random = torch.Generator(device).manual_seed(settings.seed)
    columns = (graph.sources, graph.targets, graph.low, graph.high - graph.low)
    links = torch.stack([torch.as_tensor(column, device=device).long() for column in columns], dim=1)
    for _ in range(settings.steps):
        yield _draw_batch(links, min(settings.batch, 2 * len(links)), random)


def _draw_batch(links: Tensor, size: int, random: torch.Generator) -> Tensor:
    """Draw from the rows of `links`. Each has a source, a target, the first negative sample and how many there are."""
    for_links, for_negatives = torch.randint(2**62, (2, size), generator=random, device=links.device)
    sources, targets, low, choices = links.index_select(0, for_links % len(links)).T
    return torch.stack([sources, targets, low + for_negatives % choices])


def initial_embeddings(nodes: int, settings: TrainingSettings, device: torch.device) -> Tensor:
    """Return E[0] before training."""
    random = torch.Generator(device).manual_seed(settings.seed)
    return 0.1 * torch.randn(nodes, DIMENSIONS, generator=random, device=device)


def _gradient(sums: Tensor, batch: Tensor, out: Tensor) -> Tensor:
    """Return the gradient of the mean BPR loss in the sums of the layers, by one sparse product, not six scatters."""
    margins = []
    for part in torch.split(batch, _LINKS_AT_ONCE_ON_CPU if is_on_cpu(batch) else batch.shape[1], dim=1):
        source, target, negative = (sums.index_select(0, nodes) for nodes in part)
        margins.append(negative.sub_(target).mul_(source).sum(1))
    to_means = (LAYERS + 1) ** -2  # turns a product of two sums of layers into the product of their means
    weight = torch.cat(margins).mul_(to_means).sigmoid_().mul_(to_means / batch.shape[1])
    sources, targets, negatives = batch.int()
    rows, order = torch.cat([sources, sources, targets, negatives]).sort(stable=True)
    columns = torch.cat([targets, negatives, sources, sources]).index_select(0, order)
    values = torch.cat([-weight, weight] * 2).index_select(0, order)
    return SparseMatrix.from_entries(rows, columns, values, (len(sums), len(sums))).multiply(sums, out)


class _Trainer:
    """This holds E[0], in the order of the propagation's rows, with its optimiser and two arrays that steps reuse."""

    def __init__(self, propagation: Propagation, initial: Tensor, settings: TrainingSettings) -> None:
        self.propagation = propagation
        self.l2 = settings.l2
        self.embeddings = torch.empty_like(initial).index_copy_(0, propagation.row_of_node, initial)
        self.optimiser = torch.optim.Adam([self.embeddings], lr=settings.rate, fused=True)
        self.sums, self.gradient = torch.zeros_like(initial), torch.zeros_like(initial)

    def step(self, batch: Tensor) -> None:
        """Take a step. The layers are linear and A is symmetric, so the backward pass is the forward one again."""
        rows = self.propagation.row_of_node.index_select(0, batch.ravel())
        self.propagation.add_layers(self.embeddings, self.sums)
        _gradient(self.sums, rows.view_as(batch), self.gradient)
        self.propagation.add_layers(self.gradient, self.gradient)
        uses = self.sums.new_zeros(len(self.sums)).index_add_(0, rows, self.sums.new_ones(len(rows)))
        self.embeddings.grad = self.gradient.addcmul_(
            self.embeddings, uses[:, None], value=2 * self.l2 / batch.shape[1]
        )
        self.optimiser.step()

    def final_embeddings(self) -> Tensor:
        """Return the mean of the layers, in the order of the nodes."""
        sums = self.propagation.add_layers(self.embeddings, self.sums)
        return sums.index_select(0, self.propagation.row_of_node).div_(LAYERS + 1)


@torch.no_grad()
def train(graph: TrainingGraph, settings: TrainingSettings) -> Singles:
    """Return the final embedding of every node."""
    device = best_device()
    propagation = Propagation.from_adjacency(*graph.normalised(device), graph.nodes)
    trainer = _Trainer(propagation, initial_embeddings(graph.nodes, settings, device), settings)
    for batch in sample_batches(graph, settings, device):
        trainer.step(batch)
    return trainer.final_embeddings().cpu().numpy()
