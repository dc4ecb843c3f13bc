"""Follow a template through the frames of a sequence, without drift.

The last frame's fit is matched to the new frame, which is easy, since the two are nearly alike.
The errors of such steps would add up, so surface flow then corrects each against the first frame.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.correspondence import Correspondence, of_vertex_map
from shapecorr.errors import held_warnings
from shapecorr.geometry.repair.cleaning import Cleaned, clean
from shapecorr.geometry.threads import one_blas_thread
from shapecorr.geometry.triangles import norms
from shapecorr.matching.detail.sliding import PairFlow
from shapecorr.matching.fit.presets import coarse_to_fine
from shapecorr.matching.matcher import Matcher
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.search import Step
from shapecorr.matching.stages import Hints, Proposal
from shapecorr.shape import Shape
from shapecorr.transfer.anchors import Anchors, Projector

# Lengths are shares of sqrt(area).
NEAR = 0.02  # a point farther than this from the other surface has no twin on it
TORN = 0.02  # no skin stretches so much between neighbouring samples in one frame
WORST = 0.998  # the quantile of the stretch that a stray hoof or finger reaches


class Tracker:
    """`fitted` (n, 3) are the vertices of `template` on the `first` frame."""

    def __init__(self, template: Shape, first: Cleaned, fitted: FloatArray, color: bool) -> None:
        self.template, self.first, self.color = template, first, color
        self.on_first = self._anchors(first.shape, fitted)
        self.on_template = self._anchors(self._posed(fitted), first.shape.vertices)
        self.extent = first.scale / clean(self._posed(fitted)).scale
        start = Step("last frame", _in_place, fit=coarse_to_fine)
        self.in_place, self.search = Matcher(starts=[start], detail=()), Matcher(detail=())

    @one_blas_thread()
    def __call__(self, last: FloatArray, frame: Prepared) -> Correspondence:
        """The map from the template to `frame`, given its (n, 3) vertices on the one before."""
        posed, anchors = Prepared(clean(self._posed(last))), self.on_template
        step = self._step(posed, frame)
        points = _blend(anchors, step.points)
        near = step.vertex_map[np.choose(anchors.weights.argmax(axis=1), anchors.corners.T)]
        rough = replace(of_vertex_map(np.where(np.isfinite(points[:, 0]), near, -1)), points=points)
        scale = self.extent * _strain(step, posed, frame).scale
        fine = PairFlow(rough, self.first, frame.cleaned, scale, color=self.color).flowed().points
        # A shift, unlike a place, can be blended where limbs that touched have come apart.
        shifts = np.nan_to_num(_blend(self.on_first, fine - points))
        return replace(step, points=step.points + shifts)

    def _step(self, last: Prepared, frame: Prepared) -> Correspondence:
        """From where the template lies. If it has moved too far for that, by a search."""
        with held_warnings():  # of the template's loose parts, once more
            near = self.in_place.match(last, frame, mirror="no")
            if (stretch := _strain(near, last, frame).stretch) < TORN:
                # The verdict may doubt it for a symmetry, which the last frame has settled.
                return replace(near, reliable=True, reason="it follows on from the last frame")
            far = self.search.match(last, frame, mirror="no")
        if far.reliable != near.reliable:
            return far if far.reliable else near
        return far if _strain(far, last, frame).stretch < stretch else near

    def _posed(self, positions: FloatArray) -> Shape:
        template = self.template
        shape = Shape(positions, template.faces, name=template.name)
        shape.part_names, shape.vertex_parts = template.part_names, template.vertex_parts
        shape.ignored_parts = template.ignored_parts
        return shape

    def _anchors(self, shape: Shape, points: FloatArray) -> Anchors:
        found = Projector(shape)(points)
        found.weights[~(norms(found.points - points) < NEAR * self.first.scale)] = np.nan
        return found


def _in_place(source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
    moved = target.inward(source.cleaned.outward(source.points))
    scale = source.cleaned.scale / target.cleaned.scale
    yield Proposal([SampleMap.placed(source, target, moved, source.normals, scale)])


class Strain(NamedTuple):
    scale: float  # length on the target's cleaned surface for each length on the source's
    stretch: float  # beyond that, of nearly the worst edge between samples


def _strain(step: Correspondence, source: Prepared, target: Prepared) -> Strain:
    tails, heads = source.samples.graph.edges.T
    ends = source.points, target.inward(source.at_samples(step.points))
    lengths = np.array([norms(each[tails] - each[heads]) for each in ends])
    before, after = lengths[:, lengths[1] > 0]
    if len(after) == 0:
        return Strain(1, np.inf)
    scale = float(np.median(after / before))
    return Strain(scale, float(np.quantile(np.abs(after / scale - before), WORST)))


def _blend(anchors: Anchors, values: FloatArray) -> FloatArray:
    return np.einsum("qc,qci->qi", anchors.weights, values[anchors.corners])
