"""Print how lips and lids follow a scan: python -m tools.results.expressions HEADS

HEADS holds ICT-FaceKit. Its base head, with all its inner parts, is registered to heads of random
identities, as a scanner sees them: meshed anew as one skin, and turned. Settings
were chosen on seed 0.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from shapecorr import Shape, ShapecorrWarning, load, register
from shapecorr.geometry.triangles import area_vectors
from tools.bodies.mesh import Mesh
from tools.bodies.remesh import decimated, shrink_wrap
from tools.results.specimens import capped

SKIN, LASHES = 11_248, 24_591  # where the skin's vertices end, and those that no scan has begin
LIDS, LIPS, PINNED = slice(36, 48), slice(48, 68), [8, 30, 36, 45, 48, 51, 54, 57]
EXPRESSIONS = {
    "lips of an open jaw": ({"jawOpen": 0.7}, LIPS),
    "lips of a smile": ({"mouthSmile_L": 0.9, "mouthSmile_R": 0.9}, LIPS),
    "lids of a blink": ({"eyeBlink_L": 1, "eyeBlink_R": 1}, LIDS),
}
MM_IN_A_UNIT, CELL, SCAN_VERTICES = 10, 0.14, 20_000


def posed(base: Shape, modes: np.lib.npyio.NpzFile, seed: int, weights: dict) -> np.ndarray:
    random, names = np.random.default_rng(seed), list(modes["expression_names"])
    identity = np.tensordot(random.normal(size=len(modes["identities"])), modes["identities"], 1)
    chosen = modes["expressions"][[names.index(name) for name in weights]]
    return base.vertices + identity + np.tensordot([*weights.values()], chosen, 1)


def scanned(vertices: np.ndarray, faces: np.ndarray, seed: int) -> tuple[Shape, np.ndarray]:
    """One closed skin over the face, the eyeballs and the teeth, and the true vertices on it."""
    random, solid = np.random.default_rng(seed), capped(vertices, faces[faces.max(axis=1) < LASHES])
    scan = decimated(shrink_wrap(Mesh(*solid), CELL, random), SCAN_VERTICES)
    turn = Rotation.random(rng=random)
    return Shape(turn.apply(scan.vertices), scan.faces), turn.apply(vertices)


def folds(base: Shape, fitted: np.ndarray, true: np.ndarray) -> int:
    """The triangles of the skin that face against their true selves."""
    skin = base.faces[base.faces.max(axis=1) < SKIN]
    return int((np.vecdot(area_vectors(fitted, skin), area_vectors(true, skin)) < 0).sum())


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.expressions", description=__doc__)
    parser.add_argument("heads", type=Path, metavar="HEADS")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    arguments = parser.parse_args()
    base = load(arguments.heads / "ict_neutral.obj")
    modes = np.load(arguments.heads / "ict_modes.npz")
    marks = modes["landmarks"]
    print(
        "| Landmarks | Mean, mm | With 8 pins | Most folds | With pins |\n|---" + "|--:" * 4 + "|"
    )
    for name, (weights, scored) in EXPRESSIONS.items():
        errors, folded = [], []
        for seed in arguments.seeds:
            scan, true = scanned(posed(base, modes, seed, weights), base.faces, seed)
            for pins in None, np.hstack([base.vertices, true])[marks[PINNED]]:
                with warnings.catch_warnings(action="ignore", category=ShapecorrWarning):
                    fitted = register(base, scan, pins=pins).positions
                errors.append(np.linalg.norm(fitted - true, axis=1)[marks[scored]].mean())
                folded.append(folds(base, fitted, true))
        means = (MM_IN_A_UNIT * np.reshape(errors, (-1, 2)).mean(axis=0)).round(1)
        cells = name, *means, *np.reshape(folded, (-1, 2)).max(axis=0)
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
