"""shapecorr beside its peers: python -m tools.benchmarks A B

A and B have about 5,000 vertices, and are people except with --only pair. Every program gets the
cores that this one may use, which `taskset` can narrow. The peers are in requirements.txt; PCL
needs Debian's libpcl-dev, pkg-config and g++.
"""

import argparse
from pathlib import Path

from shapecorr.workflows.batch.processes import cores
from tools.benchmarks import features, kernels, layer, pair, scale

PARTS = {
    "pair": pair.pair,
    "start-up": pair.start_up,
    "shot": features.descriptors,
    "patches": features.patches,
    "kernels": kernels.kernels,
    "layers": lambda *_: layer.main() or (),
    "dense": scale.dense,
    "collection": scale.collection,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.benchmarks", description=__doc__)
    parser.add_argument("shapes", nargs=2, type=Path, metavar="MESH")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    print(f"cores: {cores()}")
    for name in arguments.only:
        for line in PARTS[name](*arguments.shapes):
            print(line, flush=True)


if __name__ == "__main__":
    main()
