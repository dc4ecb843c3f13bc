"""The layers beside PyTorch Geometric's, forward and backward: python -m tools.benchmarks.layer"""

from collections.abc import Callable
from functools import partial
from itertools import accumulate

import torch
from torch import Tensor

from tools.benchmarks.layer_twins import TWINS, monet
from tools.benchmarks.timing import seconds

NODES, DEGREE, CHANNELS = 10_000, 10, (32, 64)
REACH = 100  # neighbours have nearby numbers, as on a mesh or in a batch of graphs
MESH_VERTICES, MESH_NEIGHBORS, MESH_KERNELS, MESH_CHANNELS = 6890, 16, 16, (64, 128)


def main() -> None:
    torch.manual_seed(0)
    small, large = random_graph(NODES), random_graph(10 * NODES)
    print(f"{NODES:,} nodes, {NODES * DEGREE:,} edges, {CHANNELS[0]} to {CHANNELS[1]} channels")
    for name, twins in TWINS.items():
        ours, theirs = twins(*CHANNELS)
        print(f"{name:24}{compare(partial(ours, *small), partial(theirs, *small))}")
        steps = [step(partial(ours, *graph)) for graph in (small, large)]
        times, peaks = seconds(*steps), [peak_bytes(each) for each in steps]
        print(
            f"{'  ten times the size':24}{times[1] / times[0]:.1f} x the time, "
            f"{peaks[1] / peaks[0]:.1f} x the {peaks[0] / 1e6:.0f} MB",
            flush=True,
        )
    print(f"{'MoNetConv on a mesh':24}{on_a_mesh()}")


def random_graph(size: int) -> tuple[Tensor, Tensor, Tensor]:
    """Features, undirected edges without self-loops, and their pseudo-coordinates."""
    sources = torch.arange(size).repeat_interleave(DEGREE // 2)
    edges = torch.stack([sources, (sources + torch.randint_like(sources, 1, REACH)) % size])
    features = torch.randn(size, CHANNELS[0], requires_grad=True)
    return features, torch.cat([edges, edges.flip(0)], dim=1), torch.rand(size * DEGREE, 2)


def on_a_mesh() -> str:
    """Ours takes the same number of neighbours for each vertex, and theirs an edge list."""
    ours, theirs = monet(*MESH_CHANNELS, kernels=MESH_KERNELS)
    features = torch.randn(MESH_VERTICES, MESH_CHANNELS[0], requires_grad=True)
    neighbors = torch.randint(MESH_VERTICES, (MESH_VERTICES, MESH_NEIGHBORS))
    pseudo = torch.rand(MESH_VERTICES, MESH_NEIGHBORS, 2)
    centers = torch.arange(MESH_VERTICES).repeat_interleave(MESH_NEIGHBORS)
    edges = torch.stack([neighbors.flatten(), centers]), pseudo.flatten(0, 1)
    return compare(partial(ours, features, neighbors, pseudo), partial(theirs, features, *edges))


def compare(ours: Callable[[], Tensor], theirs: Callable[[], Tensor]) -> str:
    own, other = seconds(step(ours), step(theirs))
    expected = theirs()
    difference = ((ours() - expected).abs().max() / expected.abs().max()).item()
    return f"{own:.3f} s, PyG {other:.3f} s, {other / own:.1f} x; differs by {difference:.0e}"


def step(forward: Callable[[], Tensor]) -> Callable[[], None]:
    return lambda: forward().square().sum().backward()


def peak_bytes(job: Callable[[], None]) -> int:
    """Of the tensors that the job allocates."""
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        job()
    events = sorted(profile.kineto_results.events(), key=lambda event: event.start_ns())
    return max(accumulate(event.nbytes() for event in events if event.name() == "[memory]"))


if __name__ == "__main__":
    main()
