"""What is known of one specimen, kept as .npz so that a run can go on where it stopped."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.formats.npz import read_npz, write_npz

PINNED = " pinned by "  # in a key, before the digest of the pins

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Definitions:
    """The p landmarks as the user placed them, on each of t meshes."""

    labels: list[str]  # empty strings where the file gives none
    meshes: list[str]  # (t,) fingerprints
    points: FloatArray  # (t, p, 3)


@dataclass(frozen=True, eq=False)
class Baseline:
    """A specimen's file as it was last written, with q landmarks. Corrections differ from it.

    The user's file is never rewritten, so this may be older than the p current landmarks.
    """

    suffix: str
    written: bytes
    labels: list[str]
    points: FloatArray  # (q, 3), in the frame of the mesh
    mesh: str  # its fingerprint
    rows: IntArray  # (p,), where the file has each current landmark, or -1
    moved: BoolArray  # (p,), those that the user has since moved on the template
    pinned: bool  # it was corrected by pins that no longer apply


@dataclass(frozen=True, eq=False)
class Specimen:
    key: str  # a digest of all that the result depends on
    source: str  # the full path of its mesh
    mesh: str  # the mesh's fingerprint; empty in the records of release 0.1
    definitions: Definitions
    pins: FloatArray  # (k, 6), which corrected its map
    suffix: str
    written: bytes  # its landmark file, without corrections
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
    published: bool = False  # whether its file was written from this very record
    earlier: Baseline | None = None  # until then, the file that was there

    @property
    def is_pinned(self) -> bool:
        """Whether pins have corrected its file, now or before."""
        return PINNED in self.key or bool(self.earlier and self.earlier.pinned)

    @property
    def baseline(self) -> Baseline:
        """Its own file."""
        file = self.suffix, self.written, self.definitions.labels, self.points, self.mesh
        count = len(self.points)
        return Baseline(*file, np.arange(count), np.zeros(count, bool), pinned=False)


def write_specimen(path: Path, specimen: Specimen) -> None:
    write_npz(path, _flattened(specimen))


def read_specimen(path: Path) -> Specimen | None:
    """None if there is no such record, or it is damaged."""
    arrays = read_npz(path) or {}
    try:
        if "mesh" not in arrays:
            arrays = _of_the_first_release(arrays["points"]) | arrays
        definitions = _restored(Definitions, arrays, "definitions.")
        earlier = _restored(Baseline, arrays, "earlier.") if "earlier.rows" in arrays else None
        return _restored(Specimen, arrays, definitions=definitions, earlier=earlier)
    except KeyError:
        return None


def _of_the_first_release(points: FloatArray) -> dict[str, Any]:
    """What its records lack. Their suffix and labels can be found only from the folder."""
    none = np.zeros(len(points), bool)
    return {
        **dict.fromkeys(("source", "mesh", "suffix"), np.array("")),
        **dict.fromkeys(("estimated", "doubtful"), none),
        "expected_error": np.full(len(points), np.nan),
        "definitions.labels": np.full(len(points), ""),
        "definitions.meshes": np.empty(0, str),
        "definitions.points": np.empty((0, *points.shape)),
        "pins": np.empty((0, 6)),
        "preview": np.empty(0, np.uint8),
        "published": np.array(True),
    }


def _flattened(record: Any, prefix: str = "") -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for name, value in ((each.name, getattr(record, each.name)) for each in fields(record)):
        if isinstance(value, Definitions | Baseline):
            entries |= _flattened(value, f"{name}.")
        elif isinstance(value, bytes):  # NumPy's own byte strings lose trailing zeros
            entries[prefix + name] = np.frombuffer(value, np.uint8)
        elif value is not None:
            entries[prefix + name] = value
    return entries


def _restored(kind: type[T], arrays: dict[str, Any], prefix: str = "", **entries: Any) -> T:
    for name, annotation in kind.__annotations__.items():
        if name not in entries:
            array = arrays[prefix + name]
            is_plain = not array.ndim or annotation == list[str]
            entries[name] = (
                array.tobytes() if annotation is bytes else array.tolist() if is_plain else array
            )
    return kind(**entries)
