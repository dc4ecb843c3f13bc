"""Where a shape may have a nose, at any size from a mask's to a whole body's.

Lengths are millimetres on the mean face, and a size is how many of them make the sqrt(area).
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.graph import components
from shapecorr.geometry.procrustes import Similarity
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import (
    area_vectors,
    halfedges,
    norms,
    tangent_frames,
    unit_vectors,
)
from shapecorr.matching.prepared import MIRROR, NEIGHBORS, SAMPLES, Prepared
from shapecorr.models.face import SECTORS, face_model, reliefs

SIZES = 1920 / 2 ** (np.arange(8) / 2)
BODIES, BUSTS = slice(3), slice(3, None)
BLURS = 1, 1, 2, 4, 8, 16, 32, 64  # at each size, the rounds of averaging that flatten a nose
LOWEST = 2.0  # how far a nose stands out of the blurred surface
ON_A_SLOPE = 0.3  # the promise that is left to a sample whose neighbour stands out more
FACE_RADIUS, TIP_RADIUS = 90.0, 24.0
POINT_AREA, POINTS = 45.0, 640  # of an even scatter, and how many of it cover a face


class Effort(NamedTuple):
    fewest_vertices: int  # of the file, on a face
    most_tips: int  # to try at each size of a body, and half as many at those of a bust
    least_odds: float  # the detector's, in logarithms, for a closer look
    sizes: slice = slice(None)  # among `SIZES`


class Tips(NamedTuple):
    size: float
    points: FloatArray  # (c, 3), on the cleaned surface
    frames: FloatArray  # (c, 3, 3), whose last rows point outward
    reliefs: FloatArray  # (c, rings, SECTORS)


def likely_faces(shape: Prepared, effort: Effort) -> list[Similarity]:
    """From the file to the mean face, at most one for each size, and the likeliest first."""
    found, cleaned = [], shape.cleaned
    turns = (np.arange(SECTORS)[:, None] + np.arange(SECTORS)) % SECTORS
    for size, points, frames, relief in tips(shape, effort):
        answers = face_model().detect(relief[:, :, turns].swapaxes(1, 2))
        tip, turn = np.unravel_index(answers[..., 0].argmax(), answers.shape[:2])
        odds, tilt, growth, shift = np.split(answers[tip, turn].astype(float), [1, 4, 5])
        upright = Rotation.from_rotvec([0, 0, -2 * np.pi * turn / SECTORS])
        rotation = (Rotation.from_rotvec(tilt) * upright).as_matrix() @ frames[tip]
        scale = float(size * np.exp(growth[0]) / cleaned.scale)
        shift = 10 * shift - scale * rotation @ cleaned.outward(points[tip])
        found.append((float(odds[0]), Similarity(rotation, scale, shift)))
    found.sort(key=lambda each: -each[0])
    return [frame for odds, frame in found if odds > effort.least_odds]


def tips(shape: Prepared, effort: Effort) -> Iterator[Tips]:
    """What stands out as a nose does, and has a face's worth of the file's vertices round it."""
    cell, points, ground = shape.sampling.cell, shape.cleaned.point_of_vertex, None
    counts = np.bincount(cell[points[points >= 0]], minlength=SAMPLES).astype(np.float32)
    for size, peaks, promise, tops in islice(
        _protrusions(shape), *effort.sizes.indices(len(SIZES))
    ):
        balls = shape.distances[peaks] < FACE_RADIUS / size
        around = balls @ counts
        most = effort.most_tips if size >= SIZES[BODIES][-1] else effort.most_tips // 2
        dense = around >= effort.fewest_vertices
        promise = promise * (balls[dense] * around[dense, None]).max(axis=0, initial=0)
        if len(best := np.argsort(-promise)[: min(most, np.count_nonzero(promise))]):
            ground = ground or _Ground(shape.cleaned.surface)
            near = shape.distances[best].min(axis=0) < 1.5 * FACE_RADIUS / size
            yield ground.surveyed(size, tops[best], near[cell])


def _protrusions(shape: Prepared) -> Iterator[tuple[float, IntArray, FloatArray, IntArray]]:
    """Each size, its peaks, how far each cell stands out of what faces one way, and their tops."""
    surface, cell = shape.cleaned.surface, shape.sampling.cell
    rows = shape.neighbors.ravel(), np.arange(SAMPLES + 1) * NEIGHBORS
    mean = sparse.csr_array((np.full(shape.neighbors.size, 1 / NEIGHBORS), *rows))
    # On a whole body a nose may lie between the samples, so each cell's top stands for it.
    outward = shape.normals * (MIRROR if shape.mirrored else 1)
    lifts = np.vecdot(surface.points, (mean @ outward)[cell])
    highest, tops = np.full(SAMPLES, -np.inf), shape.sampling.samples.copy()
    np.maximum.at(highest, cell, lifts)
    tops[cell[lifts == highest[cell]]] = np.flatnonzero(lifts == highest[cell])
    blurred = [np.hstack([surface.points[tops], outward])]
    for size, rounds in zip(SIZES, BLURS, strict=True):
        while len(blurred) <= rounds:
            blurred.append(mean @ blurred[-1])
        (sharp, _), (flat, normals) = (np.hsplit(blurred[k], 2) for k in (rounds // 4, rounds))
        heights = size * np.vecdot(sharp - flat, unit_vectors(normals))
        is_peak = heights >= heights[shape.neighbors].max(axis=1)
        # Unblurred, a small nose may be lower than the chin beside it.
        shares = np.where(is_peak, 1, ON_A_SLOPE * (rounds < 4)) * (heights > LOWEST)
        yield (
            size,
            np.flatnonzero(shares == 1),
            shares * heights * np.vecdot(normals, normals),
            tops,
        )


class _Ground:
    """A tip is seen among its own connected part, clear of glasses and hair."""

    def __init__(self, surface: Surface) -> None:
        self.surface, self.vectors = surface, area_vectors(surface.points, surface.faces)
        self.areas, self.parts = (
            norms(self.vectors),
            components(len(surface), halfedges(surface.faces)),
        )

    def surveyed(self, size: float, starts: IntArray, wanted: BoolArray) -> Tips:
        """Each start climbs to the top of its hill, among even points on the `wanted` surface."""
        surface = self.surface
        faces = np.flatnonzero(wanted[surface.faces[:, 0]])
        totals = np.cumsum(self.areas[faces])
        faces = faces[np.searchsorted(totals, np.arange(0, totals[-1], POINT_AREA / size**2))]
        corners, weights = (
            surface.faces[faces],
            np.random.default_rng(0).dirichlet([1] * 3, len(faces)),
        )
        points = np.einsum("qc,qci->qi", weights, surface.points[corners]).astype(np.float32)

        places = surface.points[starts].astype(np.float32)
        squares = np.vecdot(points, points) - 2 * places @ points.T
        squares[self.parts[starts, None] != self.parts[corners[:, 0]]] += 1
        around = np.argpartition(squares, count := min(POINTS, len(points) - 1), axis=1)[
            :, : count + 1
        ]
        outward = unit_vectors(unit_vectors(self.vectors[faces])[around].sum(axis=1))
        frames = np.concatenate([tangent_frames(outward), outward[:, None]], axis=1)
        offsets = (points[around] - places[:, None]) @ (size * frames.mT).astype(np.float32)
        heights = np.where(norms(offsets) < TIP_RADIUS, offsets[..., 2], -np.inf)
        top = np.arange(len(places)), heights.argmax(axis=1)
        return Tips(size, points[around[top]], frames, reliefs(offsets - offsets[top][:, None]))
