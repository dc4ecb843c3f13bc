"""A map from the vertices of one shape to the surface of another."""

from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.maps import check_map_suffix, read_map, write_map
from shapecorr.formats.output import PathLike, check_output
from shapecorr.formats.tables.indices import read_indices, write_indices
from shapecorr.shape import Shape

GIVEN = "given"  # the method of a map that was judged here, but made elsewhere


@dataclass(frozen=True, eq=False)
class Correspondence:
    """Where each of the source's n vertices lies on the target.

    Attributes:
        vertex_map: (n,), the nearest vertex of the target, from 0; -1 where there is no match.
        points: (n, 3), the position on the target's surface, in its frame; NaN for no match.
        faces: (n,), the target's triangle that holds it; -1 for no match, and on a point cloud.
        barycentric: (n, 3), the weights of that triangle's corners.
        confidence: (n,), from 0 to 1.
        reliable: the verdict on the whole map.
        reason: why, in a sentence.
        mirrored: the target was matched as a mirror image of the source.
        partial: "source", "target" or "both" for the shape that lacks parts of the other, or "".
        method: the start that won.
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

    def summary(self) -> dict[str, Any]:
        """The counts and the verdict, as plain values."""
        counts = {"vertices": len(self.vertex_map), "matched": int((self.vertex_map >= 0).sum())}
        names = "reliable", "reason", "mirrored", "partial", "method"
        return counts | {name: getattr(self, name) for name in names}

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
    if (
        ends not in (("", ""), (source.fingerprint, target.fingerprint))
        or len(vertex_map) != len(source.vertices)
        or vertex_map.max() >= len(target.vertices)
        or mapping.faces.max() >= len(target.faces)
    ):
        raise InputError(
            f"{name}: was made for other shapes than {source.name} to {target.name}, or they "
            "have changed since. Match them again."
        )
    if mapping.source_fingerprint:
        return mapping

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
    )
