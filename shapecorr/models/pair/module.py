"""The pair network's weights as a PyTorch module, for training."""

from collections.abc import Callable
from itertools import islice

import torch
from torch import Tensor, nn

from shapecorr.models.devices import fastest_precision, on_device
from shapecorr.models.pair.hints import PIN_PRIOR
from shapecorr.models.pair.network import (
    DIRECTIONS,
    ENCODER_BLOCKS,
    HEADS,
    Belief,
    Pair,
    PairNetwork,
)
from shapecorr.models.pair.tokens import AXES, KERNELS, RELATIONS, SCALARS, VECTORS, Tokens
from shapecorr.models.pair.votes import VOTES
from shapecorr.models.torch_operations import torch_operations

TALLY_WIDTH = 16


class PairModule(nn.Module):
    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.configuration = {"width": width}
        self.embed = _mlp(SCALARS, width, width)
        self.encoder = nn.ModuleList(_block(width) for _ in range(ENCODER_BLOCKS))
        self.round = _block(width)
        self.keys, self.none = nn.Linear(width, width // 2), nn.Linear(width, 1)
        self.values = nn.Linear(width, width)
        self.listen = _mlp(2 * width + VOTES + 4, 2 * width, width)
        self.trust = _mlp(width, width // 2, 1)
        sizes = (VOTES + 2, TALLY_WIDTH), (TALLY_WIDTH, 1), (VOTES + 2, 1)
        self.tally = nn.ModuleList(nn.Linear(*size, bias=False) for size in sizes)
        # At first, agreement counts for a match; mirrored turns, distortion and conflict against.
        plain = [0.25] * KERNELS + [0.3] * 3 + [-0.3] * 3 + [-0.5, -1, 0]
        self.state_dict()["tally.2.weight"].copy_(torch.tensor(plain))

    def forward(self, pair: Pair, rounds: int, pin: Callable[[Belief], Tensor]) -> list[Belief]:
        """The opening, the same once `pin` has answered it with a conflict, and each round."""
        device = self.none.weight.device
        ours, theirs = (_as_tensors(tokens, device) for tokens in pair)
        ops = torch_operations(fastest_precision(device))
        network = PairNetwork(dict(self.named_parameters()), ops)
        encoded = network.encode((ours, theirs))
        conflict = pin(opening := network.opening(encoded)).to(device)
        pinned = network.opening(encoded, -PIN_PRIOR * conflict) if conflict.any() else opening
        return [opening, pinned, *islice(network.rounds(encoded, pinned, conflict), rounds)]


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.ModuleList([nn.Linear(inputs, hidden), nn.Linear(hidden, outputs)])


def _block(width: int) -> nn.Module:
    vectors = 3 * HEADS + VECTORS
    block = nn.ModuleDict({
        "bias": nn.Linear(RELATIONS, HEADS, bias=False),
        "attend": nn.Linear(width, 3 * width),
        "gate": nn.Linear(width, vectors),
        "vectors": nn.Linear(vectors, 2 * DIRECTIONS, bias=False),
        "axes": nn.Linear(AXES, DIRECTIONS, bias=False),
        "merge": nn.Linear(width + 2 * HEADS + 5 * DIRECTIONS, width),
        "feed": _mlp(width, 2 * width, width),
    })  # fmt: skip
    # The heads begin with ranges from a token's neighbours to the whole shape.
    block.state_dict()["bias.weight"][:, KERNELS] = -torch.tensor([6.0, 3, 1, 0])
    return block


def _as_tensors(tokens: Tokens, device: torch.device) -> Tokens:
    tensors = Tokens(*(on_device(array, device) for array in tokens))
    large = "relations", "turns", "offsets"
    precision = fastest_precision(device)
    return tensors._replace(**{name: getattr(tensors, name).to(precision) for name in large})
