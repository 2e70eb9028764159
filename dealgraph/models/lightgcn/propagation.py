"""This module works out the sum of LightGCN's layers, E + A E + A^2 E + ..., with few passes over memory.

Most nodes are firms with a few links, none of them to another such firm. Call those nodes outer, and the rest core.
With the core first, A = [[C, B^T], [B, 0]]. Horner's rule, T[k+1] = E + A T[k], then needs only the core's rows:

    T[k+1][core] = E[core] + B^T E[outer] + C T[k][core] + B^T B T[k-1][core]         T[0] = E and T[-1] = 0
    T[k+1][outer] = E[outer] + B T[k][core]

So the outer rows are read and written once, and not once a layer.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from dealgraph.models.lightgcn.sparse_matrix import SparseMatrix

LAYERS = 3
_MOST_OUTER_LINKS = 8  # an outer node adds the square of its number of links to the entries of B^T B


@dataclass(frozen=True)
class Propagation:
    """This holds the blocks of A. Its embeddings have the core first, so node i is in row `row_of_node[i]`."""

    row_of_node: Tensor
    within_core: SparseMatrix  # C
    to_outer: SparseMatrix  # B
    to_core: SparseMatrix  # B^T
    through_outer: SparseMatrix  # B^T B

    @classmethod
    def from_adjacency(cls, ends: Tensor, values: Tensor, nodes: int) -> "Propagation":
        """Split the symmetric matrix A. `ends` has the row and the column of each of its `values`, sorted."""
        is_outer = _outer_nodes(ends, nodes)
        outer = int(is_outer.sum())
        core = nodes - outer
        number = torch.where(is_outer, is_outer.cumsum(0), (~is_outer).cumsum(0)) - 1  # among the nodes of its kind
        from_outer, to_outer = is_outer[ends]

        def block(is_inside: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            entries = is_inside.nonzero()[:, 0]
            return number[ends[0][entries]], number[ends[1][entries]], values[entries]

        b = block(from_outer)
        return cls(
            row_of_node=number + core * is_outer,
            within_core=SparseMatrix.from_entries(*block(~from_outer & ~to_outer), (core, core)),
            to_outer=SparseMatrix.from_entries(*b, (outer, core)),
            to_core=SparseMatrix.from_entries(*block(to_outer), (core, outer)),
            through_outer=SparseMatrix.from_entries(*_gram_entries(*b, core), (core, core)),
        )

    def add_layers(self, embeddings: Tensor, out: Tensor) -> Tensor:
        """Return the sum of the layers, in `out`, which may be `embeddings` itself."""
        core = self.within_core.shape[0]
        previous = embeddings[:core]
        constant = self.to_core.multiply(embeddings[core:], torch.empty_like(previous), plus=previous)
        current = self.within_core.multiply(previous, torch.empty_like(previous), plus=constant)
        for _ in range(1, LAYERS):
            following = self.within_core.multiply(current, torch.empty_like(current), plus=constant)
            self.through_outer.multiply(previous, following, plus=following)
            previous, current = current, following
        self.to_outer.multiply(previous, out[core:], plus=embeddings[core:])
        out[:core] = current
        return out


def _outer_nodes(ends: Tensor, nodes: int) -> Tensor:
    """Flag the nodes that have few links, and fewer than any neighbour. Of two with as many, the earlier counts."""
    degrees = torch.bincount(ends[0], minlength=nodes)
    order = degrees * nodes + torch.arange(nodes, device=ends.device)
    is_outer = degrees <= _MOST_OUTER_LINKS
    ours, theirs = ends[:, is_outer[ends[0]]]
    is_outer[ours[order[theirs] <= order[ours]]] = False
    return is_outer


def _gram_entries(rows: Tensor, columns: Tensor, values: Tensor, size: int) -> tuple[Tensor, Tensor, Tensor]:
    """Return the sorted entries of B^T B from those of B, by pairing each entry with all those of its row."""
    offsets = torch.arange(1 - _MOST_OUTER_LINKS, _MOST_OUTER_LINKS, device=rows.device)
    padded_rows = torch.nn.functional.pad(rows, (_MOST_OUTER_LINKS, _MOST_OUTER_LINKS), value=-1)
    nearby = torch.arange(len(rows), device=rows.device)[:, None] + offsets
    first, offset = (padded_rows[nearby + _MOST_OUTER_LINKS] == rows[:, None]).nonzero().T
    second = nearby[first, offset]
    cells, order = (columns[first] * size + columns[second]).sort(stable=True)
    cells, cell_of_pair = torch.unique_consecutive(cells, return_inverse=True)
    sums = values.new_zeros(len(cells)).index_add_(0, cell_of_pair, (values[first] * values[second])[order])
    return cells // size, cells % size, sums
