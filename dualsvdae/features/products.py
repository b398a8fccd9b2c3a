"""Sparse-times-dense products that autograd can pass through cheaply."""

import warnings
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import torch
from scipy import sparse
from torch import Tensor

from dualsvdae.dgl_backend import has_dgl, load_dgl

Product = Callable[[Tensor], Tensor]

warnings.filterwarnings("ignore", message="Sparse CSR tensor support is in beta")


def torch_product(matrix: sparse.csr_array, device: torch.device) -> Product:
    """h -> matrix @ h."""
    starts, columns, values = (
        torch.tensor(x, device=device) for x in (matrix.indptr, matrix.indices, matrix.data)
    )
    return partial(
        torch.mm, torch.sparse_csr_tensor(starts, columns, values, matrix.shape, check_invariants=False)
    )


def edge_sum(links: sparse.csr_array, device: torch.device) -> Product:
    """h -> links @ h for a 0/1 matrix: DGL's message passing where it runs, which is on the CPU."""
    if device.type != "cpu" or not has_dgl() or not links.nnz:
        return torch_product(links, device)
    dgl = load_dgl("Message passing")
    indptr, indices = torch.from_numpy(links.indptr), torch.from_numpy(links.indices)
    block = dgl.heterograph(
        {("sender", "to", "receiver"): ("csc", (indptr, indices, indices[:0]))},
        {"receiver": links.shape[0], "sender": links.shape[1]},
    )
    return partial(dgl.ops.copy_u_sum, block)


class LinearMap(torch.autograd.Function):
    """A fixed product whose transpose is at hand. torch's own would transpose at every backward pass."""

    @staticmethod
    def forward(ctx: Any, h: Tensor, product: Product, transposed: Product) -> Tensor:
        ctx.transposed = transposed
        return product(h.contiguous())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transposed(gradient.contiguous()), None, None


class SparseRows:
    """A sparse attribute matrix X that stands in for a tensor in `X @ W`."""

    def __init__(self, matrix: sparse.csr_array, device: torch.device) -> None:
        self.matrix, self.device = matrix, device
        self._product = torch_product(matrix, device)
        self.squared_norms = torch.tensor(matrix.power(2).sum(axis=1), device=device)  # (N,)

    @cached_property
    def _transposed(self) -> Product:
        return torch_product(self.matrix.T.tocsr(), self.device)

    def __matmul__(self, weight: Tensor) -> Tensor:
        return LinearMap.apply(weight, self._product, lambda gradient: self._transposed(gradient))


Rows = Tensor | SparseRows
