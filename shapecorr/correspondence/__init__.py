"""A map from the vertices of one shape to the surface of another.

The methods import their algorithms late, so that reading a map needs nothing but NumPy.
"""

from dataclasses import KW_ONLY, InitVar, dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.correspondence.caveats import DoubtfulRegion, caveats, doubtful_regions
from shapecorr.errors import InputError
from shapecorr.formats.maps import check_map_suffix, read_map, write_map
from shapecorr.formats.output import PathLike, check_output
from shapecorr.formats.tables.indices import read_indices, write_indices
from shapecorr.inputs import ShapeLike, as_shape
from shapecorr.record import Record
from shapecorr.shape import Shape

GIVEN = "given"  # the method of a map that was judged here, but made elsewhere


class MapSummary(Record):
    """How many vertices are matched, their mean expected error, and more of `Correspondence`."""

    vertices: int
    matched: int
    reliable: bool
    reason: str
    mirrored: bool
    partial: str
    method: str
    expected_error: float | None
    transform: list[list[float]] | None
    residual: float | None
    doubtful_regions: list[DoubtfulRegion]
    caveats: list[str]


@dataclass(frozen=True, eq=False)
class Correspondence:
    """Where each of the source's n vertices lies on the target.

    A new map knows its two shapes, which inverting, composing and carrying values need. A file
    holds only their fingerprints, so give them to a loaded map with `between`.

    Attributes:
        vertex_map: (n,), the nearest vertex of the target, from 0; -1 where there is no match.
        points: (n, 3), the position on the target's surface, in its frame; NaN for no match.
        faces: (n,), the target's triangle that holds it; -1 for no match, and on a point cloud.
        barycentric: (n, 3), the weights of that triangle's corners.
        confidence: (n,), from 0 to 1.
        expected_error: (n,), how far from its true place each point is expected to lie, along the
            target's surface and in its units; NaN if unknown.
        error_bound: (n,), the distance that nine points in ten stay within.
        doubtful: (n,), the number of the doubtful region that each vertex lies in, or 0.
        reliable: the verdict on the whole map.
        reason: why, in a sentence.
        mirrored: the target was matched as a mirror image of the source.
        partial: "source", "target" or "both" for the shape that lacks parts of the other, or "".
        method: the start that won.
        transform: (4, 4), for a rigid pair the similarity that lays the source on the target, as a
            matrix for homogeneous column vectors; otherwise None.
        residual: the RMS distance between the surfaces after that, in the target's units; or None.
        shapes: the source and the target, or None.
    """

    vertex_map: IntArray = field(repr=False)
    points: FloatArray = field(repr=False)
    faces: IntArray = field(repr=False)
    barycentric: FloatArray = field(repr=False)
    confidence: FloatArray = field(repr=False)
    reliable: bool
    reason: str
    mirrored: bool = False
    partial: str = ""
    method: str = ""
    source_fingerprint: str = field(default="", repr=False)
    target_fingerprint: str = field(default="", repr=False)
    _: KW_ONLY
    expected_error: FloatArray = field(default_factory=lambda: np.empty(0), repr=False)
    error_bound: FloatArray = field(default_factory=lambda: np.empty(0), repr=False)
    doubtful: IntArray = field(default_factory=lambda: np.empty(0, np.int64), repr=False)
    transform: FloatArray | None = field(default=None, repr=False)
    residual: float | None = field(default=None, repr=False)
    # Not a field, so that `replace` keeps it, but `asdict` and a saved map do not.
    shapes: InitVar[tuple[Shape, Shape] | None] = None

    def __post_init__(self, shapes: tuple[Shape, Shape] | None) -> None:
        object.__setattr__(self, "shapes", shapes)
        for name, unknown in ("expected_error", np.nan), ("error_bound", np.nan), ("doubtful", 0):
            if len(getattr(self, name)) != len(self.vertex_map):
                object.__setattr__(self, name, np.full(len(self.vertex_map), unknown))

    @property
    def doubtful_regions(self) -> list[DoubtfulRegion]:
        """Where a map that is reliable as a whole is likely wrong, such as a hand or an ear."""
        return doubtful_regions(self)

    @property
    def caveats(self) -> list[str]:
        """Sentences on what is partial, mirrored or doubtful."""
        return caveats(self)

    def between(self, source: ShapeLike, target: ShapeLike) -> "Correspondence":
        """This map with its shapes, given as to `match`. Other shapes than its own are refused."""
        ends = as_shape(source, "the source"), as_shape(target, "the target")
        return placed(self, *ends, "the map")

    def inverse(self) -> "Correspondence":
        """The map from the target to the source. What a partial source lacks gets -1."""
        return self._inverse

    def then(self, onward: "Correspondence") -> "Correspondence":
        """The composition of this map, from A to B, and one from B to C.

        Confidences multiply, and the result is reliable only if both maps are.
        """
        from shapecorr.correspondence.composition import composed

        (source, middle), (start, target) = self._ends(), onward._ends()
        if middle.fingerprint != start.fingerprint:
            raise InputError(
                f"the first map ends on {middle.name}, but the second starts on another shape, "
                f"{start.name}. Swap the maps, or invert one."
            )
        return composed(self, onward, source, middle, target)

    def pull(self, values: ArrayLike, *, labels: bool | None = None) -> NDArray[Any]:
        """Carry (m, ...) values at the target's vertices to the source's, as (n, ...).

        Floats are interpolated, with NaN for no match. Anything else is taken for labels, which
        are never blended, with -1 for no match, or False, or "". `labels` overrules that guess.
        A masked array gives one, in which vertices with no match are masked too.
        """
        from shapecorr.correspondence.pullback import Pullback

        target, rows = self._ends()[1], np.asarray(values)
        if rows.shape[:1] != (len(target.vertices),):
            raise InputError(
                f"the values have shape {rows.shape}, but {target.name} has "
                f"{len(target.vertices):,} vertices. `pull` takes a row for each vertex of the "
                "target, and `push` for each of the source."
            )
        if isinstance(values, np.ma.MaskedArray):
            return self._pull_masked(values, labels)
        if rows.dtype.kind == "c":
            return self.pull(rows.real, labels=labels) + 1j * self.pull(rows.imag, labels=labels)
        pullback = Pullback(self, target.faces)
        if rows.dtype.kind not in "iuf" and (labels is not False or rows.dtype.kind != "b"):
            names, numbers = np.unique(rows, return_inverse=True)
            unmatched = np.array(["" if rows.dtype.kind == "O" else np.zeros((), rows.dtype)])
            return np.append(names, unmatched)[pullback.vote(numbers.reshape(rows.shape))]
        as_labels = rows.dtype.kind != "f" if labels is None else labels
        return pullback.vote(rows) if as_labels else pullback.blend(rows)

    def push(self, values: ArrayLike, *, labels: bool | None = None) -> NDArray[Any]:
        """Carry values at the source's vertices to the target's: the inverse's `pull`."""
        return self.inverse().pull(values, labels=labels)

    def functional_map(self, *, count: int = 30) -> FloatArray:
        """(count, count), the matrix of `pull` in the shapes' eigenbases (Ovsjanikov et al. 2012).

        It takes coefficients in `eigenbasis(target, count=count)` to those in the source's.
        Vertices with no match count as zero.
        """
        from shapecorr.features import eigenbasis

        ours, theirs = (eigenbasis(end, count=count) for end in self._ends())
        return ours.coefficients(np.nan_to_num(self.pull(theirs.functions)))

    def _pull_masked(self, values: np.ma.MaskedArray, labels: bool | None) -> np.ma.MaskedArray:
        hidden = np.ma.getmaskarray(values)
        if values.dtype.kind in ("fc" if labels is None else "" if labels else "biufc"):
            blended = self.pull(np.where(hidden, np.nan, values.data), labels=False)
            return np.ma.masked_array(blended, np.isnan(blended))
        names, numbers = np.unique(values.data, return_inverse=True)
        chosen = self.pull(np.where(hidden, -1, numbers.reshape(values.shape)))
        return np.ma.masked_array(names[chosen], chosen < 0)

    @cached_property
    def _inverse(self) -> "Correspondence":
        from shapecorr.correspondence.inverse import inverted

        return inverted(self, *self._ends())

    def _ends(self) -> tuple[Shape, Shape]:
        if (shapes := vars(self).get("shapes")) is None:
            raise InputError(
                "a loaded map does not hold its shapes. Give them: map.between(source, target)."
            )
        return shapes

    def summary(self) -> MapSummary:
        """The counts and the verdict, as plain values."""
        names = "reliable", "reason", "mirrored", "partial", "method", "doubtful_regions", "caveats"
        verdict = {name: getattr(self, name) for name in names}
        matched = int((self.vertex_map >= 0).sum())
        transform = None if self.transform is None else self.transform.tolist()
        verdict |= {"transform": transform, "residual": self.residual}
        known = self.expected_error[np.isfinite(self.expected_error)]
        verdict["expected_error"] = float(known.mean()) if len(known) else None
        return MapSummary(vertices=len(self.vertex_map), matched=matched, **verdict)

    def save(self, path: PathLike) -> None:
        """Write all of it to a .npz file, or the vertex map alone to a .txt file."""
        check_map_suffix(path)
        if check_output(path).suffix.lower() == ".txt":
            write_indices(path, self.vertex_map)
        else:
            write_map(path, {each.name: getattr(self, each.name) for each in fields(self)})


