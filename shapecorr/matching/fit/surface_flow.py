"""Optical flow between two surfaces (Horn and Schunck 1981), by Gauss-Newton.

Each point of the source has a place on the target, and steps along the surface there. Three things
pull on it: channels, such as curvature and colour, that should agree; a membrane; and a spring to
the rough map. Where the channels agree they lead, and where they do not the spring holds.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.geometry.calculus import Calculus
from shapecorr.geometry.membrane import Loads, Membrane
from shapecorr.geometry.sliding import SlidingPoints, SlidingSurface
from shapecorr.geometry.triangles import edge_lengths, tangent_frames

SPRING = 10.0  # to the rough map, where no channel agrees; its root is one over a length
TEAR = 0.04  # an edge that the rough map stretches by this, beyond doubling it, has been cut
NOISE = 0.3  # the local difference in a channel that halves its pull, in standard deviations
RINGS = 3  # of neighbours, over which agreement is judged
MOMENTUM = 0.5


class FlowLevel(NamedTuple):
    width: float  # of the features, and the longest step
    steps: int
    rounds: int  # of the linear solver, in each step
    curvature: float
    color: float
    normals: float


class Channels(NamedTuple):
    """Values of one kind, such as colour, at each point of the two shapes."""

    ours: FloatArray  # (n, c)
    theirs: FloatArray  # (m, c)
    weight: float = 1.0


class SurfaceFlow:
    """One mesh on its way over the target.

    Args:
        rough: (n, 3), where the rough map takes its points.
        mapped: (n,), those that it takes anywhere.
        pinned: (n,), the stiffness with which pins hold each to the rough map.
    """

    def __init__(
        self,
        source: Calculus,
        target: SlidingSurface,
        rough: FloatArray,
        mapped: BoolArray,
        pinned: FloatArray,
    ) -> None:
        self.source, self.target = source, target
        self.rough, self.mapped, self.pinned = rough, mapped, pinned
        faces = source.surface.faces
        untorn = edge_lengths(rough, faces) < 2 * edge_lengths(source.surface.points, faces) + TEAR
        self.membrane = Membrane(source, intact=np.all(mapped[faces] & untorn, axis=1))

    def __call__(
        self, places: SlidingPoints, channels: Sequence[Channels], level: FlowLevel
    ) -> SlidingPoints:
        terms = [self._with_slopes(self._standardized(each, places)) for each in channels]
        heading = np.zeros_like(places.points)
        for remaining in reversed(range(level.steps)):
            frames = tangent_frames(places.normals)
            loads = self._loads(terms, places, frames)
            steps = self.membrane.step(places.points, places.normals, frames, loads, level.rounds)
            heading = steps + MOMENTUM * bool(remaining) * heading
            heading -= np.vecdot(heading, places.normals)[:, None] * places.normals
            heading /= np.maximum(1, np.sqrt(np.vecdot(heading, heading)) / level.width)[:, None]
            places = self.target.land(places.points + heading, places.under.faces)
        return places

    def correlation(self, channels: Channels, places: SlidingPoints) -> float:
        """A column that does not vary has no say."""
        ours, theirs, _ = self._standardized(channels, places)
        products = self._mean(ours * (places.blend @ theirs))
        return float(products.sum() / max(self._mean(ours**2).sum(), 1))

    def _standardized(self, channels: Channels, places: SlidingPoints) -> Channels:
        """At unit variance over the overlap, unless they hardly vary."""
        found = places.blend @ channels.theirs
        here, there = (np.sqrt(self._mean(each**2)) + 1e-3 for each in (channels.ours, found))
        return Channels(channels.ours / here, channels.theirs / there, channels.weight)

    def _with_slopes(self, channels: Channels) -> Channels:
        """Theirs become (m, 4 c): the values, and their derivatives along x, y and z."""
        slopes = self.target.calculus.gradient(channels.theirs).reshape(len(channels.theirs), -1)
        return channels._replace(theirs=np.hstack([channels.theirs, slopes]))

    def _mean(self, values: FloatArray) -> FloatArray:
        weights = self.source.areas * self.mapped
        return weights @ values / (weights.sum() + 1e-30)

    def _loads(self, terms: Sequence[Channels], places: SlidingPoints, frames: FloatArray) -> Loads:
        areas, seen = self.source.areas, self.mapped & ~places.beyond
        slopes, misses, evidence = [], [], np.ones(len(areas))
        for ours, theirs, weight in terms:
            found = (places.blend @ theirs).reshape(len(ours), 4, -1)
            miss, share = found[:, 0] - ours, seen / ours.shape[1]
            squared, product = share * np.vecdot(miss, miss), share * np.vecdot(found[:, 0], ours)
            near = self.source.local_mean(np.column_stack([squared, squared + 2 * product]), 1)
            wide = self.source.local_mean(near, RINGS - 1)
            # From 0 where they agree to 1 where they are unrelated.
            discord = (wide[:, 0] / (wide[:, 1] + NOISE**2 / 2)).clip(1e-3, 1)
            evidence += 1 / discord - 1
            root = np.sqrt(weight * areas * seen * (1 - discord) / (1 + near[:, 0] / NOISE**2))
            slopes.append(root[:, None, None] * (frames @ found[:, 1:]))
            misses.append(root[:, None] * miss)

        jacobians, springs = np.dstack(slopes), areas * (SPRING / evidence**2 + self.pinned)
        hessians = jacobians @ jacobians.mT + (springs + areas)[:, None, None] * np.eye(2)
        pulls = np.vecdot(frames, (springs[:, None] * (places.points - self.rough))[:, None])
        return Loads(hessians, pulls + np.vecdot(jacobians, np.hstack(misses)[:, None]))
