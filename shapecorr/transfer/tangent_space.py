"""A normal map leans along its mesh's tangents, which differ from one mesh to another."""

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.correspondence.surface_map import SurfaceMap
from shapecorr.formats.materials.appearance import Layout, Pixels
from shapecorr.geometry.closest_points import SurfacePoints
from shapecorr.geometry.triangles import face_areas, unit_vectors
from shapecorr.shape import Shape
from shapecorr.transfer.local_turns import local_turns


class TangentTransfer:
    def __init__(self, onto_source: SurfaceMap, source_layout: Layout, layout: Layout) -> None:
        self._source = tangent_frames(onto_source.end, source_layout)
        turns = _turns(onto_source)[onto_source.start.faces].sum(axis=1)
        self._target = tangent_frames(onto_source.start, layout) @ turns.mT[:, None]

    def __call__(self, texels: Pixels, on_source: SurfacePoints, places: SurfacePoints) -> Pixels:
        """Texels (q, 4) whose red and green are a direction, for these places on the target."""
        leans = texels[:, :2] / 127.5 - 1
        in_space = np.einsum("qk,qki->qi", leans, _frames_at(on_source, self._source))
        turned = np.einsum("qki,qi->qk", _frames_at(places, self._target), in_space)
        lengths = [np.linalg.norm(each, axis=1, keepdims=True) for each in (leans, turned)]
        turned *= lengths[0] / lengths[1].clip(1e-9)
        levels = np.rint(127.5 * (turned + 1)).clip(0, 255)
        return np.hstack([levels, texels[:, 2:]]).astype(np.uint8)


def carried_tangents(onto_source: SurfaceMap, layout: Layout, ends: SurfacePoints) -> FloatArray:
    """(m, 3, 2, 3) for the target, whose 3m corners lie at `ends` on a source with this layout."""
    frames = _frames_at(ends, tangent_frames(onto_source.end, layout)).reshape(-1, 3, 2, 3)
    return frames @ _turns(onto_source)[onto_source.start.faces]


def tangent_frames(shape: Shape, layout: Layout) -> FloatArray:
    """(m, 3, 2, 3), at each corner the tangent and bitangent: the file's, or else by the UVs."""
    derived = np.broadcast_to(_uv_directions(shape, layout)[:, None], (len(shape.faces), 3, 2, 3))
    if layout.tangents is None:
        return derived
    return np.where(np.isfinite(layout.tangents), layout.tangents, derived)


def tangent_departure(shape: Shape, layout: Layout) -> float:
    """The mean angle, in degrees, from the directions of the UVs to the file's own tangents."""
    own = unit_vectors(tangent_frames(shape, layout).sum(axis=1).reshape(-1, 3)).reshape(-1, 2, 3)
    cosines = np.vecdot(own, _uv_directions(shape, layout)).min(axis=1).clip(-1, 1)
    areas = np.nan_to_num(face_areas(shape.vertices, shape.faces)) * layout.unwrapped
    return float(np.degrees(np.arccos(cosines)) @ areas / max(areas.sum(), 1e-300))


def _turns(onto_source: SurfaceMap) -> FloatArray:
    """(n, 3, 3), from directions at the target's vertices to those on the source."""
    mapping = onto_source.mapping
    return local_turns(onto_source.start, mapping.points, mapping.mirrored)


def _frames_at(places: SurfacePoints, frames: FloatArray) -> FloatArray:
    """(q, 2, 3), from (m, 3, 2, 3) frames at corners."""
    return places.interpolate(frames.reshape(-1, 3, 6)).reshape(-1, 2, 3)


def _uv_directions(shape: Shape, layout: Layout) -> FloatArray:
    """(m, 2, 3), on each face the direction in which u grows, and square to it that of v."""
    corners, uvs = np.nan_to_num(shape.vertices)[shape.faces], np.nan_to_num(layout.uvs)
    (ab, ac), (b, c) = ((x[:, 1:] - x[:, :1]).swapaxes(0, 1) for x in (corners, uvs))
    sides = np.sign(b[:, :1] * c[:, 1:] - b[:, 1:] * c[:, :1])
    along = unit_vectors(sides * (ab * c[:, 1:] - ac * b[:, 1:]))
    return np.stack([along, sides * np.cross(unit_vectors(np.cross(ab, ac)), along)], axis=1)
