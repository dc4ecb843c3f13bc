"""Tie a template's landmarks to its surface."""

from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError, warn
from shapecorr.formats.landmarks.base import is_present
from shapecorr.formats.landmarks.spaces import HALF_TURN
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.shape import Shape
from shapecorr.transfer.anchors import Anchors, Projector

# Shares of sqrt(area), which is about 260 mm on a femur.
FARTHEST_OFF = 0.05
NOTICEABLY_OFF = 0.01
ON_THE_SURFACE = 0.002
MUCH_CLOSER = 5  # times, at which another reading of the coordinates must be the right one
TRIED = 50  # landmarks on which other readings are tried
UNIT_RATIOS = (10, 25.4, 100, 1000)


def anchored(points: FloatArray, names: list[str], shape: Shape, path: Path) -> Anchors:
    """Refuse landmarks that are far off, with the likely cause. `path` is their file."""
    scale, project = clean(shape).scale, Projector(shape)
    # A cloud's surface is known only to about its spacing.
    slack = 0 if len(shape.faces) else len(shape.vertices) ** -0.5 / 2
    present = np.flatnonzero(is_present(points))
    tried = points[present[:: 1 + len(present) // TRIED]]

    def typical_gap(factor: FloatArray | float) -> float:
        gaps = np.linalg.norm(project(tried * factor).points - tried * factor, axis=1)
        return float(np.median(gaps)) / scale

    if (gap := typical_gap(1)) > ON_THE_SURFACE + slack:
        off = f"{path}: the landmarks lie about {gap * scale:.3g} off the surface of {shape.name}"
        close = min(gap / MUCH_CLOSER, NOTICEABLY_OFF)
        if typical_gap(HALF_TURN) < close:
            raise InputError(
                f"{off}, and on it with x and y negated: one file is in LPS and the other in RAS. "
                "Save both again from one 3D Slicer scene, or negate x and y."
            )
        if gap > FARTHEST_OFF:
            for factor in (*UNIT_RATIOS, *(1 / ratio for ratio in UNIT_RATIOS)):
                if typical_gap(factor) < close:
                    raise InputError(
                        f"{off}, and on it when multiplied by {factor:.4g}. "
                        "Save both in the same units."
                    )
            raise InputError(
                f"{off}. Check that they belong to this mesh, in its units, and that one file is "
                "not in LPS and the other in RAS."
            )

    anchors = project(points)
    gaps = np.nan_to_num(np.linalg.norm(anchors.points - points, axis=1))
    worst = gaps.argmax()
    off = f"{path}: landmark {names[worst]} lies {gaps[worst]:.3g} off the surface of {shape.name}."
    if gaps[worst] > (FARTHEST_OFF + slack) * scale:
        raise InputError(
            f"{off} Move it there or mark it as missing, and check the units, and LPS against RAS."
        )
    if gaps[worst] > (NOTICEABLY_OFF + slack) * scale:
        warn(f"{off} Its closest point is used.")
    return anchors


def outward_directions(shape: Shape, normals: FloatArray, anchors: Anchors) -> FloatArray:
    """(p, 3) at the landmarks, from the (n, 3) `normals` however the faces are wound."""
    normals = normals[anchors.corners].sum(axis=1)
    radial = np.nan_to_num(anchors.points - np.nanmean(shape.vertices, axis=0))
    return normals * np.sign(np.vdot(normals, radial)) if len(shape.faces) else radial
