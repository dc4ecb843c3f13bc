"""Print how far hair and a collar drag a fitted head: python -m tools.results.hair HEADS

HEADS holds ICT-FaceKit. Its base head is registered to scans of random identities, on which hair
and a collar are one surface with the skin. Settings were chosen on seed 0.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np

from shapecorr import Shape, ShapecorrWarning, match, register
from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.geometry.closest_points import AABBTree
from shapecorr.geometry.triangles import norms, vertex_normals
from tools.bodies.warp import waves
from tools.faces.heads import SKIN, Heads
from tools.results.morphs import scanned

HAIR, COLLAR = 22.0, 12.0  # millimetres thick
TONES = np.array([[0.8, 0.6, 0.5], [0.25, 0.15, 0.1], [0.3, 0.4, 0.7]])  # and the skin's, first


def cover(points: FloatArray) -> FloatArray:
    """(2, n), from 0 to 1: how much hair and collar each point of a head lies under."""
    _, y, z = points.T
    return np.clip([(y - 95 - 0.55 * z) / 15, (-105 - 0.25 * z - 15 - y) / 4], 0, 1)


def hairy_scan(heads: Heads, seed: int) -> tuple[Shape, BoolArray, FloatArray]:
    """With its bare vertices, and the true head."""
    random = np.random.default_rng(seed)
    true, faces, blend, points = scanned(heads, heads.person(random), random)
    hair, collar = cover(blend @ heads.neutral)
    normals = blend @ vertex_normals(true, heads.faces)
    points = (
        points
        + (hair * (HAIR + 2 * waves(points, 40, random)[:, 0]) + collar * COLLAR)[:, None] * normals
    )
    kinds = (hair > 0.1) + 2 * (collar > 0.1)
    colors = TONES[kinds] * np.exp(random.normal(0, 0.05, points.shape))
    return Shape(points, faces, colors=colors), kinds == 0, true


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.hair", description=__doc__)
    parser.add_argument("heads", type=Path, metavar="HEADS")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ShapecorrWarning)
    heads, rows = Heads.read(arguments.heads), dict[str, list]()
    base, skin = Shape(heads.neutral, heads.faces), heads.faces[heads.faces[:, 0] < SKIN]
    hair, collar = cover(heads.neutral[:SKIN])
    regions = hair == 1, collar == 1, hair + collar == 0
    for seed in arguments.seeds:
        scan, bare, true = hairy_scan(heads, seed)
        found, closest = match(base, scan), AABBTree(true.astype(float), skin)
        for name, options in {
            "nothing": {"mask": np.ones(len(bare))},
            "what it finds, without colour": {"color": False},
            "what it finds": {},
            "a mask": {"mask": bare},
        }.items():
            fitted = register(base, scan, map=found, **options).positions[:SKIN]
            gaps = norms(closest(fitted).interpolate(true, skin) - fitted)
            rows.setdefault(name, []).append([gaps[each].mean() for each in regions])
    print("| Left out | Under hair | Under the collar | Bare skin |\n|---" + "|--:" * 3 + "|")
    for name, gaps in rows.items():
        print("|", " | ".join([name, *(f"{each:.1f}" for each in np.mean(gaps, axis=0))]), "|")


if __name__ == "__main__":
    main()
