"""Compare the layers with PyTorch Geometric's: python -m tools.check_layers

It needs `pip install torch_geometric`. Outputs and gradients must agree to float32's rounding.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from tools.benchmarks.layer_twins import TWINS, monet

NODES, NEIGHBORS, CHANNELS = 200, 6, (5, 7)
TOLERANCE = 1e-4  # of the largest value


def main() -> None:
    torch.manual_seed(0)
    features = torch.randn(NODES, CHANNELS[0], requires_grad=True)
    centers = torch.arange(NODES).repeat_interleave(NEIGHBORS)
    neighbors = (centers + torch.randint_like(centers, 1, NODES)) % NODES
    directed = torch.stack([neighbors, centers])
    edges = torch.cat([directed, directed.flip(0)], dim=1).unique(dim=1)
    pseudo = torch.rand(edges.shape[1], 2)
    for name, twins in TWINS.items():
        ours, theirs = (partial(layer, features, edges, pseudo) for layer in twins(*CHANNELS))
        check(name, ours, theirs, [features], [features])

    # Directed edges show that messages flow the same way, and the kernels that they learn alike.
    pseudo = torch.rand(NODES * NEIGHBORS, 2, requires_grad=True)
    mixture, gmm = monet(*CHANNELS)
    lists = neighbors.view(NODES, NEIGHBORS), pseudo.view(NODES, NEIGHBORS, 2)
    for name, graph in ("directed edges", (directed, pseudo)), ("lists of neighbours", lists):
        check(
            f"MoNetConv on {name}",
            partial(mixture, features, *graph),
            partial(gmm, features, directed, pseudo),
            [features, pseudo, mixture.patches.weighting.mean],
            [features, pseudo, gmm.mu],
        )


def check(
    name: str,
    ours: Callable[[], Tensor],
    theirs: Callable[[], Tensor],
    our_inputs: list[Tensor],
    their_inputs: list[Tensor],
) -> None:
    def values(layer: Callable[[], Tensor], inputs: list[Tensor]) -> list[Tensor]:
        output = layer()
        return [output, *torch.autograd.grad(output.square().sum(), inputs)]

    pairs = zip(values(ours, our_inputs), values(theirs, their_inputs), strict=True)
    gap = max(((a - b).abs().max() / b.abs().max()).item() for a, b in pairs)
    assert gap < TOLERANCE, f"{name} differs by {gap:.0e}"
    print(f"{name}: outputs and gradients agree to {gap:.0e}.")


if __name__ == "__main__":
    main()
