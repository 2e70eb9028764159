"""This module multiplies a sparse matrix by a dense one, with the routine of torch that suits the device."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

_ROWS_AT_ONCE_ON_CPU = 8_192  # few enough that their product stays in the processor's cache


def is_on_cpu(tensor: Tensor) -> bool:
    """Return whether work on this tensor should be cut to the size of a processor's cache."""
    return tensor.is_cpu


@dataclass(frozen=True)
class SparseMatrix:
    """This is a matrix in CSR form. A cell may have several entries, which add up."""

    starts: Tensor
    columns: Tensor
    values: Tensor
    shape: tuple[int, int]

    @classmethod
    def from_entries(cls, rows: Tensor, columns: Tensor, values: Tensor, shape: tuple[int, int]) -> "SparseMatrix":
        """Build the matrix from entries in order of row. Unlike `bincount`, this count does not wait for a GPU."""
        starts = torch.zeros(shape[0] + 1, dtype=torch.int32, device=rows.device)
        starts[1:].index_add_(0, rows, torch.ones_like(rows, dtype=torch.int32))
        return cls(starts.cumsum_(0), columns.int(), values, shape)

    def multiply(self, dense: Tensor, out: Tensor, plus: Tensor | None = None) -> Tensor:
        """Return the product with `dense`, added to `plus` if that is given, in `out`. `plus` may be `out` itself."""
        if not is_on_cpu(dense):
            return torch.addmm(out if plus is None else plus, self._tensor, dense, beta=int(plus is not None), out=out)
        # On a CPU, `embedding_bag` is several times quicker than `addmm`. On a GPU it is slow for a very long row.
        for first in range(0, self.shape[0], _ROWS_AT_ONCE_ON_CPU):
            rows = slice(first, first + _ROWS_AT_ONCE_ON_CPU)
            starts = self.starts[first : rows.stop + 1]
            entries = slice(int(starts[0]), int(starts[-1]))
            product = torch.nn.functional.embedding_bag(
                self.columns[entries],
                dense,
                starts - entries.start,
                mode="sum",
                per_sample_weights=self.values[entries],
                include_last_offset=True,
            )
            if plus is None:
                out[rows] = product
            else:
                torch.add(plus[rows], product, out=out[rows])
        return out

    @cached_property
    def _tensor(self) -> Tensor:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # that sparse tensors are in beta
            return torch.sparse_csr_tensor(self.starts, self.columns, self.values, self.shape, check_invariants=False)
