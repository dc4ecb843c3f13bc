"""One specimen: from its mesh to the record of its landmarks, unless an earlier run made that."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.correspondence import GIVEN, Correspondence
from shapecorr.errors import InputError, ShapecorrError
from shapecorr.formats.landmarks.base import Placed, is_present
from shapecorr.formats.landmarks.files import landmark_suffix
from shapecorr.formats.landmarks.spaces import converted, mesh_space
from shapecorr.formats.landmarks.specimen import (
    PINNED,
    Definitions,
    Specimen,
    read_specimen,
    write_specimen,
)
from shapecorr.formats.maps import map_name
from shapecorr.formats.names import stem_of
from shapecorr.formats.output_folder import RECORDS
from shapecorr.groupwise.anchoring import by_the_posterior
from shapecorr.inputs import PinsLike, as_pins
from shapecorr.matching.given import MapLike
from shapecorr.shape import Shape
from shapecorr.statistics.procrustes import alignment, is_mirrored
from shapecorr.statistics.shape_model import ShapeModel
from shapecorr.transfer.anchors import Anchors
from shapecorr.transfer.landmarks import extrapolate_landmarks, is_trusted, place_landmarks
from shapecorr.visualization.landmark_report import preview
from shapecorr.visualization.viewpoint import default_view
from shapecorr.workflows.given_map import files_named, saved_map
from shapecorr.workflows.landmarks.corrections import SpecimenFile
from shapecorr.workflows.landmarks.templates import Template, definitions_of
from shapecorr.workflows.options import MatchOptions, digest, settings_key
from shapecorr.workflows.template_matcher import TemplateMatcher


@dataclass
class Placement:
    """Called with a specimen's path, writes its record. `LandmarkFolder` then writes its file."""

    templates: list[Template]
    folder: Path
    given_map: MapLike | None
    options: MatchOptions
    dense: bool
    estimate_missing: bool = False
    sides: Mapping[str, str] = field(default_factory=dict)  # by stem, of templates and targets
    model: ShapeModel | None = None  # of the templates' vertices, for estimates

    def file(self, target: Path) -> SpecimenFile:
        return SpecimenFile(self.folder, target, self.templates[0])

    def record_path(self, target: Path) -> Path:
        return self.folder / RECORDS / f"{stem_of(target)}.npz"

    def record(self, target: Path) -> Specimen:
        if (record := read_specimen(path := self.record_path(target))) is None:
            raise ShapecorrError(f"{path}: was removed during the run. Run the command again.")
        return record

    def is_done(self, target: Path) -> bool:
        """Whether an earlier run left what this one would. Deleting a file asks for a new match."""
        record = read_specimen(self.record_path(target))
        if record is None or not record.mesh or (self.dense and not len(record.dense)):
            return False
        if record.published and not self.file(target).find(record):
            return False
        try:
            return self._key(target, self.matcher.load(target)) in (
                record.key,
                _unpinned(record.key),
            )
        except InputError:
            return False

    def __call__(self, target: Path) -> None:
        shape, file = self.matcher.load(target), self.file(target)
        old, key = read_specimen(self.record_path(target)), self._key(target, shape)
        if old is not None and not old.mesh:
            old = file.completed(old, shape)
        pins = self.options.get("pins")
        if pins is None and old is not None and file.find(old) and self._pins_apply(old, shape):
            pins, key = old.pins, key + PINNED + old.key.partition(PINNED)[2]
        new = self._placed(target, shape, key, pins)
        earlier = file.baseline_for(new, old, shape) if old else None
        write_specimen(self.record_path(target), replace(new, earlier=earlier))

    def has_the_landmarks_of(self, record: Specimen) -> bool:
        own, theirs = self.definitions, record.definitions
        return own.labels == theirs.labels and np.array_equal(own.points, theirs.points, True)

    def encoded(self, target: Path, points: FloatArray, anchors: Anchors) -> bytes:
        """A file like the first template's, with these points of a specimen."""
        file = self.templates[0].file
        points = converted(points, mesh_space(target), file.space)
        text = file.text_for(Placed(stem_of(target), points, anchors.faces, anchors.weights))
        return text.encode(errors="replace")

    @cached_property
    def definitions(self) -> Definitions:
        return definitions_of(self.templates)

    @cached_property
    def view(self) -> FloatArray:
        shape = self.templates[0].shape
        return default_view(shape.vertices, shape.faces)

    @cached_property
    def matcher(self) -> TemplateMatcher:
        return TemplateMatcher([template.shape for template in self.templates], self.options)

    def _pins_apply(self, old: Specimen, shape: Shape) -> bool:
        """Pins are corrections, and hold for as long as both of their meshes do."""
        same = (old.mesh, old.definitions.meshes) == (shape.fingerprint, self.definitions.meshes)
        return len(old.pins) > 0 and same and self.given_map is None

    def _placed(self, target: Path, shape: Shape, key: str, pins: PinsLike) -> Specimen:
        first, maps = self.templates[0], self._maps(target, shape, pins)
        trusted = [*map(is_trusted, maps)]
        points, anchors, estimate, spread = place_landmarks(
            [
                (t.shape, t.anchors, mapping)
                for t, mapping in zip(self.templates, maps, strict=True)
            ],
            shape,
            estimate_missing=self._estimate if self.estimate_missing else None,
        )
        written = self.encoded(target, points, anchors)
        dense = maps[0].points
        if not is_present(dense).any():
            raise InputError(f"{target}: no point of {first.path} has a match. Check the map.")
        foreign = maps[0].method in ("", GIVEN)  # and so may not say that it mirrors
        mirrored = is_mirrored(dense, first.shape.vertices) if foreign else maps[0].mirrored
        view = self.view @ alignment(dense, first.shape.vertices, mirrored).rotation
        return Specimen(
            key=key,
            source=str(target.absolute()),
            mesh=shape.fingerprint,
            definitions=self.definitions,
            pins=as_pins(pins).rows,
            suffix=landmark_suffix(first.landmark_path),
            written=written,
            points=points,
            estimated=is_present(points) & ~is_present(anchors.points),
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

    def _estimate(self, template: Shape, anchors: Anchors, mapping: Correspondence) -> FloatArray:
        if self.model is None:
            return extrapolate_landmarks(template, anchors, mapping)
        return by_the_posterior(self.model, anchors, mapping.points)

    def _maps(self, target: Path, shape: Shape, pins: PinsLike) -> list[Correspondence]:
        if self.given_map is None:
            hints = [{"mirror": each, "pins": pins} for each in self._mirrors(target)]
            return self.matcher.each(shape, hints)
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
        return repr(facts + ([digest(self.model.mean.tobytes())] if self.model else []))


def _unpinned(key: str) -> str:
    return key.partition(PINNED)[0]
