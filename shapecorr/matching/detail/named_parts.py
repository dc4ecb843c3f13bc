"""Parts of one name in both files belong together, though hidden or too small for the samples."""

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.correspondence import Correspondence
from shapecorr.geometry.closest_points import AABBTree, SurfacePoints
from shapecorr.geometry.repair.cleaning import Cleaned
from shapecorr.matching.nearest import nearest
from shapecorr.matching.prepared import MIRROR
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints
from shapecorr.matching.upsampling import Motion, Places, moved_to

ASTRAY = 0.06  # of sqrt(area): parts that the map leaves farther apart only share a name
ROUNDS, PROBES = 5, 2000


def pair_named_parts(result: Correspondence, mapping: SampleMap, hints: Hints) -> Correspondence:
    source, target = mapping.source.cleaned, mapping.target.cleaned
    ours, theirs = source.shape.vertex_parts, target.shape.vertex_parts
    if ours is None or theirs is None:
        return result
    for part, name in enumerate(source.shape.part_names):
        if name not in target.shape.part_names or name in source.shape.ignored_parts:
            continue
        inside = theirs == target.shape.part_names.index(name)
        faces = np.flatnonzero(inside[target.shape.faces].all(axis=1))
        rows = np.flatnonzero((ours == part) & np.isfinite(source.vertices).all(axis=1))
        strays = ~inside[result.vertex_map[rows]] | (result.vertex_map[rows] < 0)
        # Where most of a part has found its namesake, the rest may have no counterpart.
        if len(faces) and len(rows) and strays.mean() > 0.5:
            cells = nearest(source.vertices[rows], mapping.source.points)
            goals = Motion(mapping, hints.pins)(source.vertices[rows], cells)
            found = _laid_on(goals * (MIRROR if mapping.target.mirrored else 1), target, faces)
            if found is not None:
                points = found.interpolate(target.shape.vertices, target.shape.faces)
                places = Places(found.nearest_corners(target.shape.faces), points, *found)
                result = moved_to(result, rows, places)
    return result


def _laid_on(goals: FloatArray, target: Cleaned, faces: IntArray) -> SurfacePoints | None:
    """After the shift that brings the goals closest to these faces."""
    corners = target.shape.faces[faces]
    tree, probes = AABBTree(target.vertices, corners), goals[:: 1 + len(goals) // PROBES]
    shift = np.zeros(3)
    for round_ in range(ROUNDS):
        misses = tree(probes + shift).interpolate(target.vertices, corners) - probes - shift
        if round_ == 0 and np.linalg.norm(misses, axis=1).mean() > ASTRAY:
            return None
        shift += misses.mean(axis=0)
    found = tree(goals + shift)
    return SurfacePoints(faces[found.faces], found.weights)
