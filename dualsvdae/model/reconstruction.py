"""The two reconstruction errors of Eq. 10, a value a row, without ever forming Â or X̂."""

from dataclasses import dataclass

import torch
from torch import Tensor

from dualsvdae.features.products import Rows
from dualsvdae.model.layers import MLP


@dataclass(frozen=True, kw_only=True)
class Pairs:
    """The entries of A against which some rows are checked."""

    owner: Tensor  # (E,) the row that each edge belongs to
    neighbour: Tensor  # (E,) its other end, as a row of Z_s
    edge_weight: float  # 1/N when every edge is listed and weighs as much as any other entry
    columns: Tensor  # (C,) rows of Z_s drawn at random


def structure_error(z_rows: Tensor, z: Tensor, pairs: Pairs) -> Tensor:
    """meanⱼ (Aᵢⱼ − Âᵢⱼ)² with Â = sigmoid(Z Zᵀ) (Eq. 4).

    A is 0 or 1, so this is meanⱼ Âᵢⱼ² + 1/N Σ_{edges ij} (1 − 2Âᵢⱼ). The sum over edges is exact, and the
    sampled columns estimate the mean without bias.
    """
    everywhere = torch.sigmoid(z_rows @ z.index_select(0, pairs.columns).T).square().mean(dim=1)  # (n,)
    ends = z_rows.index_select(0, pairs.owner) * z.index_select(0, pairs.neighbour)  # (E, d)
    return everywhere.index_add(0, pairs.owner, 1 - 2 * ends.sum(dim=1).sigmoid(), alpha=pairs.edge_weight)


def attribute_error(decoder: MLP, fused: Tensor, x: Rows) -> Tensor:
    """meanⱼ (Xᵢⱼ − X̂ᵢⱼ)² with X̂ = decoder(Z_f) (Eq. 7).

    The last layer is linear, X̂ = H W, so ‖x − x̂‖² = ‖x‖² − 2 (x Wᵀ)·h + h (W Wᵀ) hᵀ, and X stays sparse.
    """
    if isinstance(x, Tensor):
        return (decoder(fused) - x).square().mean(dim=1)
    h = torch.nn.functional.pad(decoder.hidden(fused), (0, 1), value=1)  # (n, H + 1): the 1 meets the bias
    w = torch.cat([decoder.last.weight, decoder.last.bias[None]])  # (H + 1, D)
    return (x.squared_norms + ((h @ (w @ w.T) - 2 * (x @ w.T)) * h).sum(dim=1)) / w.shape[1]
