"""The shape that each round fits to the specimens, kept so that added specimens get the same."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.formats.npz import read_npz, write_npz
from shapecorr.shape import Shape

STILL_CURRENT = 0.75  # of its makers and today's specimens together, the share that is in both


class Reference(NamedTuple):
    shape: Shape
    key: str  # of the reference before it, and of the options
    makers: frozenset[str]  # the fingerprints of the specimens whose mean it is

    def suits(self, members: Collection[str]) -> bool:
        both, either = self.makers.intersection(members), self.makers.union(members)
        return len(both) >= STILL_CURRENT * len(either)

    def share_of(self, fingerprint: str) -> float:
        return 1 / len(self.makers) if fingerprint in self.makers else 0


def write_reference(path: Path, reference: Reference) -> Reference:
    shape, key, makers = reference
    arrays = {"vertices": shape.vertices, "faces": shape.faces, "space": shape.space}
    write_npz(path, arrays | {"key": key, "makers": np.array(sorted(makers))})
    return reference


def read_reference(path: Path, key: str) -> Reference | None:
    """None if it is absent or damaged, or was made under another key."""
    stored = read_npz(path) or {}
    if stored.keys() != {"vertices", "faces", "space", "key", "makers"} or stored["key"] != key:
        return None
    shape = Shape(stored["vertices"], stored["faces"], name="the mean")
    shape.space = str(stored["space"])
    return Reference(shape, key, frozenset(stored["makers"].tolist()))
