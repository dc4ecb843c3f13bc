"""MoNetConv beside PyTorch Geometric's GMMConv: python -m tools.benchmarks.layer"""

from functools import partial

import torch
from torch_geometric.nn import GMMConv

from shapecorr.core import MoNetConv
from tools.benchmarks.timing import seconds

VERTICES, NEIGHBORS, KERNELS, CHANNELS = 6890, 16, 16, (64, 128)


def main() -> None:
    torch.manual_seed(0)
    ours = MoNetConv(*CHANNELS, dimensions=2, kernels=KERNELS)
    theirs = GMMConv(*CHANNELS, dim=2, kernel_size=KERNELS, aggr="add", root_weight=False)
    theirs.root = None  # without a root weight, PyG 2.8 reads this but never sets it
    with torch.no_grad():
        theirs.mu.copy_(ours.patches.weighting.mean)
        theirs.sigma.copy_(ours.patches.weighting.log_sigma.exp())
        theirs.g.copy_(
            ours.templates.weight.unflatten(1, (KERNELS, -1)).permute(2, 1, 0).flatten(1)
        )
        theirs.bias.copy_(ours.templates.bias)

    features = torch.randn(VERTICES, CHANNELS[0], requires_grad=True)
    neighbors = torch.randint(VERTICES, (VERTICES, NEIGHBORS))
    pseudo = torch.rand(VERTICES, NEIGHBORS, 2)
    centers = torch.arange(VERTICES).repeat_interleave(NEIGHBORS)
    edges = torch.stack([neighbors.flatten(), centers]), pseudo.flatten(0, 1)
    layers = {
        "GMMConv": partial(theirs, features, *edges),
        "MoNetConv, fixed count": partial(ours, features, neighbors, pseudo),
        "MoNetConv, edge list": partial(ours, features, *edges),
    }
    times = seconds(*(lambda run=run: run().square().sum().backward() for run in layers.values()))
    expected = layers["GMMConv"]()
    for (name, run), time in zip(layers.items(), times, strict=True):
        difference = ((run() - expected).abs().max() / expected.abs().max()).item()
        print(f"{name:24}{time:7.3f} s{times[0] / time:6.1f} x   differs by {difference:.0e}")


if __name__ == "__main__":
    main()
