"""The shape that each round fits to the specimens, kept so that added specimens get the same."""

import ast
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.formats.npz import read_npz, write_npz
from shapecorr.shape import Shape

STILL_CURRENT = 0.75  # of its makers and today's specimens together, the share that is in both
NO_LANDMARKS = np.empty((0, 3))


class Reference(NamedTuple):
    shape: Shape
    key: str  # of the reference before it, and of the options
    makers: frozenset[str]  # the fingerprints of the specimens whose mean it is
    landmarks: FloatArray = NO_LANDMARKS  # (p, 3), which guide the fit; NaN where unknown

    def suits(self, members: Collection[str]) -> bool:
        both, either = self.makers.intersection(members), self.makers.union(members)
        return len(both) >= STILL_CURRENT * len(either)

    def share_of(self, fingerprint: str) -> float:
        return 1 / len(self.makers) if fingerprint in self.makers else 0


def write_reference(path: Path, reference: Reference) -> Reference:
    shape, key, makers, landmarks = reference
    arrays = {"vertices": shape.vertices, "faces": shape.faces, "space": shape.space}
    write_npz(path, arrays | {"key": key, "makers": sorted(makers), "landmarks": landmarks})
    return reference


def read_reference(path: Path) -> Reference | None:
    """None if it is absent or damaged."""
    stored = read_npz(path) or {}
    if not stored.keys() >= {"vertices", "faces", "space", "key", "makers"}:
        return None
    shape = Shape(stored["vertices"], stored["faces"], name="the mean")
    shape.space = str(stored["space"])
    makers, landmarks = frozenset(stored["makers"].tolist()), stored.get("landmarks", NO_LANDMARKS)
    return Reference(shape, str(stored["key"]), makers, landmarks)


def parts_of(seed: Reference) -> str:
    """The choice of parts that a first reference was made with, which is its key.

    In folders of release 0.1, seven options of the match come before it.
    """
    return repr(ast.literal_eval(seed.key)[7:]) if seed.key.startswith("['0.1") else seed.key
