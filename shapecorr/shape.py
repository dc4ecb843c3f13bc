"""A triangle mesh or point cloud, exactly as the user gave it."""

import hashlib
from collections.abc import Callable
from copy import copy
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from shapecorr.arrays import BoolArray, FloatArray, IntArray, as_floats
from shapecorr.errors import InputError


class Shape:
    """Vertices and triangles in the file's own order, units and frame. The arrays are read-only.

    Attributes:
        vertices: (n, 3) float64; nothing is merged or dropped, so rows may be NaN or unused.
        faces: (m, 3) int64 indices into `vertices`; (0, 3) for a point cloud.
        name: what messages call this shape, usually the path that it was read from.
        colors: (n, 3) float32 RGB, on any scale; None if the vertices have no colours.
        features: (n, d) float32, your own values that should agree where two shapes correspond;
            None if there are none. NaN marks a value as unknown.
        normals: (n, 3) float32, as a point cloud came with them, of any length; zero or NaN where
            one is unknown. None if it has none. A mesh's normals come from its triangles.
        texture: gives the (q, 3) colours of its file's materials, at (q,) triangles and (q, 3)
            barycentric weights; None if it has no materials.
        space: "LPS" or "RAS" if its file names that frame, as 3D Slicer's do; otherwise empty.
        part_names: of the file's objects or groups; empty if it names fewer than two.
        vertex_parts: (n,), each vertex's place in `part_names`, or -1; None if there are no names.
        ignored_parts: the names of those that a match leaves out.
    """

    texture: Callable[[IntArray, FloatArray], FloatArray] | None = None
    space = ""
    part_names: tuple[str, ...] = ()
    vertex_parts: IntArray | None = None
    ignored_parts: frozenset[str] = frozenset()

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike | None = None,
        *,
        name: str = "shape",
        colors: ArrayLike | None = None,
        features: ArrayLike | None = None,
        normals: ArrayLike | None = None,
    ) -> None:
        self.name = name
        self.vertices: FloatArray = _triples(vertices, f"{name}: vertices")
        if len(self.vertices) == 0:
            raise InputError(f"{name}: holds no vertices. Export the shape again.")

        corners = _triples([] if faces is None else faces, f"{name}: faces")
        valid = (corners >= 0) & (corners < len(self.vertices)) & (corners == np.floor(corners))
        if not valid.all():
            face, corner = np.argwhere(~valid)[0]
            raise InputError(
                f"{name}: triangle {face} uses vertex {corners[face, corner]:.15g}, but the "
                f"vertices are numbered 0 to {len(self.vertices) - 1}. Export the shape again."
            )
        self.faces: IntArray = corners.astype(np.int64)
        self.vertices.flags.writeable = self.faces.flags.writeable = False

        self.colors = None if colors is None else self._per_vertex(colors, "colors")[:, :3]
        if self.colors is not None and self.colors.shape[1] == 2:
            raise InputError(f"{name}: colors must be (n, 3) RGB, (n, 4) RGBA or (n,) grey.")
        self.features = None if features is None else self._per_vertex(features, "features")
        self.normals = None if normals is None else self._per_vertex(normals, "normals")
        if self.normals is not None and self.normals.shape[1] != 3:
            raise InputError(f"{name}: normals must be an (n, 3) array.")

    def with_features(self, features: ArrayLike) -> "Shape":
        """A copy that has these (n,) or (n, d) values as its `features`."""
        shape = copy(self)
        shape.features = self._per_vertex(features, "features")
        return shape

    def _per_vertex(self, values: ArrayLike, what: str) -> FloatArray:
        try:
            with np.errstate(over="ignore"):
                rows = np.ma.filled(np.ma.array(values, np.float32, copy=True), np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.name}: {what} must be an array of numbers.") from error
        if rows.shape[:1] != (len(self.vertices),) or rows.size == 0:
            raise InputError(
                f"{self.name}: has {len(self.vertices):,} vertices, but its {what} have shape "
                f"{rows.shape}. Give one row for each vertex."
            )
        return rows.reshape(len(rows), -1)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the vertices and faces, which tells whether a saved map belongs to them."""
        digest = hashlib.sha256(len(self.vertices).to_bytes(8, "little"))
        digest.update(self.vertices.astype("<f8").tobytes())
        digest.update(self.faces.astype("<i8").tobytes())
        return digest.hexdigest()

    @property
    def ignored(self) -> BoolArray:
        """(n,), the vertices of `ignored_parts`."""
        parts = [at for at, name in enumerate(self.part_names) if name in self.ignored_parts]
        own = np.full(len(self.vertices), -1) if self.vertex_parts is None else self.vertex_parts
        return np.isin(own, parts)

    def __repr__(self) -> str:
        return f"Shape({self.name!r}, {len(self.vertices)} vertices, {len(self.faces)} triangles)"


def _triples(values: ArrayLike, what: str) -> FloatArray:
    try:
        rows = as_floats(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be an (n, 3) array of numbers.") from error
    if rows.size == 0:
        return rows.reshape(0, 3)
    if rows.ndim != 2 or rows.shape[1] != 3:
        raise InputError(f"{what} must be an (n, 3) array, not {rows.shape}.")
    return rows
