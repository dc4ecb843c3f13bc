"""The way out: from a map between samples to a place on the target for each source vertex."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.correspondence import Correspondence
from shapecorr.geometry.closest_points import barycentric_coordinates
from shapecorr.geometry.repair.cleaning import Cleaned
from shapecorr.geometry.threads import in_threads, side_by_side
from shapecorr.geometry.triangles import blocks, norms
from shapecorr.matching.pins import Pins
from shapecorr.matching.prepared import MIRROR, SPACING, Prepared
from shapecorr.matching.sample_map import SampleMap

BLEND_WIDTH = 0.7 * SPACING
PIN_REACH = 2 * SPACING
TORN = 8 * SPACING  # neighbours that land this far apart lay on limbs that had fused
SAME_LIMB = 3 * SPACING  # the closest point is trusted this far, along the surface, from the sample


class Places(NamedTuple):
    """Points of a shape, in the terms of its file."""

    vertices: IntArray  # (q,), the nearest
    points: FloatArray  # (q, 3)
    faces: IntArray  # (q,), -1 on a point cloud
    barycentric: FloatArray  # (q, 3)


def carry(mapping: SampleMap, vertices: IntArray, pins: Pins | None) -> Places:
    """Where these vertices of the source, which lie on or near its surface, go on the target."""
    source, target = mapping.source, mapping.target
    motion, onto = Motion(mapping, pins), target.cleaned
    tree, _ = side_by_side(lambda: onto.tree, lambda: onto.walk)  # before threads share them

    def of_block(block: slice) -> Places:
        cells = source.sampling.cell[source.cleaned.point_of_vertex[vertices[block]]]
        goals = motion(source.cleaned.vertices[vertices[block]], cells)
        if target.mirrored:
            goals *= MIRROR
        near, samples = tree.query(goals)[1], mapping.forward[cells]
        detours = target.distances[samples, target.sampling.cell[near]]
        strayed = detours > SAME_LIMB + motion.slack[cells]
        near[strayed] = target.sampling.samples[samples[strayed]]
        return landed(onto, goals, near)

    return _in_blocks(of_block, len(vertices))


def _in_blocks(of_block: Callable[[slice], Places], count: int) -> Places:
    found = in_threads(of_block, blocks(max(count, 1)))
    return Places(*map(np.concatenate, zip(*found, strict=True)))


class Motion:
    """Each sample takes its surroundings along rigidly, and the pins make up what that misses."""

    def __init__(self, mapping: SampleMap, pins: Pins | None) -> None:
        assert mapping.moved is not None
        self.source, self.pins = mapping.source, pins
        normals = mapping.target.normals[mapping.forward]
        linear = mapping.scale * self.source.rotations_after(mapping.moved, normals)
        shifts = mapping.moved - np.einsum("nij,nj->ni", linear, self.source.points)
        self.affine = np.dstack([linear, shifts])
        images = mapping.forward[self.source.neighbors]
        self.untorn = mapping.sizes[1] * mapping.target.distances[images[:, :1], images] < TORN
        self.slack = np.zeros(len(linear))  # how far off its sample a pin may take each cell
        if pins is not None:
            ends = self.source.inward(pins.source.positions), pins.source.samples
            misses = mapping.target.inward(pins.target.positions) - self._blended(*ends)
            self.pulls = np.linalg.lstsq(_nearness(self.source, pins, *ends), misses, 1e-6)[0]
            detours = mapping.target.distances[mapping.forward[ends[1]], pins.target.samples]
            around = self.source.distances[ends[1]] < PIN_REACH
            self.slack = (around * detours[:, None]).max(axis=0)

    def __call__(self, positions: FloatArray, cells: IntArray) -> FloatArray:
        goals = self._blended(positions, cells)
        if self.pins is not None:
            goals += _nearness(self.source, self.pins, positions, cells) @ self.pulls
        return goals

    def _blended(self, positions: FloatArray, cells: IntArray) -> FloatArray:
        around = self.source.neighbors[cells]
        squared = norms(positions[:, None] - self.source.points.take(around, axis=0)) ** 2
        weights = np.exp((squared.min(axis=1, keepdims=True) - squared) / (2 * BLEND_WIDTH**2))
        weights = weights * self.untorn[cells] + 1e-300
        weights /= weights.sum(axis=1, keepdims=True)
        affine = (weights[:, None] @ self.affine.reshape(-1, 12).take(around, 0)).reshape(-1, 3, 4)
        return np.einsum("qij,qj->qi", affine[..., :3], positions) + affine[..., 3]


def _nearness(shape: Prepared, pins: Pins, positions: FloatArray, cells: IntArray) -> FloatArray:
    """(q, p). A pin on one limb must not move another that touches it."""
    through_space = cdist(positions, shape.inward(pins.source.positions))
    along_surface = shape.distances[cells[:, None], pins.source.samples] - 2 * SPACING
    ranges = np.maximum(through_space, along_surface) / PIN_REACH
    return np.exp(-(ranges**1.5))


def moved_to(result: Correspondence, vertices: IntArray, places: Places) -> Correspondence:
    """A copy in which these vertices of the source have other places."""
    names = "vertex_map", "points", "faces", "barycentric"
    columns = {name: getattr(result, name).copy() for name in names}
    for column, values in zip(columns.values(), places, strict=True):
        column[vertices] = values
    return replace(result, **columns)


def landed(target: Cleaned, goals: FloatArray, near: IntArray) -> Places:
    """The closest points to `goals`, found from the points `near` (q,) of the cleaned surface."""
    onto = _on_mesh if len(target.surface.faces) else _on_cloud
    _ = target.walk  # before threads share it
    return _in_blocks(lambda rows: onto(target, goals[rows], near[rows]), len(near))


def _on_mesh(target: Cleaned, goals: FloatArray, near: IntArray) -> Places:
    surface = target.surface
    found, weights = target.walk(goals, near)
    points = np.einsum("qc,qci->qi", weights, surface.points[surface.faces[found]])
    faces = target.face_origin[found]
    corners = target.shape.faces[faces]
    triangles = target.vertices[corners]
    weights = barycentric_coordinates(triangles, points)
    nearest = norms(triangles - points[:, None]).argmin(axis=1)
    points = np.einsum("qc,qci->qi", weights, target.shape.vertices[corners])
    return Places(corners[np.arange(len(faces)), nearest], points, faces, weights)


def _on_cloud(target: Cleaned, goals: FloatArray, near: IntArray) -> Places:
    """On a small disc in the tangent plane of the point `near`."""
    surface = target.surface
    normals, offsets = surface.normals[near], goals - surface.points[near]
    offsets -= np.einsum("qi,qi->q", offsets, normals)[:, None] * normals
    lengths = np.linalg.norm(offsets, axis=1, keepdims=True)
    points = surface.points[near] + offsets / np.maximum(1, lengths / (SPACING / 2))
    vertices = target.nearest_vertices(points)
    return Places(vertices, target.outward(points), np.full(len(near), -1), np.zeros_like(points))
