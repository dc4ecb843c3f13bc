"""Everyday objects, scored at their landmarks. Shapes are turned at random."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from shapecorr import load
from shapecorr.datasets.ground_truth import Annotated
from shapecorr.formats.landmarks.files import read_landmarks
from tools.results.trials import Case, Trial


def classes(data: Path) -> Iterator[tuple[str, list[Trial]]]:
    """Each pair of a class once. Every second pair may be tuned on."""
    for folder in sorted(path for path in (data / "shrec07").iterdir() if path.is_dir()):
        pairs = combinations(sorted(folder.glob("*.ply")), 2)
        yield f"shrec07 {folder.name}", [partial(_case, *pair) for pair in pairs]


def _case(source: Path, target: Path) -> Case:
    return Case.of(_annotated(source), _annotated(target), scaled=True)


def _annotated(mesh: Path) -> Annotated:
    shape = load(mesh)
    landmarks = read_landmarks(mesh.with_suffix(".csv"), shape).points
    return Annotated(shape, KDTree(shape.vertices).query(landmarks)[1], np.arange(len(landmarks)))
