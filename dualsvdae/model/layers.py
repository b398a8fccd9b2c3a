"""The encoders and decoders of Sections 4.1 and 4.2. Weights come from a generator, never global state."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from dualsvdae.features.products import Rows

Propagate = Callable[[Tensor], Tensor]


def uniform(*shape: int, bound: float, generator: torch.Generator) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound, generator=generator))


class Dense(nn.Module):
    """x W + b, for sparse or dense x."""

    def __init__(self, inputs: int, outputs: int, generator: torch.Generator) -> None:
        super().__init__()
        self.weight = uniform(inputs, outputs, bound=inputs**-0.5, generator=generator)
        self.bias = uniform(outputs, bound=inputs**-0.5, generator=generator)

    def forward(self, x: Rows) -> Tensor:
        return x @ self.weight + self.bias


class MLP(nn.Module):
    """Eq. 5 and 7: Z⁽ˡ⁾ = ReLU(Z⁽ˡ⁻¹⁾ W + b), with a linear last layer."""

    def __init__(self, widths: Sequence[int], generator: torch.Generator) -> None:
        super().__init__()
        *hidden, self.last = (Dense(*pair, generator) for pair in pairwise(widths))
        self.hidden = nn.Sequential(*(part for layer in hidden for part in (layer, nn.ReLU())))

    def forward(self, x: Rows) -> Tensor:
        return self.last(self.hidden(x))


class GCN(nn.Module):
    """Eq. 2 and 3: Z⁽ˡ⁾ = ReLU(D^-½ (A + I) D^-½ Z⁽ˡ⁻¹⁾ W), with no bias and a linear last layer."""

    def __init__(self, widths: Sequence[int], generator: torch.Generator) -> None:
        super().__init__()
        self.weights = nn.ParameterList(
            uniform(*pair, bound=math.sqrt(6 / sum(pair)), generator=generator) for pair in pairwise(widths)
        )

    def forward(self, x: Rows, convolve: Propagate) -> Tensor:
        first, *rest = self.weights
        z = convolve(x @ first)
        for weight in rest:
            z = convolve(z.relu() @ weight)
        return z
