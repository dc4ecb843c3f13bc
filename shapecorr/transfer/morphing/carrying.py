"""From one mesh's morph targets to another's: those of a face by the faces, the rest by a map."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.correspondence import Correspondence
from shapecorr.correspondence.surface_map import seamless
from shapecorr.formats.scenes.rig import Morph
from shapecorr.geometry.triangles import area_vectors, norms, sum_by, unit_vectors
from shapecorr.matching.detail.face.anatomy import Face
from shapecorr.matching.detail.face.parts import Role
from shapecorr.shape import Shape
from shapecorr.transfer.morphing.checks import FaceInspector, Inspector, Look
from shapecorr.transfer.morphing.expressions import Expressions
from shapecorr.transfer.morphing.through_map import ThroughMap

# Lengths are millimetres on the mean face.
FACE_RADIUS = 110.0
ON_THE_HEAD, ON_THE_FACE = 0.95, 0.5  # the shares of an expression's squared offsets
PARTED = 1.0  # sealed lips are cut apart if a morph moves them this far from each other


class CarriedMorph(NamedTuple):
    morph: Morph
    ours: Look
    theirs: Look  # the source's own


class Carried(NamedTuple):
    mesh: Shape  # the target, and after its vertices the copies that part its lips
    originals: IntArray  # the target's vertex that each of those is
    morphs: list[CarriedMorph]


def is_expression(morph: Morph, face: Face) -> bool:
    squares, points = (morph.offsets**2).sum(axis=1), face.point_of_vertex
    on_head = ~np.isin(face.roles[points], (Role.NONE, Role.WORN))
    on_face = on_head & face.within(FACE_RADIUS)[points]
    total = squares.sum()
    return bool(squares @ on_head > ON_THE_HEAD * total and squares @ on_face > ON_THE_FACE * total)


class MorphCarrier:
    """`backward` gives a map from the target to the source, and is called only if one is needed.

    With `follow_map` the faces go by it too, except that each part and lip keeps to its own kind.
    """

    def __init__(
        self,
        source: Shape,
        target: Shape,
        faces: tuple[Face, Face] | None,
        backward: Callable[[], Correspondence],
        pins: FloatArray,
        *,
        follow_map: bool,
    ) -> None:
        self.source, self.target, self.faces = source, target, faces
        self.backward, self.pins, self.follow_map = backward, pins, follow_map

    def __call__(self, morphs: list[Morph]) -> Carried:
        target, count = self.target, len(self.target.vertices)
        carried = [
            self._by_faces(each)
            if self.faces and is_expression(each, self.faces[0])
            else self._by_map(each)
            for each in morphs
        ]
        originals: IntArray = np.arange(count)
        mesh, welded = target, seamless(target)
        if self.faces:
            face = self.faces[1]
            copies = np.arange(count, len(face.points))
            uppers = welded[face.vertex_of_point[copies]]
            gaps = (
                abs(each.morph.offsets[copies] - each.morph.offsets[uppers]).sum(axis=1)
                for each in carried
            )
            if any((face.frame.scale * each > PARTED).any() for each in gaps):
                mesh, originals, welded = _parted(target, face)
        finished = []
        for morph, *looks in carried:
            offsets = morph.offsets[welded]
            turns = _normal_turns(mesh, welded, offsets.toarray())
            finished.append(CarriedMorph(morph._replace(offsets=offsets, turns=turns), *looks))
        return Carried(mesh, originals, finished)

    def _by_faces(self, morph: Morph) -> CarriedMorph:
        """Its offsets are those of the points of the target's face."""
        assert self.faces
        (source, target), (expressions, theirs, ours) = self.faces, self._between_faces
        old = morph.offsets.toarray()[source.vertex_of_point] @ _linear(source).T
        new = expressions(old)
        offsets = sparse.csr_array(new @ np.linalg.inv(_linear(target)).T)
        return CarriedMorph(morph._replace(offsets=offsets), ours(new), theirs(old))

    def _by_map(self, morph: Morph) -> CarriedMorph:
        transfer, theirs, ours = self._through_map
        new = transfer(old := morph.offsets.toarray())
        offsets = sparse.csr_array(new[self.faces[1].vertex_of_point] if self.faces else new)
        return CarriedMorph(morph._replace(offsets=offsets), ours(new), theirs(old))

    @cached_property
    def _between_faces(self) -> tuple[Expressions, Inspector, Inspector]:
        assert self.faces
        source, target = self.faces
        places = np.full_like(target.points, np.nan)
        if self.follow_map:
            places = source.frame(self.backward().points[target.vertex_of_point])
        expressions = Expressions(source, target, self.pins, places)
        return expressions, FaceInspector(source), FaceInspector(target)

    @cached_property
    def _through_map(self) -> tuple[ThroughMap, Inspector, Inspector]:
        theirs, ours = (
            Inspector(x.vertices, x.faces, np.all(np.isfinite(x.vertices[x.faces]), axis=(1, 2)))
            for x in (self.source, self.target)
        )
        return ThroughMap(self.source, self.target, self.backward()), theirs, ours


def _linear(face: Face) -> FloatArray:
    return face.frame.scale * face.frame.rotation


def _parted(shape: Shape, face: Face) -> tuple[Shape, IntArray, IntArray]:
    """With copies of the vertices that both lips share; and each vertex's original and point."""
    count, faces = len(shape.vertices), shape.faces.copy()
    shared = face.point_of_vertex[faces] != face.faces
    copied, first, copy = np.unique(faces[shared], return_index=True, return_inverse=True)
    faces[shared], originals = count + copy, np.append(np.arange(count), copied)
    points = np.append(face.point_of_vertex, face.faces[shared][first])
    return Shape(shape.vertices[originals], faces, name=shape.name), originals, points


def _normal_turns(mesh: Shape, welded: IntArray, offsets: FloatArray) -> sparse.csr_array:
    """(n, 3), rotation vectors. Without them a shut lid would be lit as an open one."""
    corners, rest = welded[mesh.faces], np.nan_to_num(mesh.vertices)
    bends = np.zeros(welded.max() + 1, bool)
    bends[corners[np.any(offsets, axis=1)[mesh.faces].any(axis=1)]] = True
    around, rows = bends[corners].any(axis=1), np.flatnonzero(bends[welded])

    def normals(vertices: FloatArray) -> FloatArray:
        vectors = area_vectors(vertices, mesh.faces[around]).repeat(3, axis=0)
        return unit_vectors(sum_by(corners[around].ravel(), vectors, len(bends))[welded[rows]])

    before, after = normals(rest), normals(rest + offsets)
    axes, turns = np.cross(before, after), np.zeros_like(offsets)
    angles = np.arctan2(norms(axes), np.vecdot(before, after))
    turns[rows] = unit_vectors(axes) * np.where(angles > 0.005, angles, 0)[:, None]
    return sparse.csr_array(turns)
