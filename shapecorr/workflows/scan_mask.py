"""The part of a scan that the user has painted out."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.errors import InputError
from shapecorr.formats.meshes.files import MESH_SUFFIXES, load
from shapecorr.formats.output import PathLike
from shapecorr.formats.tables.vertex_tables import read_vertex_table
from shapecorr.matching.colors import colors_of_vertices
from shapecorr.shape import Shape

MaskLike = PathLike | ArrayLike
BLACK = 0.25  # of the brightest value
ELSEWHERE = 0.02  # of the scan's extent, the usual gap to a copy in another frame


def painted_out(mask: MaskLike, scan: Shape) -> BoolArray:
    """(n,), the vertices that are black on a copy of the scan, or zero in a table or an array."""
    name = os.fspath(mask) if isinstance(mask, str | os.PathLike) else "the mask"
    if is_painted := name.lower().endswith(MESH_SUFFIXES):
        values = _colors_of_copy(load(Path(name)), scan)
    else:
        values = _numbers(mask, name, scan)
    brightness = np.nan_to_num(values).max(axis=1)
    if not brightness.max() > 0:
        raise InputError(f"{name}: is black all over. Paint white what the template is to follow.")
    return brightness <= is_painted * BLACK * brightness.max()


def _numbers(mask: MaskLike, name: str, scan: Shape) -> FloatArray:
    if isinstance(mask, str | os.PathLike):
        columns = read_vertex_table(Path(mask), len(scan.vertices))
        mask = columns[-1][1] if columns else []
    values = np.asarray(mask)
    if values.shape[:1] != (len(scan.vertices),) or values.dtype.kind not in "biuf":
        raise InputError(
            f"{name}: must have a number for each of the {len(scan.vertices):,} vertices of "
            f"{scan.name}, with 0 for one to leave out."
        )
    return values.reshape(len(values), -1).astype(float)


def _colors_of_copy(copy: Shape, scan: Shape) -> FloatArray:
    """Saving a mesh may reorder its vertices, so they are paired by position."""
    if (colors := colors_of_vertices(copy)) is None:
        raise InputError(f"{copy.name}: has no colours. Export it with what you painted.")
    ours, theirs = (np.all(np.isfinite(each.vertices), axis=1) for each in (scan, copy))
    gaps, nearest = KDTree(copy.vertices[theirs]).query(np.where(ours[:, None], scan.vertices, 0))
    if np.median(gaps[ours]) > ELSEWHERE * np.ptp(scan.vertices[ours], axis=0).max():
        raise InputError(
            f"{copy.name}: does not lie on {scan.name}. Export the painted copy with the same "
            "axes and units."
        )
    return colors[theirs][nearest]
