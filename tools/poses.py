"""Write a collection to try training on: python -m tools.poses MESH OUTDIR

Each shape is a copy of MESH, with its limbs bent and its build changed at random. All keep the
mesh's vertex order, which is their ground truth. The first is the mesh itself.
"""

import argparse
from pathlib import Path

import numpy as np

import shapecorr
from shapecorr.datasets.deformation import bent, warped
from shapecorr.formats.meshes.writing import write_mesh
from shapecorr.geometry.repair.cleaning import clean

BENDS = 8


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.poses", description=__doc__)
    parser.add_argument("mesh", type=Path, metavar="MESH")
    parser.add_argument("folder", type=Path, metavar="OUTDIR")
    parser.add_argument("--count", type=int, default=30, help="how many shapes; default: 30")
    arguments = parser.parse_args()
    if any(arguments.folder.glob("*")):
        parser.error(f"{arguments.folder}: is not empty. Name a new folder.")
    try:
        surface = clean(shapecorr.load(arguments.mesh), split=False).surface
    except shapecorr.InputError as error:
        parser.error(str(error))

    random, points = np.random.default_rng(0), surface.points
    for number in range(arguments.count):
        name = f"pose{number:0{len(str(arguments.count - 1))}}.ply"
        write_mesh(arguments.folder / name, points, surface.faces)
        points = surface.points
        for _ in range(BENDS):
            points = bent(points, surface.graph, random)
        points = warped(points, random)
    print(f"Wrote {arguments.count} shapes to {arguments.folder}.")


if __name__ == "__main__":
    main()
