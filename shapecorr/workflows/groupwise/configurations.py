"""The points of each specimen that go on to geomorph and SlicerMorph: complete, and of one side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.landmarks.base import LandmarkFile, is_present
from shapecorr.formats.landmarks.morphometrics import Scheme
from shapecorr.formats.landmarks.spaces import converted, mesh_space
from shapecorr.formats.names import listed
from shapecorr.groupwise.anchoring import between
from shapecorr.groupwise.rounds import Groupwise
from shapecorr.statistics.procrustes import REFLECTION
from shapecorr.statistics.sliding import slid
from shapecorr.statistics.thin_plate import ThinPlateSpline
from shapecorr.transfer.anchors import Projector
from shapecorr.workflows.landmarks.templates import Template

MOST_SEMILANDMARKS = 1000
COMMON = 0.9  # semilandmarks go where this share of the specimens has surface
RANGE = ".."


def curves_of(file: LandmarkFile, ranges: Sequence[str]) -> list[IntArray]:
    """Those that the file marks, and those that the user names as FIRST..LAST or A,B,C."""
    bounds = len(file.names) - np.cumsum([0, *file.curves[::-1]])[::-1]
    curves = [np.arange(*ends) for ends in pairwise(bounds) if ends[1] - ends[0] > 2]
    for given in ranges:
        runs = ([_index(file, end) for end in run.split(RANGE, 1)] for run in given.split(","))
        curve = np.concatenate([np.linspace(r[0], r[-1], abs(r[-1] - r[0]) + 1) for r in runs])
        if len(curve) < 3:
            raise InputError(
                f"curve '{given}' has no landmark between its ends. Name a longer one."
            )
        curves.append(np.rint(curve).astype(np.int64))
    placed = is_present(file.points)
    curves = [curve[placed[curve]] for curve in curves if placed[curve].sum() > 2]
    inside = np.bincount([index for curve in curves for index in curve[1:-1]] or [0])
    if inside.max() > 1:
        raise InputError(
            f"landmark {file.names[inside.argmax()]} would slide along two curves. "
            "End both curves there."
        )
    return curves


def _index(file: LandmarkFile, label: str) -> int:
    if label.strip() not in file.names:
        raise InputError(
            f"a curve names '{label}', which is not among the landmarks ({listed(file.names)}). "
            f"Write it as FIRST{RANGE}LAST, or list its labels with commas."
        )
    return file.names.index(label.strip())


@dataclass
class Configurations:
    """The user's landmarks, less any that were never placed, and then the surface semilandmarks."""

    group: Groupwise
    template: Template | None
    curves: Sequence[IntArray]
    semilandmarks: int
    presence: FloatArray

    @cached_property
    def scheme(self) -> Scheme:
        names = self.template.file.names if self.template else []
        labels = [names[index] for index in self._used]
        labels += [f"surface{count + 1}" for count in range(len(self._vertices))]
        curves = [np.searchsorted(self._used, curve) for curve in self.curves]
        return Scheme(labels, curves, np.arange(len(self._used), len(labels)))

    @property
    def on_the_mean(self) -> FloatArray:
        vertices = self.group.mean.vertices
        return np.vstack([self._landmarks_on(vertices), vertices[self._vertices]])

    def of_members(
        self, placed: Mapping[Path, FloatArray], estimates: Mapping[Path, Sequence[int]]
    ) -> Iterator[tuple[Path, FloatArray, BoolArray]]:
        """Each one's (p, 3) points in LPS, and which are estimates.

        `placed` are its landmarks, and `estimates` the indices of those that were estimated.
        """
        mean, curves = self.group.mean, self.scheme.curves
        spline = ThinPlateSpline(self._landmarks_on(mean.vertices)) if curves else None
        for path in self.group.members:
            if self.template and path not in placed:
                continue  # its file is unusable, and estimates must not pass for its corrections
            fit = self.group.fits[path]
            whole, lacking = self.group.completed(path)
            guesses = self._landmarks_on(whole)
            own = placed[path][self._used] if self.template else guesses
            landmarks = np.where(np.isnan(own), guesses, own)
            unseen = ~is_present(own) | np.isin(self._used, estimates.get(path, []))
            if spline:
                landmarks = slid(landmarks, spline, curves)
                sliders = [i for i in self.scheme.sliders[:, 1] if not unseen[i]]
                landmarks[sliders] = Projector(self.group.specimens.load(path))(
                    landmarks[sliders]
                ).points
            found = converted(
                np.vstack([landmarks, whole[self._vertices]]), mesh_space(path), "LPS"
            )
            estimated = np.concatenate([unseen, lacking[self._vertices]])
            yield path, found @ REFLECTION if fit.mirrored else found, estimated

    def _landmarks_on(self, vertices: FloatArray) -> FloatArray:
        if self.template is None:
            return np.empty((0, 3))
        return between(vertices, self.template.anchors)[self._used]

    @cached_property
    def _used(self) -> IntArray:
        return np.flatnonzero(is_present(self.template.anchors.points) if self.template else [])

    @cached_property
    def _vertices(self) -> IntArray:
        """The leading samples, less those that crowd a landmark or that specimens often lack."""
        mean = self.group.mean
        samples = np.array(list(dict.fromkeys(mean.samples)))
        samples = samples[self.presence[samples] >= COMMON * self.presence[samples].max()]
        room = mean.scale / 2 / np.sqrt(self.semilandmarks + len(self._used) + 1)
        gaps = KDTree(self._landmarks_on(mean.vertices)).query(mean.vertices[samples])[0]
        return samples[gaps > room][: self.semilandmarks]
