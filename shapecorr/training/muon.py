"""Muon (Jordan et al. 2024) for a network's hidden matrices, and AdamW for the rest."""

from collections.abc import Collection

import torch
from torch import Tensor, nn

MOMENTUM, VARIANCE_DECAY = 0.9, 0.99
# A polynomial whose iteration drives every singular value into about [0.7, 1.2].
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Muon:
    """Steps along momentum made orthogonal, so that rare directions learn as fast as common ones.

    Matrices named in `plain`, vectors and scalars take AdamW's steps. Both kinds of step have the
    same size, so one learning rate serves.
    """

    def __init__(
        self, network: nn.Module, plain: Collection[str], decay: float, precision: torch.dtype
    ) -> None:
        self.parameters = dict(network.named_parameters())
        self.decay, self.precision = decay, precision
        self.state = {"steps": torch.zeros(())}
        for name, parameter in self.parameters.items():
            self.state[f"momentum.{name}"] = torch.zeros_like(parameter)
            if name in plain or parameter.dim() != 2 or min(parameter.shape) < 8:
                self.state[f"variance.{name}"] = torch.zeros_like(parameter)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        steps = float(self.state["steps"].add_(1))
        for name, parameter in self.parameters.items():
            gradient, parameter.grad = parameter.grad, None
            if gradient is None:
                continue
            momentum = self.state[f"momentum.{name}"].lerp_(gradient, 1 - MOMENTUM)
            if parameter.dim() == 2 and min(parameter.shape) >= 8:
                parameter.mul_(1 - rate * self.decay)
            variance = self.state.get(f"variance.{name}")
            if variance is None:
                direction = _orthogonal(gradient.lerp_(momentum, MOMENTUM).to(self.precision))
                parameter.add_(direction, alpha=-rate * 0.2 * max(parameter.shape) ** 0.5)
            else:
                variance.lerp_(gradient.square_(), 1 - VARIANCE_DECAY)
                unbias = (1 - VARIANCE_DECAY**steps) ** 0.5 / (1 - MOMENTUM**steps)
                parameter.addcdiv_(momentum, variance.sqrt().add_(1e-10), value=-rate * unbias)


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
