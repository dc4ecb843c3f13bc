"""Write labelled synthetic bodies: python -m tools.bodies OUTDIR --count N --seed S

reference.ply   a neutral adult, exactly symmetric in x
mirror.txt      for each vertex of the reference, its twin on the other side
body_00000.ply  a body, which depends only on the seed and its number
body_00000.txt  for each of its vertices, the reference's vertex from 0, or -1 for none

Bodies that exist are kept, so a rerun resumes; give each seed a folder of its own.
"""

import argparse
from pathlib import Path

from tools.bodies.body import random_body
from tools.bodies.files import write_indices, write_mesh
from tools.bodies.template import Template

REPORT_EVERY = 100


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m tools.bodies", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path, metavar="OUTDIR")
    parser.add_argument("--count", type=int, required=True, help="how many bodies")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    arguments = parser.parse_args()
    if min(arguments.count, arguments.seed) < 0:
        parser.error("--count and --seed cannot be negative")

    folder = arguments.folder
    folder.mkdir(parents=True, exist_ok=True)
    template = Template()
    write_mesh(folder / "reference.ply", template.reference)
    write_indices(folder / "mirror.txt", template.mirror)
    for index in range(arguments.count):
        path = folder / f"body_{index:05d}.ply"
        if not (path.exists() and path.with_suffix(".txt").exists()):
            mesh, labels = random_body(template, arguments.seed, index)
            # Labels first, so that a reader who finds a mesh also finds them.
            write_indices(path.with_suffix(".txt"), labels)
            write_mesh(path, mesh)
        if (index + 1) % REPORT_EVERY == 0 or index + 1 == arguments.count:
            print(f"{index + 1} of {arguments.count} bodies", flush=True)


if __name__ == "__main__":
    main()