def load_map(path: PathLike) -> Correspondence:
    """Read a saved map. A .txt map has no points, confidence or verdict: those are NaN or false."""
    check_map_suffix(path)
    if Path(path).suffix.lower() == ".npz":
        return Correspondence(**read_map(path))
    vertex_map = read_indices(path)
    if vertex_map.min() < -1:
        raise InputError(f"{path}: names vertex {vertex_map.min()}. Write -1 for no match.")
    return of_vertex_map(vertex_map)


def of_vertex_map(vertex_map: IntArray) -> Correspondence:
    count = len(vertex_map)
    points, weights = np.full((count, 3), np.nan), np.zeros((count, 3))
    unknown, reason = np.full(count, np.nan), "a text map carries no verdict"
    return Correspondence(vertex_map, points, np.full(count, -1), weights, unknown, False, reason)


def placed(mapping: Correspondence, source: Shape, target: Shape, name: str) -> Correspondence:
    """Check that the map called `name` is one between these shapes; give a text map its points."""
    vertex_map = mapping.vertex_map
    ends = mapping.source_fingerprint, mapping.target_fingerprint
    fits = len(vertex_map) == len(source.vertices)
    if fits and not any(ends) and 0 not in vertex_map and vertex_map.max() == len(target.vertices):
        raise InputError(f"{name}: counts vertices from 1. Subtract 1 from each of them.")
    if (
        ends not in (("", ""), (source.fingerprint, target.fingerprint))
        or not fits
        or vertex_map.max() >= len(target.vertices)
        or mapping.faces.max() >= len(target.faces)
    ):
        raise InputError(
            f"{name}: was made for other shapes than {source.name} to {target.name}, or they "
            "have changed since. Match them again."
        )
    if mapping.source_fingerprint:
        known = vars(mapping).get("shapes") == (source, target)
        return mapping if known else replace(mapping, shapes=(source, target))

    corner_of_vertex = np.full(len(target.vertices) + 1, -1)  # the last serves for "no match"
    corner_of_vertex[target.faces.ravel()] = np.arange(target.faces.size)
    corners = corner_of_vertex[vertex_map]
    return replace(
        mapping,
        points=np.where(vertex_map[:, None] >= 0, target.vertices[vertex_map], np.nan),
        faces=corners // 3,
        barycentric=np.eye(3)[corners % 3] * (corners >= 0)[:, None],
        source_fingerprint=source.fingerprint,
        target_fingerprint=target.fingerprint,
        shapes=(source, target),
    )
