"""A specimen's landmark file, read against its record to find what the user has corrected."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.errors import InputError, warn
from shapecorr.formats.access import naming
from shapecorr.formats.landmarks.base import LandmarkFile, is_present
from shapecorr.formats.landmarks.files import (
    LANDMARK_SUFFIXES,
    landmark_suffix,
    parse_landmarks,
    read_landmarks,
)
from shapecorr.formats.landmarks.pairing import points_in_order
from shapecorr.formats.landmarks.spaces import converted, mesh_space
from shapecorr.formats.landmarks.specimen import PINNED, Baseline, Specimen
from shapecorr.formats.landmarks.wrap import WrapPoints
from shapecorr.formats.names import listed, stem_of
from shapecorr.shape import Shape
from shapecorr.transfer.anchors import Projector
from shapecorr.transfer.corrections import ROUNDING, Merged, coincide, merge, track
from shapecorr.workflows.landmarks.templates import Template

# Shares of a specimen's RMS radius.
OFF_THE_SURFACE = 0.03
FAR_FROM_THE_ESTIMATE = 0.1


class Reading(NamedTuple):
    baseline: Baseline  # the version of the file that the user started from
    points: FloatArray  # (q, 3), in its order and in the frame of the mesh
    is_wrap: bool = False


@dataclass(frozen=True)
class SpecimenFile:
    folder: Path
    target: Path
    template: Template

    @property
    def name(self) -> str:
        """In the template's format."""
        return stem_of(self.target) + landmark_suffix(self.template.landmark_path)

    def find(self, record: Specimen | None) -> Path | None:
        """The file, which may be in the format of an earlier template."""
        names = [self.name]
        if record is not None:
            names += [stem_of(self.target) + each.suffix for each in _baselines(record)]
        return next(filter(Path.is_file, (self.folder / name for name in names)), None)

    def is_as_written(self, path: Path, record: Specimen) -> bool:
        with naming(path):
            content = path.read_bytes()
        return any(content == each.written and not each.pinned for each in _baselines(record))

    def completed(self, record: Specimen, shape: Shape) -> Specimen:
        """A record of release 0.1, with the suffix and labels of the file that it wrote."""
        text = record.written.decode()
        for suffix in landmark_suffix(self.template.landmark_path), *LANDMARK_SUFFIXES:
            if (path := self.folder / (stem_of(self.target) + suffix)).is_file():
                with suppress(InputError):
                    labels = parse_landmarks(text, path, shape).labels
                    if len(labels) != len(record.points):  # Wrap leaves out the missing ones
                        labels = record.definitions.labels
                    definitions = replace(record.definitions, labels=labels)
                    return replace(record, suffix=suffix, definitions=definitions)
        return record

    def baseline_for(self, new: Specimen, old: Specimen, shape: Shape) -> Baseline | None:
        """What the file was last written as, in terms of the landmarks of a `new` placement."""
        if (path := self.find(old)) is None:
            return None
        try:
            baseline = self._read(path, old, shape).baseline
        except InputError:  # the user hears of it when the results are gathered
            baseline = _baselines(old)[0]
        rows, moved = track(old.definitions, new.definitions)
        moved |= baseline.moved[rows] | (old.estimated[rows] & ~new.estimated)
        pinned = baseline.pinned or PINNED in old.key
        if PINNED in new.key:
            pinned = False
            # New pins are meant to move the landmarks.
            moved |= new.key.partition(PINNED)[2] != old.key.partition(PINNED)[2]
        rows = np.where(rows >= 0, baseline.rows[rows], -1)
        return replace(baseline, rows=rows, moved=moved, pinned=pinned)

    def corrections(self, path: Path, record: Specimen, shape: Shape) -> Merged | None:
        """None if the file has only been saved again."""
        baseline, saved, is_wrap = self._read(path, record, shape)
        if not baseline.pinned and coincide(saved, baseline.points, ROUNDING * record.size).all():
            return None
        project = Projector(shape)

        def off(points: FloatArray) -> FloatArray:
            gaps = np.linalg.norm(project(points).points - points, axis=1)
            return gaps / (OFF_THE_SURFACE * record.size)

        # Where the mesh is as it was, the user may have reasons to put points off it.
        has_moved = is_wrap and baseline.mesh not in ("", record.mesh)
        if baseline.mesh != record.mesh or not (record.published or record.earlier):
            before = record.earlier is None or np.nanmedian(off(baseline.points)) > 1
            has_moved |= bool(before and np.nanmedian(off(saved)) > 1)
        if has_moved:
            raise InputError(
                f"{path}: its landmarks are not on {self.target} as that is now, and it is left as "
                "it is. Restore the mesh, or move this file away to have them placed anew."
            )
        merged = merge(saved, baseline, record.points, record.size)
        gaps = np.where(merged.corrected, np.nan_to_num(off(merged.points)), 0)
        if gaps.max() > 1:
            name, gap = self._names(gaps == gaps.max()), gaps.max() * OFF_THE_SURFACE * record.size
            warn(f"{path}: landmark {name} lies {gap:.3g} off the surface. Check it.")
        self._warn_of_differences(path, merged, baseline, record)
        return merged

    def is_behind(self, path: Path, record: Specimen, merged: Merged, shape: Shape) -> bool:
        """Whether a corrected file lacks the format, points or order that the others now have."""
        if path.name != self.name or merged.renewed.any():
            return True
        earlier = record.earlier
        if earlier is None or np.array_equal(earlier.rows, range(len(earlier.points))):
            return False
        file = read_landmarks(path, shape)
        points = converted(file.points, file.space, mesh_space(self.target))
        return points.shape != merged.points.shape or not coincide(points, merged.points, 0).all()

    def _warn_of_differences(
        self, path: Path, merged: Merged, baseline: Baseline, record: Specimen
    ) -> None:
        if merged.unused.any():
            lost = [baseline.labels[at] or str(at + 1) for at in np.flatnonzero(merged.unused)]
            warn(f"{path}: corrects {listed(lost)}, which the template no longer has.")
        distances = np.linalg.norm(merged.points - record.points, axis=1)
        far = ~merged.corrected & (distances > FAR_FROM_THE_ESTIMATE * record.size)
        if far.any() and not baseline.pinned:
            warn(
                f"{path}: is used as you saved it, but {self._names(far)} would now be placed "
                "elsewhere. Check them, or move the file away to have all placed anew."
            )

    def _names(self, chosen: BoolArray) -> str:
        return listed([self.template.file.names[at] for at in np.flatnonzero(chosen)])

    def _read(self, path: Path, record: Specimen, shape: Shape) -> Reading:
        """The file may stem from the earlier version or from the current one, in another order."""
        baselines = _baselines(record)
        with naming(path):
            content = path.read_bytes()
        for each in baselines:
            if content == each.written:
                return Reading(each, each.points)
        file = read_landmarks(path, shape)
        readings, errors = [], []
        for each in baselines:
            try:
                readings.append(self._in_the_order_of(each, file, path))
            except InputError as error:
                errors.append(error)
        if not readings:
            raise errors[-1]

        def unlikeness(reading: Reading) -> tuple[float, int]:
            rows = reading.baseline.rows
            gaps = np.linalg.norm(reading.points[rows] - record.points, axis=1)
            gaps = gaps[(rows >= 0) & np.isfinite(gaps)]
            same = coincide(reading.points, reading.baseline.points, ROUNDING * record.size)
            return (float(gaps.mean()) if len(gaps) else np.inf), -int(same.sum())

        return min(readings, key=unlikeness)

    def _in_the_order_of(self, baseline: Baseline, file: LandmarkFile, path: Path) -> Reading:
        like = replace(self.template.file, labels=baseline.labels, points=baseline.points)
        points = points_in_order(file, path, like, self.template.landmark_path)
        points = converted(points, file.space, mesh_space(self.target))
        return Reading(baseline, points, isinstance(file, WrapPoints))


def with_corrections(record: Specimen, merged: Merged) -> Specimen:
    """What the map says of a landmark no longer holds once it is corrected."""
    automatic = ~merged.corrected & is_present(merged.points)
    return replace(
        record,
        points=merged.points,
        estimated=record.estimated & automatic,
        expected_error=np.where(automatic, record.expected_error, np.nan),
        doubtful=record.doubtful & automatic,
    )


def _baselines(record: Specimen) -> list[Baseline]:
    """A kill may have come between the writing of the file and that of its record."""
    return [record.earlier, record.baseline] if record.earlier else [record.baseline]
