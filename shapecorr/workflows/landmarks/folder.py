"""Fill a folder with each specimen's landmarks and the combined files, as one run's outputs."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from shapecorr.errors import InputError, ShapecorrError, warn
from shapecorr.formats.access import naming
from shapecorr.formats.landmarks.combined import Configuration, combined_csv, combined_tps
from shapecorr.formats.landmarks.files import LANDMARK_SUFFIXES, landmark_suffix
from shapecorr.formats.landmarks.specimen import Specimen, read_specimen, write_specimen
from shapecorr.formats.names import listed, stem_of
from shapecorr.formats.output_folder import RECORDS, REPLACED, OutputFolder
from shapecorr.record import Record
from shapecorr.shape import Shape
from shapecorr.transfer.anchors import Projector
from shapecorr.transfer.corrections import Merged
from shapecorr.workflows.batch.outcome import Outcome
from shapecorr.workflows.landmarks.aligned import aligned_names, write_aligned
from shapecorr.workflows.landmarks.corrections import with_corrections
from shapecorr.workflows.landmarks.placement import Placement
from shapecorr.workflows.landmarks.report import Row, landmark_page, shown, summary, worst_first
from shapecorr.workflows.match_many import Failed

COMBINED = ("all.tps", "all.csv", "report.html")
MERGED = "merged"  # the folder of corrected files that were brought up to date

logger = logging.getLogger(__name__)


class Landmarked(Record):
    labels: list[str]
    files: list[Path]  # those that cover all specimens
    specimens: list[Row]  # worst first


def adopt_earlier_files(outputs: OutputFolder) -> None:
    """Release 0.1 kept no ledger at first, and never listed the specimens' own files in it.

    Its records show that it wrote the combined files, though not whether they were edited since.
    """
    if outputs.leftovers:
        return
    records = {path: read_specimen(path) for path in outputs.folder.glob(f"{RECORDS}/*.npz")}
    old = {path: record for path, record in records.items() if record and not record.mesh}
    if not old:
        return
    if not outputs.has_ledger:
        outputs.adopt(*COMBINED, *aligned_names([*old]), keep_a_copy=True)
        copies = outputs.folder / RECORDS / REPLACED
        logger.info("the combined files of an earlier release are kept in %s.", copies)
    outputs.retire(*aligned_names([*old]))
    for path, record in old.items():
        files = [outputs.folder / (path.stem + suffix) for suffix in LANDMARK_SUFFIXES]
        with naming(outputs.folder):
            ours = [
                file for file in files if file.is_file() and file.read_bytes() == record.written
            ]
        outputs.adopt(*(file.name for file in ours))
        outputs.retire(*(file.name for file in ours or files))


def check_names(outputs: OutputFolder, targets: list[Path], suffix: str, dense: bool) -> None:
    for target in targets:
        if (name := stem_of(target) + suffix).casefold() in COMBINED:
            path = outputs.folder / name
            raise InputError(f"{target}: its landmarks would be written to {path}. Rename it.")
        outputs.writable(name)  # if it is not ours, it holds corrections
    outputs.check(*COMBINED, *(aligned_names(targets) if dense else ()))


@dataclass
class LandmarkFolder:
    outputs: OutputFolder
    placement: Placement
    targets: list[Path]

    def fill(self, outcomes: Mapping[Path, Outcome]) -> Landmarked:
        """Call it while `outputs` are open. `outcomes` are those of the targets just placed."""
        placement, first = self.placement, self.placement.templates[0]
        rows: dict[Path, Row] = {}
        pages, configurations = {}, []
        for target in self.targets:
            try:
                if target in outcomes and (error := outcomes[target].error):
                    raise error
                specimen, path, corrected = self._write(target)
            except ShapecorrError as error:
                if len(self.targets) == 1:
                    raise
                self._keep_after_failure(target)
                rows[target] = Failed(target=target, error=str(error))
                pages[target] = shown(rows[target], None, [])
                continue
            rows[target] = summary(target, path, specimen, first.file.names, corrected)
            rows[target]["resumed"] = target not in outcomes
            pages[target] = shown(rows[target], specimen, first.file.names)
            configurations.append(self._configuration(target, specimen))

        files = [self.outputs.folder / name for name in COMBINED]
        curves, ranked = first.file.curves, worst_first([*rows.values()])
        if placement.dense and configurations:
            points = {target: row["points"] for target, row in rows.items() if not row["error"]}
            files += write_aligned(self.outputs, first.shape, points, placement.record, curves)
        in_order = [pages[row["target"]] for row in ranked]
        self.outputs.write("all.tps", combined_tps(configurations, curves))
        self.outputs.write("all.csv", combined_csv(first.file.names, configurations))
        self.outputs.write(
            "report.html", landmark_page(placement.templates, placement.view, in_order)
        )
        return Landmarked(labels=first.file.names, files=files, specimens=ranked)

    def keep_others(self) -> list[str]:
        """Keep the files of earlier specimens that this run leaves out, and return their names.

        A specimen whose mesh is now here under another name was renamed, and is not among them.
        """
        own = {self.placement.record_path(target) for target in self.targets}
        paths = sorted({*(self.outputs.folder / RECORDS).glob("*.npz")} - own)
        meshes = {each.mesh for each in map(read_specimen, own if paths else ()) if each}

        def was_renamed(record: Specimen | None) -> bool:
            if record is None or not record.mesh or record.is_pinned:
                return False
            return record.mesh in meshes and not Path(record.source).exists()

        others = {path.stem for path in paths if not was_renamed(read_specimen(path))}
        folder, kept = self.outputs.folder, set()
        for path in *folder.glob("*"), *folder.glob(f"{MERGED}/*"):
            if (suffix := landmark_suffix(path)) and (stem := path.name[: -len(suffix)]) in others:
                self.outputs.keep(path.relative_to(folder).as_posix())
                kept.add(stem)
        return sorted(kept)

    def _write(self, target: Path) -> tuple[Specimen, Path, bool]:
        """Its landmarks with any corrections, its file, and whether the user has corrected that."""
        record, file = self.placement.record(target), self.placement.file(target)
        path = file.find(record)
        if path is None:
            return self._replace(target, record)
        as_written = file.is_as_written(path, record)
        # Without a baseline, as when a record was deleted, only the ledger knows our own file.
        as_written |= not (record.published or record.earlier) and self.outputs.owns(path.name)
        if not as_written:
            shape = self.placement.matcher.load(target)
            if merged := file.corrections(path, record, shape):
                self.outputs.keep(path.name)
                if file.is_behind(path, record, merged, shape):
                    self._write_merged(target, shape, path, merged)
                return with_corrections(record, merged), path, True
        if record.published:
            self.outputs.keep(path.name)
            return record, path, False
        self.outputs.adopt(path.name, keep_a_copy=not as_written)
        self.outputs.retire(path.name)
        return self._replace(target, record)

    def _replace(self, target: Path, record: Specimen) -> tuple[Specimen, Path, bool]:
        self.outputs.write(name := self.placement.file(target).name, record.written)
        self.outputs.afterwards(partial(self._mark_published, target))
        return record, self.outputs.folder / name, False

    def _mark_published(self, target: Path) -> None:
        record = replace(self.placement.record(target), published=True, earlier=None)
        write_specimen(self.placement.record_path(target), record)

    def _write_merged(self, target: Path, shape: Shape, path: Path, merged: Merged) -> None:
        """The user's file stays as it is, so one that has fallen behind gets a companion."""
        file, anchors = self.placement.file(target), Projector(shape)(merged.points)
        name = f"{MERGED}/{file.name}"
        self.outputs.write(name, self.placement.encoded(target, merged.points, anchors))
        renewed = [file.template.file.names[at] for at in np.flatnonzero(merged.renewed)]
        warn(
            f"{path}: is left as you saved it, but is no longer up to date. The "
            "combined files take your corrections"
            + (f", and {listed(renewed)} as placed now" if renewed else "")
            + f". To go on correcting, copy {self.outputs.folder / name} into {path.parent}."
        )

    def _keep_after_failure(self, target: Path) -> None:
        """Its earlier file stays, unless that is ours and holds other landmarks."""
        record = read_specimen(self.placement.record_path(target))
        if path := self.placement.file(target).find(record):
            outdated = (
                record
                and record.mesh
                and not record.is_pinned
                and not self.placement.has_the_landmarks_of(record)
            )
            if not (outdated and self.outputs.owns(path.name)):
                self.outputs.keep(path.name)

    def _configuration(self, target: Path, specimen: Specimen) -> Configuration:
        return Configuration(
            stem_of(target),
            specimen.points,
            specimen.confidence,
            specimen.mirrored,
            specimen.reliable,
            specimen.expected_error,
            specimen.doubtful,
            specimen.estimated if self.placement.estimate_missing else None,
        )
