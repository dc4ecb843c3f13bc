"""Write families of shapes that correspond: python -m tools.families OUTDIR --count N --seed S

Each family is a file KIND_SEED_INDEX.npz, which depends only on those three. Files that exist are
kept, so a rerun resumes. For each individual i it holds:

vertices_i  (n, 3), with unit area
faces_i     (m, 3), wound outward
template_i  (n, 6), the position and normal of each vertex's twin on the family's template, or NaN

and `symmetric` tells whether that template is its own mirror image in x = 0.
"""

import argparse
from importlib import import_module
from pathlib import Path
from zlib import crc32

import numpy as np

from tools.families.family import Family, write_family

# Each kind's part of the pool.
SHARES = {
    "quadruped": 45,
    "person": 16,
    "creature": 30,
    "winged": 12,
    "object": 8,
    "hand": 5,
    "blob": 6,
    "sheet": 6,
    "rigged": 15,
    "head": 3,
    "character": 35,
    "bust": 7,
    "furniture": 6,
    "vessel": 5,
    "aircraft": 5,
}
FROM_FILES = ("rigged", "head", "character")


def random_family(kind: str, seed: int, index: int, assets: Path | None = None) -> Family:
    # Imported on demand, because people need anny, which takes seconds to load.
    module = import_module(f"tools.families.kinds.{kind}")
    random = np.random.default_rng([seed, crc32(kind.encode()), index])
    return module.family(random, assets) if kind in FROM_FILES else module.family(random)


def schedule(kinds: list[str], count: int) -> list[tuple[str, int]]:
    """Kinds and indices, in an order that keeps the kinds in proportion all along."""
    jobs = [(kind, index) for kind in kinds for index in range(count)]
    return sorted(jobs, key=lambda job: job[1] / SHARES[job[0]])[:count]


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m tools.families",
        description=__doc__,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("folder", type=Path, metavar="OUTDIR")
    parser.add_argument("--count", type=int, required=True, help="how many families in all")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument("--kinds", nargs="+", choices=SHARES, help="default: all that can be made")
    parser.add_argument("--open", type=Path, help="the folder that holds rigged/, dressed/, heads/")
    arguments = parser.parse_args()
    if min(arguments.count, arguments.seed) < 0:
        parser.error("--count and --seed cannot be negative")
    possible = [kind for kind in SHARES if arguments.open or kind not in FROM_FILES]
    kinds = list(dict.fromkeys(arguments.kinds or possible))
    if not set(kinds) <= set(possible):
        parser.error(f"the kinds {', '.join(FROM_FILES)} need --open")

    arguments.folder.mkdir(parents=True, exist_ok=True)
    for kind, index in schedule(kinds, arguments.count):
        path = arguments.folder / f"{kind}_{arguments.seed}_{index:05d}.npz"
        if not path.exists():
            write_family(path, random_family(kind, arguments.seed, index, arguments.open))
            print(path, flush=True)


if __name__ == "__main__":
    main()
