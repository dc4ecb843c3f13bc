"""What is known of one specimen, kept as .npz so that a run can go on where it stopped."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.formats.npz import read_npz, write_npz

BYTES = ("written", "preview")  # NumPy's own byte strings lose trailing zeros


@dataclass(frozen=True, eq=False)
class Specimen:
    key: str  # a digest of all that the result depends on
    written: bytes  # its landmark file, before anybody corrected it
    points: FloatArray  # (p, 3), in the frame of its mesh; NaN where missing
    estimated: BoolArray  # (p,), those that lie where the specimen has no surface
    confidence: FloatArray  # (p,)
    expected_error: FloatArray  # (p,), in the units of its mesh; NaN where missing or unknown
    doubtful: BoolArray  # (p,), those in a doubtful region of the map
    spread: FloatArray  # (p,), between the templates' estimates; NaN with one template
    size: float  # the root mean square distance of the matched points from their centre
    reliable: bool
    reason: str
    mirrored: bool  # with respect to the first template, like the next three
    dense: FloatArray  # (n, 3), where each of its vertices went; (0, 3) unless asked for
    dense_reliable: bool
    view: FloatArray  # (3, 3), from which the specimen looks like the template
    preview: bytes  # for the report


def write_specimen(path: Path, specimen: Specimen) -> None:
    entries = {each.name: getattr(specimen, each.name) for each in fields(specimen)}
    for name in BYTES:
        entries[name] = np.frombuffer(entries[name], np.uint8)
    write_npz(path, entries)


def read_specimen(path: Path) -> Specimen | None:
    """None if there is no such record, or it is damaged."""
    arrays = read_npz(path) or {}
    if "confidence" in arrays:  # the records of earlier versions lack these
        none = np.zeros_like(arrays["confidence"], bool)
        unknown = np.full(none.shape, np.nan)
        arrays = {"estimated": none, "doubtful": none, "expected_error": unknown} | arrays
        arrays.setdefault("preview", arrays.pop("picture", none)[:0])
    if arrays.keys() != {each.name for each in fields(Specimen)}:
        return None
    entries: dict[str, Any] = {name: a if a.ndim else a.item() for name, a in arrays.items()}
    entries.update((name, arrays[name].tobytes()) for name in BYTES)
    return Specimen(**entries)
