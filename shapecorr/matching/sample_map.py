"""A map between the samples of two prepared shapes, with one each way."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.matching.nearest import nearest_both_ways
from shapecorr.matching.prepared import COARSE, NORMAL_WEIGHT, SAMPLES, SPACING, Prepared

# A sample that comes back from farther than this, in spacings, lies beyond the other shape's edge.
BEYOND_THE_EDGE = 2.0
MOST_RIVALS, APART = 4, 0.07  # that a start proposes, and the least mean distance between two

Rival = TypeVar("Rival")


class Overlap(NamedTuple):
    """What two shapes have in common. By default, everything.

    Attributes:
        source_lacks: some of the target has no counterpart on the source.
        masks: the samples of the source, and of the target, that have a counterpart. Without
            these, they are the samples that come back to where they began.
    """

    source_lacks: bool = False
    target_lacks: bool = False
    masks: tuple[BoolArray, BoolArray] | None = None

    @property
    def is_partial(self) -> bool:
        return self.source_lacks or self.target_lacks

    @property
    def both_lack(self) -> bool:
        return self.source_lacks and self.target_lacks

    def reversed(self) -> "Overlap":
        return Overlap(self.target_lacks, self.source_lacks, self.masks and self.masks[::-1])


@dataclass(frozen=True)
class SampleMap:
    """A rough map covers only the leading samples of each shape, and has no `moved`."""

    source: Prepared
    target: Prepared
    forward: IntArray  # a sample of the target for each of the source
    backward: IntArray
    scale: float = 1.0  # length on the target for each length on the source
    overlap: Overlap = Overlap()  # noqa: RUF009
    moved: FloatArray | None = None  # (n, 3), the samples on the target, finer than its own
    embedding: tuple[FloatArray, FloatArray] | None = None  # coordinates that both shapes share
    vertex_map: IntArray | None = None  # between the files' own vertices, if the start gave one

    @classmethod
    def nearest(
        cls, source: Prepared, target: Prepared, ours: FloatArray, theirs: FloatArray
    ) -> "SampleMap":
        """Between whole shapes, by nearest neighbours in (n, d) features of their samples."""
        return cls(source, target, *nearest_both_ways(ours, theirs))

    @classmethod
    def placed(
        cls, source: Prepared, target: Prepared, moved: FloatArray, facing: FloatArray, scale: float
    ) -> "SampleMap":
        """With the source's samples at these (n, 3) places on the target, and facing these ways."""
        weight = NORMAL_WEIGHT * min(scale, 1)
        pairs = nearest_both_ways(np.hstack([moved, weight * facing]), target.oriented(weight))
        return cls(source, target, *pairs, float(scale), moved=moved)

    @property
    def ends(self) -> tuple[Prepared, Prepared]:
        return self.source, self.target

    @property
    def sizes(self) -> tuple[float, float]:
        """The sqrt(area) of the source, and of the target, in that of the larger."""
        return min(self.scale, 1), min(1 / self.scale, 1)

    @property
    def curvatures(self) -> tuple[FloatArray, FloatArray]:
        """(n, w) of the source, and of the target, at widths that are equal under the map."""
        return self.source.curvatures(self.sizes[0]), self.target.curvatures(self.sizes[1])

    @property
    def runs_to_a_part(self) -> bool:
        """Whether the target is a part of the source, or the smaller of two parts."""
        if self.overlap.both_lack or self.overlap.masks is not None:
            return self.scale > 1
        return self.overlap.target_lacks

    @property
    def pairs(self) -> tuple[IntArray, IntArray]:
        """Samples of the source and of the target, from each direction that can be trusted."""
        forward, backward = np.flatnonzero(self.shared[0]), np.flatnonzero(self.shared[1])
        if self.overlap == Overlap(source_lacks=True):
            backward = backward[:0]
        return (
            np.concatenate([forward, self.backward[backward]]),
            np.concatenate([self.forward[forward], backward]),
        )

    @property
    def round_trips(self) -> tuple[FloatArray, FloatArray]:
        """How far each sample of the source, and of the target, ends from where it set out."""
        here, there = np.arange(len(self.forward)), np.arange(len(self.backward))
        return (
            self.source.distances[here, self.backward[self.forward]],
            self.target.distances[there, self.forward[self.backward]],
        )

    @property
    def shared(self) -> tuple[BoolArray, BoolArray]:
        """Which samples of the source, and of the target, have a counterpart."""
        if self.overlap.masks is not None:
            return self.overlap.masks
        if not self.overlap.is_partial:
            return np.ones(len(self.forward), bool), np.ones(len(self.backward), bool)
        here, there = self.round_trips
        limit = BEYOND_THE_EDGE * SPACING * max(1, self.scale) * (SAMPLES / len(there)) ** 0.5
        return (
            (here * self.scale < limit) | (not self.overlap.target_lacks),
            (there < limit) | (not self.overlap.source_lacks),
        )

    def gap_to(self, other: "SampleMap") -> float:
        """The mean distance between the two images of each coarse sample."""
        return float(self.target.distances[self.forward[:COARSE], other.forward[:COARSE]].mean())

    def rematched(self, source: FloatArray, target: FloatArray) -> "SampleMap":
        """By nearest neighbours in these coordinates of the leading samples."""
        forward, backward = nearest_both_ways(source, target)
        same_samples = (len(forward), len(backward)) == (len(self.forward), len(self.backward))
        overlap = self.overlap if same_samples else self.overlap._replace(masks=None)
        return replace(self, forward=forward, backward=backward, vertex_map=None, overlap=overlap)

    def within(self, ours: BoolArray, theirs: BoolArray) -> "SampleMap":
        """With these samples of the source, and of the target, as its overlap."""
        return replace(self, overlap=self.overlap._replace(masks=(ours, theirs)))

    def completed(self) -> "SampleMap":
        """With all samples mapped and moved, by their distances to those that were."""
        result = self
        if len(self.forward) < SAMPLES or len(self.backward) < SAMPLES:
            here, there = self.pairs
            some = slice(None, None, max(1, len(here) // 128))
            result = self.rematched(
                np.exp(-5 * self.scale * self.source.distances[here[some]].T),
                np.exp(-5 * self.target.distances[there[some]].T),
            )
        if result.moved is None:
            result = replace(result, moved=self.target.points[result.forward])
        return result

    def rescaled(self) -> "SampleMap":
        """With the scale that short distances show. Long paths go round holes and cuts."""
        samples = np.flatnonzero(self.shared[0])[:COARSE]
        ours = self.source.distances_among(samples)
        theirs = self.target.distances_among(self.forward[samples])
        near = (ours > 0) & (ours <= np.quantile(ours, 0.2))
        if not near.any():
            return self
        return replace(self, scale=float(np.clip(np.median(theirs[near] / ours[near]), 0.1, 10)))

    def reversed(self) -> "SampleMap":
        moved = None
        if self.moved is not None and len(self.backward) == SAMPLES:
            turns = self.source.rotations_after(self.moved, self.target.normals[self.forward])
            offsets = (self.target.points - self.moved[self.backward]) / self.scale
            moved = self.source.points[self.backward]
            moved = moved + np.einsum("nji,nj->ni", turns[self.backward], offsets)
        return replace(self.inverse, moved=moved)

    @property
    def inverse(self) -> "SampleMap":
        """As `reversed`, but quick: it has no `moved`."""
        ends = self.target, self.source, self.backward, self.forward
        embedding = self.embedding and self.embedding[::-1]
        return SampleMap(*ends, 1 / self.scale, self.overlap.reversed(), embedding=embedding)


def distinct(rivals: Iterable[Rival], gap: Callable[[Rival, Rival], float]) -> list[Rival]:
    """The first few, passing over each that lies near an earlier one."""
    kept: list[Rival] = []
    for each in rivals:
        if len(kept) < MOST_RIVALS and all(gap(each, other) > APART for other in kept):
            kept.append(each)
    return kept
