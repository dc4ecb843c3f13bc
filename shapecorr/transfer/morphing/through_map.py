"""Morph targets of any kind of shape, by way of a map."""

import numpy as np
from scipy import sparse

from shapecorr.arrays import FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.correspondence.surface_map import scale_of, seamless
from shapecorr.errors import InputError
from shapecorr.geometry.arap import sparse_lu
from shapecorr.geometry.closest_points import SurfacePoints
from shapecorr.geometry.graph import link
from shapecorr.geometry.triangles import halfedges, vertex_areas
from shapecorr.matching.prepared import MIRROR
from shapecorr.shape import Shape
from shapecorr.transfer.attachment import lenders, trusted
from shapecorr.transfer.morphing.deformation_transfer import DeformationTransfer
from shapecorr.transfer.registration.local_similarity import local_rotations, local_scales

TURNING = 0.03  # of sqrt(area), the width of the patches that turn and grow as one
FEWEST_MATCHES = 4


class ThroughMap:
    """`backward` runs from the target to the source. What it is unsure of moves with its lender."""

    def __init__(self, source: Shape, target: Shape, backward: Correspondence) -> None:
        sure = trusted(backward, target) & (backward.faces >= 0)
        if sure.sum() < FEWEST_MATCHES:
            raise InputError(
                f"{target.name}: next to none of it matches {source.name}. Check the two, or give "
                "pins."
            )
        lender, self.leader = lenders(target, sure), seamless(target)
        placed = np.all(np.isfinite(target.vertices), axis=1)
        faces = self.leader[target.faces[placed[target.faces].all(axis=1)]]
        points, images = np.nan_to_num(target.vertices), backward.points[lender]
        graph, areas = link(points, halfedges(faces)), vertex_areas(points, faces)
        masses = (areas / areas.sum() + 1e-12) * np.where(sure, 1, 1e-3)
        laplacian = sparse.csgraph.laplacian(graph.matrix.sign())
        solve = sparse_lu(TURNING**2 * laplacian + sparse.diags_array(masses))

        def smooth(values: FloatArray) -> FloatArray:
            return solve(masses[:, None] * values)

        flip, usual = MIRROR if backward.mirrored else np.ones(3), 1 / scale_of(backward, target)
        before, after = (x - x[sure].mean(axis=0) for x in (images * flip * usual, points))
        scales = usual * local_scales(before, after, smooth).clip(0.5, 2)
        turns = scales[:, None, None] * local_rotations(before, after, smooth) * flip
        places = SurfacePoints(backward.faces[lender], backward.barycentric[lender])
        turns, trust = turns[self.leader[lender]], np.where(sure, 1, 0.1)
        self.transfer = DeformationTransfer(source, points, graph.edges, places, turns, trust)

    def __call__(self, offsets: FloatArray) -> FloatArray:
        """(n, 3), from those of the source's vertices."""
        return self.transfer(offsets)[self.leader]
