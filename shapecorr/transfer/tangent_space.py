"""A normal map leans along its mesh's UV directions, which differ from one mesh to another."""

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.correspondence.surface_map import SurfaceMap
from shapecorr.formats.materials.appearance import Layout, Pixels
from shapecorr.geometry.triangles import unit_vectors
from shapecorr.shape import Shape
from shapecorr.transfer.local_turns import local_turns


class TangentTransfer:
    def __init__(self, onto_source: SurfaceMap, source_layout: Layout, layout: Layout) -> None:
        self._ours = _tangents(onto_source.end, source_layout)
        start, mapping = onto_source.start, onto_source.mapping
        turns = local_turns(start, mapping.points, mapping.mirrored)[start.faces].sum(axis=1)
        self._theirs = _tangents(start, layout) @ turns.mT

    def __call__(self, normals: Pixels, source_faces: IntArray, faces: IntArray) -> Pixels:
        """Texels (q, 4) of the source's normal map, for these faces of the target."""
        leans = normals[:, :2] / 127.5 - 1
        in_space = np.einsum("qk,qki->qi", leans, self._ours[source_faces])
        turned = np.einsum("qki,qi->qk", self._theirs[faces], in_space)
        lengths = [np.linalg.norm(each, axis=1, keepdims=True) for each in (leans, turned)]
        turned *= lengths[0] / lengths[1].clip(1e-9)
        return np.hstack([np.rint(127.5 * (turned + 1)).clip(0, 255), normals[:, 2:]]).astype(
            np.uint8
        )


def _tangents(shape: Shape, layout: Layout) -> FloatArray:
    """(m, 2, 3), on each face the direction in which u grows, and square to it that of v."""
    corners, uvs = np.nan_to_num(shape.vertices)[shape.faces], np.nan_to_num(layout.uvs)
    (ab, ac), (b, c) = ((x[:, 1:] - x[:, :1]).swapaxes(0, 1) for x in (corners, uvs))
    sides = np.sign(b[:, :1] * c[:, 1:] - b[:, 1:] * c[:, :1])
    along = unit_vectors(sides * (ab * c[:, 1:] - ac * b[:, 1:]))
    return np.stack([along, sides * np.cross(unit_vectors(np.cross(ab, ac)), along)], axis=1)
