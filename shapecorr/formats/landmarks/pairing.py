"""Which landmark of one file is which of another."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError
from shapecorr.formats.landmarks.base import NOWHERE, LandmarkFile
from shapecorr.formats.names import folded


def points_in_order(
    file: LandmarkFile, path: Path, first: LandmarkFile, first_path: Path
) -> FloatArray:
    """(p, 3), the file's points in the order of those of `first`; NaN for those that it lacks.

    Labels decide, unless the two share none: 3D Slicer names points after their list.
    """
    labelled, as_many = any(file.labels), len(file.labels) == len(first.labels)
    if file.names == first.names or (as_many and not labelled):
        return file.points
    # As written first, since M1 and m1 may be two teeth.
    for spelling in str, _simplified:
        ours, theirs = ([*map(spelling, each.names)] for each in (first, file))
        by_label = dict(zip(theirs, file.points, strict=True))
        unique = len(by_label) == len(theirs) and len({*ours}) == len(ours)
        if unique and labelled and by_label.keys() <= {*ours}:
            return np.array([by_label.get(label, NOWHERE) for label in ours])
    if not as_many or {*ours} & {*theirs}:
        raise InputError(
            f"{path}: its {len(theirs)} landmarks are not the {len(ours)} of {first_path}. "
            "Give both the same labels, each once."
        )
    numbers = [[re.findall(r"\d+$", label) for label in each.names] for each in (first, file)]
    if all(numbers[0]) and numbers[0] != numbers[1] and sorted(numbers[0]) == sorted(numbers[1]):
        raise InputError(
            f"{path}: shares no label with {first_path}, and numbers its landmarks in another "
            "order, so they could pair by row or by number. Give both the same labels."
        )
    return file.points


def most_typical(files: Mapping[Path, LandmarkFile]) -> Path:
    """The file whose labels cover those of the most others, so that no odd one sets the labels."""
    labels = {path: (*sorted(map(_simplified, file.labels)),) for path, file in files.items()}
    counts = Counter(labels.values())

    def covered(own: tuple[str, ...]) -> int:
        known = {*own}
        fitting = (each for each in counts if each == own or (all(each) and known >= {*each}))
        return sum(counts[each] for each in fitting)

    best = max(counts, key=lambda own: (covered(own), counts[own]))
    return next(path for path in files if labels[path] == best)


def _simplified(label: str) -> str:
    """L1, l1, L_1 and L 01 are one label."""
    return re.sub(r"[\s_-]", "", re.sub(r"(?<![\d.])0+(?=\d)", "", folded(label)))
