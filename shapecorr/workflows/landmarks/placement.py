"""One specimen: from its mesh to its landmark file, unless an earlier run has made that."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.correspondence import GIVEN, Correspondence
from shapecorr.errors import InputError, ShapecorrError, warn
from shapecorr.formats.access import check_readable
from shapecorr.formats.landmarks.base import Placed, is_present
from shapecorr.formats.landmarks.files import landmark_suffix, read_landmarks
from shapecorr.formats.landmarks.spaces import converted, mesh_space
from shapecorr.formats.landmarks.specimen import Specimen, read_specimen, write_specimen
from shapecorr.formats.maps import map_name
from shapecorr.formats.names import stem_of
from shapecorr.formats.output import write_whole
from shapecorr.formats.output_folder import RECORDS
from shapecorr.matching.given import MapLike
from shapecorr.shape import Shape
from shapecorr.statistics.procrustes import alignment, is_mirrored
from shapecorr.transfer.anchors import Projector
from shapecorr.transfer.landmarks import (
    carry_landmarks,
    consensus,
    extrapolate_landmarks,
    geometric_median,
)
from shapecorr.visualization.landmark_report import preview
from shapecorr.visualization.viewpoint import default_view
from shapecorr.workflows.given_map import files_named, saved_map
from shapecorr.workflows.landmarks.templates import Template, points_like
from shapecorr.workflows.options import MatchOptions, digest, settings_key
from shapecorr.workflows.template_matcher import TemplateMatcher

OFF_THE_SURFACE = 0.03  # of a specimen's RMS radius
UNTOUCHED = 1e-3  # of that radius, which an editor's rounding stays within
PINNED = " pinned by "  # in a key, before the digest of the pins


@dataclass
class Placement:
    """Called with a specimen's path, writes its landmark file and its record."""

    templates: list[Template]
    folder: Path
    given_map: MapLike | None
    options: MatchOptions
    dense: bool
    estimate_missing: bool = False
    sides: Mapping[str, str] = field(default_factory=dict)  # by stem, of templates and targets

    def landmark_path(self, target: Path) -> Path:
        return self.folder / (stem_of(target) + landmark_suffix(self.templates[0].landmark_path))

    def record_path(self, target: Path) -> Path:
        return self.folder / RECORDS / f"{stem_of(target)}.npz"

    def record(self, target: Path) -> Specimen:
        if (record := read_specimen(path := self.record_path(target))) is None:
            raise ShapecorrError(f"{path}: was removed during the run. Run the command again.")
        return record

    def others(self, targets: list[Path]) -> list[str]:
        """The stems of the specimens that earlier runs placed, and that are not among these."""
        own = {stem_of(target) for target in targets}
        records = sorted((self.folder / RECORDS).glob("*.npz"))
        return [r.stem for r in records if r.stem not in own and self.landmark_path(r).exists()]

    def is_done(self, target: Path) -> bool:
        """Whether an earlier run left what this one would, but for the user's corrections."""
        record = read_specimen(self.record_path(target))
        if record is None or not self.landmark_path(target).exists():
            return False
        try:
            same = self._key(target, self.matcher.load(target)) in (
                record.key,
                _unpinned(record.key),
            )
            return same and (len(record.dense) > 0 or not self.dense)
        except InputError:
            return False

    def __call__(self, target: Path) -> None:
        shape, path = self.matcher.load(target), self.landmark_path(target)
        key, earlier = self._key(target, shape), read_specimen(self.record_path(target))
        corrected = path.exists() and (
            earlier is None or self._is_corrected(target, shape, earlier)
        )
        if earlier is not None and PINNED in earlier.key and PINNED not in key:
            corrected = path.exists()  # by pins, which this run lacks
        if corrected and (earlier is None or _unpinned(earlier.key) != key):
            raise InputError(
                f"{path}: holds landmarks that this command did not place, and is left as it is. "
                "Move it away, or choose another output folder."
            )
        specimen = self._placed(target, shape, key)
        # In this order, no interruption leaves a file that its record would take for corrected.
        if not corrected:
            path.unlink(missing_ok=True)
        write_specimen(self.record_path(target), specimen)
        if not corrected:
            write_whole(path, specimen.written)

    def result(self, target: Path) -> tuple[Specimen, bool]:
        """What the output folder says now, and whether the user has corrected it."""
        record, path = self.record(target), self.landmark_path(target)
        check_readable(path, "landmark")
        if not record.preview:  # an earlier version kept a picture
            record = replace(record, preview=preview(self.matcher.load(target), record.view))
        if path.read_bytes() == record.written:
            return record, False
        shape = self.matcher.load(target)
        points, untouched = self._saved(target, shape, record)
        if untouched.all():
            return record, False
        gaps = np.nan_to_num(np.linalg.norm(Projector(shape)(points).points - points, axis=1))
        gaps[estimated := record.estimated & untouched] = 0
        if gaps.max() > OFF_THE_SURFACE * record.size:
            name = self.templates[0].file.names[gaps.argmax()]
            message = f"{path}: landmark {name} lies {gaps.max():.3g} off the surface. Check it."
            warn(message)
        corrected = replace(
            record,
            points=points,
            estimated=estimated,
            expected_error=np.where(untouched, record.expected_error, np.nan),
            doubtful=record.doubtful & untouched,
        )
        return corrected, True

    def _saved(self, target: Path, shape: Shape, record: Specimen) -> tuple[FloatArray, BoolArray]:
        """The points in a specimen's file, and which of them are still as they were placed."""
        file = read_landmarks(path := self.landmark_path(target), shape)
        points = converted(
            points_like(self.templates[0], file, path), file.space, mesh_space(target)
        )
        near = np.linalg.norm(points - record.points, axis=1) < UNTOUCHED * record.size
        return points, near | ~(is_present(points) | is_present(record.points))

    def _is_corrected(self, target: Path, shape: Shape, record: Specimen) -> bool:
        """A file that an editor has only saved again is not."""
        if self.landmark_path(target).read_bytes() == record.written:
            return False
        try:
            return not self._saved(target, shape, record)[1].all()
        except InputError:
            return True

    @cached_property
    def view(self) -> FloatArray:
        shape = self.templates[0].shape
        return default_view(shape.vertices, shape.faces)

    @cached_property
    def matcher(self) -> TemplateMatcher:
        return TemplateMatcher([template.shape for template in self.templates], self.options)

    def _placed(self, target: Path, shape: Shape, key: str) -> Specimen:
        first, maps = self.templates[0], self._maps(target, shape)
        trusted = [mapping.reliable or not mapping.method for mapping in maps]  # or has no verdict
        voices = [
            (template.shape, template.anchors, mapping)
            for template, mapping, good in zip(self.templates, maps, trusted, strict=True)
            if good or not any(trusted)
        ]
        estimate, spread = consensus([carry_landmarks(*each) for each in voices])
        anchors = Projector(shape)(estimate.points)
        found = anchors.points
        if self.estimate_missing:
            guesses = geometric_median(np.array([extrapolate_landmarks(*each) for each in voices]))
            found = np.where(is_present(found)[:, None], found, guesses)
        points = converted(found, mesh_space(target), first.file.space)
        text = first.file.text_for(Placed(stem_of(target), points, anchors.faces, anchors.weights))
        dense = maps[0].points
        if not is_present(dense).any():
            raise InputError(f"{target}: no point of {first.path} has a match. Check the map.")
        foreign = maps[0].method in ("", GIVEN)  # and so may not say that it mirrors
        mirrored = is_mirrored(dense, first.shape.vertices) if foreign else maps[0].mirrored
        view = self.view @ alignment(dense, first.shape.vertices, mirrored).rotation
        return Specimen(
            key=key,
            written=text.encode(errors="replace"),
            points=found,
            estimated=is_present(found) & ~is_present(anchors.points),
            confidence=estimate.confidence,
            expected_error=estimate.expected_error,
            doubtful=estimate.doubtful,
            spread=spread,
            size=float(np.sqrt(np.nanvar(dense, axis=0).sum())),
            reliable=any(trusted),
            reason=maps[int(np.argmax(trusted))].reason,
            mirrored=mirrored,
            dense=dense if self.dense else dense[:0],
            dense_reliable=trusted[0],
            view=view,
            preview=preview(shape, view),
        )

    def _maps(self, target: Path, shape: Shape) -> list[Correspondence]:
        if self.given_map is None:
            return self.matcher.each(shape, [{"mirror": each} for each in self._mirrors(target)])
        return [
            saved_map(given, template.shape, shape)
            for template, given in zip(self.templates, self._given_maps(target), strict=True)
        ]

    def _mirrors(self, target: Path) -> list[str]:
        """For each template, the option `mirror`. Two known sides settle it."""
        own, unknown = self.sides.get(stem_of(target)), self.options.get("mirror", "auto")
        sides = (self.sides.get(stem_of(each.path)) for each in self.templates)
        return [("no" if side == own else "yes") if side and own else unknown for side in sides]

    def _given_maps(self, target: Path) -> list[MapLike]:
        given = self.given_map
        if given is None:
            return []
        if not any(map(Path.is_dir, files_named(given))):
            return [given]
        paths = (
            files_named(given)[0] / map_name(template.path, target) for template in self.templates
        )
        return [next(filter(Path.exists, (p, p.with_suffix(".txt"))), p) for p in paths]

    def _key(self, target: Path, shape: Shape) -> str:
        own = shape.fingerprint, mesh_space(target), *map(digest, self._given_maps(target))
        own += (*self._mirrors(target), str(self.estimate_missing))
        if (initial := self.options.get("initial")) is not None:
            own += (digest(initial),)
        key = hashlib.sha256(repr((self._shared_key, own)).encode()).hexdigest()
        pins = self.options.get("pins")
        return key if pins is None else key + PINNED + digest(pins)

    @cached_property
    def _shared_key(self) -> str:
        facts = [settings_key(self.options)]
        for each in self.templates:
            facts += [each.shape.fingerprint, mesh_space(each.path), digest(each.landmark_path)]
        return repr(facts)


def _unpinned(key: str) -> str:
    return key.partition(PINNED)[0]
