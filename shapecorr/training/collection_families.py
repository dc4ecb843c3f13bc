"""A user's collection as families of corresponding shapes, to fine-tune the pair network on."""

import hashlib
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.sparse.csgraph import dijkstra

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.datasets.cache import cached
from shapecorr.datasets.collection import Collection
from shapecorr.datasets.deformation import bent, warped
from shapecorr.datasets.ground_truth import true_pairs
from shapecorr.datasets.individuals import Individual
from shapecorr.datasets.listed_pairs import SHAPES_KEPT, Pair
from shapecorr.errors import held_warnings
from shapecorr.formats.tensors import Arrays
from shapecorr.geometry.graph import link
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.repair.welding import proper_faces
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import area_vectors, face_areas, halfedges, sum_by
from shapecorr.inputs import MOST_PINS
from shapecorr.matching.matcher import Matcher
from shapecorr.shape import Shape
from shapecorr.training.pair_examples import Family
from shapecorr.version import __version__

MEMBERS = 4  # of a family; bent copies make up the number
MOST_BENDS = 5
MOST_POINTS = 15_000  # of a member. The network sees far fewer, and each look costs by the point
SPARSE = 0.25  # ground truth on less than this share of the vertices leaves too much to guess
SMOOTHINGS = 3
ELSEWHERE = np.array([0, 3, 0, 0, 0, 0])  # clear of any template of unit area
TORN = 3  # times the usual length, beyond which the image of an edge spans a tear


class CollectionFamilies:
    """Draws a pair. Its map is the ground truth, a match pinned to that, or a reliable match."""

    def __init__(self, collection: Collection, pairs: Sequence[Pair]) -> None:
        self.collection, self.pairs = collection, pairs
        self.member = lru_cache(SHAPES_KEPT)(self._member)

    def __call__(self, random: Generator) -> Family:
        source, target = self.pairs[int(random.integers(len(self.pairs)))]
        siblings = [other for other, goal in self.pairs if goal == target and other != source]
        first = self.member(source, target)
        # Two shapes that reach beyond the target may overlap there, and nothing would say so.
        within = first is not None and not np.isnan(first.template).any()
        partner = target
        if within and siblings and random.random() < 0.5:
            partner = siblings[random.integers(len(siblings))]
        ends = (first, self.member(partner, target)) if first else (self.member(source, source),)
        members = list(filter(None, ends))
        copies = (members[each % len(members)] for each in range(MEMBERS - len(members)))
        return Family([*members, *(_reposed(each, random) for each in copies)], symmetric=False)

    def _member(self, source: Path, target: Path) -> Individual | None:
        """The source, with the target as its template. None if their map is not to be trusted."""
        ours = clean(self.collection.shape(source), split=False)
        if source == target:
            return _individual(ours.surface, _columns(ours.surface))
        theirs = clean(self.collection.shape(target), split=False)
        known, true, exhaustive = self._matches(source, target)
        known, true = ours.own_point[known], theirs.point_of_vertex[true]
        usable = (known >= 0) & (true >= 0)
        columns = np.full((len(ours.surface), 6), np.nan)
        columns[known[usable]] = _columns(theirs.surface)[true[usable]]
        if not usable.any():
            return None
        return _placed(ours.surface, columns if exhaustive else _filled(ours.surface, columns))

    def _matches(self, source: Path, target: Path) -> tuple[IntArray, IntArray, bool]:
        """Vertices of the source and of the target, and whether the others have no match."""
        ours, theirs = self.collection.shape(source), self.collection.shape(target)
        pins = np.empty((0, 6))
        if self.collection.has_truth:
            annotated = self.collection.read_pair(source, target)
            known, true = true_pairs(*annotated)
            exhaustive = all(each.exhaustive for each in annotated)
            if exhaustive or len(known) >= min(SPARSE * len(ours.vertices), MOST_PINS):
                return known, true, exhaustive
            pins = np.hstack([ours.vertices[known], theirs.vertices[true]])
        vertex_map = self._matched(ours, theirs, pins[np.isfinite(pins).all(axis=1)])
        return np.flatnonzero(vertex_map >= 0), vertex_map[vertex_map >= 0], True

    def _matched(self, source: Shape, target: Shape, pins: FloatArray) -> IntArray:
        def compute() -> Arrays:
            with held_warnings():
                found = self._matcher.match(source, target, pins=pins)
            return {"map": np.where(found.reliable or len(pins) > 0, found.vertex_map, -1)}

        inputs = source.fingerprint, target.fingerprint, hashlib.sha256(pins.tobytes()).hexdigest()
        return cached(repr(("map to train on", __version__, *inputs)), compute)["map"]

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher()


def _filled(surface: Surface, columns: FloatArray) -> FloatArray:
    """Each gap takes the nearest known value, and then the mean of its neighbours a few times."""
    gaps, graph = np.isnan(columns[:, :1]), surface.graph
    known = np.flatnonzero(~gaps)
    nearest = dijkstra(graph.matrix, indices=known, min_only=True, return_predecessors=True)[2]
    columns, degrees = columns[nearest], np.diff(graph.offsets)[:, None]
    for _ in range(SMOOTHINGS):
        means = sum_by(graph.tails, columns[graph.heads], len(columns)) / degrees
        columns = np.where(gaps, means, columns)
    return columns


def _placed(surface: Surface, columns: FloatArray) -> Individual | None:
    """At the template's size and on its side, as the signed area of the map's image tells them."""
    beyond = np.isnan(columns[:, 0])
    faces = surface.faces[~beyond[surface.faces].any(axis=1)]
    if len(faces) == 0:
        return None
    corners = columns[faces]
    longest = np.linalg.norm(corners[..., :3] - np.roll(corners[..., :3], 1, 1), axis=2).max(axis=1)
    whole = longest <= TORN * np.quantile(longest, 0.98)
    image = np.sum(area_vectors(columns[:, :3], faces[whole]) * corners[whole, :, 3:].mean(axis=1))
    if (ratio := image / face_areas(surface.points, faces[whole]).sum()) == 0:
        return None

    # What the template lacks is its own template, so that it has twins on the shape's copies.
    columns = np.where(beyond[:, None], _columns(surface) + ELSEWHERE, columns)
    edges = surface.graph.edges
    seam = edges[beyond[edges].sum(axis=1) == 1]
    columns[seam[beyond[seam]]] = np.nan  # or edges across it would blend the two
    member = _individual(surface.mirrored() if ratio < 0 else surface, columns)
    return member._replace(vertices=member.vertices * abs(ratio) ** 0.5)


def _columns(surface: Surface) -> FloatArray:
    return np.hstack([surface.points, surface.normals])


def _individual(surface: Surface, template: FloatArray) -> Individual:
    """Fine enough that a close-up of it is still a mesh, and not much finer."""
    points, faces = surface.points, surface.faces
    if len(points) > MOST_POINTS:
        samples, cell = surface.sample(MOST_POINTS)
        points, template, faces = points[samples], template[samples], cell[faces]
    return Individual(points, faces, template).only(faces[proper_faces(faces)]).subdivided()


def _reposed(member: Individual, random: Generator) -> Individual:
    vertices, graph = member.vertices, link(member.vertices, halfedges(member.faces))
    for _ in range(random.integers(1, MOST_BENDS + 1)):
        vertices = bent(vertices, graph, random)
    return member._replace(vertices=warped(vertices, random))
