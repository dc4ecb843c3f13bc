"""An atlas's folder, as `fit` and `compare` read it.

Release 0.1 wrote neither model.npz nor the study's notes. Both are then worked out from its meshes.
"""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.datasets.folders import meshes_in
from shapecorr.errors import InputError
from shapecorr.formats.access import naming, read_text
from shapecorr.formats.meshes.files import load
from shapecorr.formats.names import composed, stem_of
from shapecorr.formats.output import PathLike
from shapecorr.formats.output_folder import RECORDS
from shapecorr.formats.scenes.attributes import read_mesh_attributes
from shapecorr.formats.tables.rows import Table, number
from shapecorr.formats.tables.spreadsheet import from_text, one_line
from shapecorr.groupwise.fits import FAILED, RELIABLE, RIGID_BEND
from shapecorr.groupwise.new_specimens import FinishedAtlas
from shapecorr.groupwise.verdicts import Typical
from shapecorr.statistics.mean_surface import MeanSurface
from shapecorr.statistics.procrustes import is_mirrored
from shapecorr.statistics.shape_model import ShapeModel, build_shape_model, load_shape_model

MODEL, NOTES, NOTES_VERSION = "model.npz", f"{RECORDS}/atlas/study.json", 1
SCORE_HEADINGS = "name", "centroid_size", "side", "verdict"
INHERITED = "label", "include", "exclude", "mirror"  # the options that `fit` takes from the atlas


class Scored(NamedTuple):
    """A row of scores.csv."""

    fitted: Path
    centroid_size: float
    side: str
    verdict: str
    scores: FloatArray


class AtlasFolder:
    def __init__(self, folder: PathLike) -> None:
        self.path = Path(folder)
        if not all((self.path / name).is_file() for name in ("mean.ply", "scores.csv")):
            raise InputError(
                f"{folder}: is no atlas, since it lacks mean.ply or scores.csv. Name a folder that "
                "'shapecorr atlas' has written."
            )

    @property
    def files(self) -> list[Path]:
        """Those that another command reads, and so must not replace."""
        return [self.path / name for name in ("mean.ply", "scores.csv", "report.html", MODEL)]

    def refuse_as_output(self, output: PathLike) -> None:
        if Path(output).exists() and self.path.samefile(output):
            raise InputError(
                f"{output}: is the atlas, which stays as it is. Choose another output."
            )

    @cached_property
    def notes(self) -> dict[str, Any]:
        """What no other file says: the members, the user's table, and how it was fitted."""
        if not (path := self.path / NOTES).is_file():
            return {}
        try:
            notes = json.loads(read_text(path))
            version = int(notes["version"])
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{path}: is damaged. Delete it, and run the atlas again.") from None
        if version > NOTES_VERSION:
            raise InputError(f"{path}: was written by a later release. Upgrade shapecorr.")
        return dict(notes)

    @property
    def specimens(self) -> dict[str, Scored]:
        """By name, all that were fitted."""
        return self._scores[0]

    @property
    def failed(self) -> list[str]:
        return self._scores[1]

    @cached_property
    def _scores(self) -> tuple[dict[str, Scored], list[str]]:
        meshes = {_plain(stem_of(mesh)): mesh for mesh in meshes_in(self.path / "fitted")}
        text, found = read_text(path := self.path / "scores.csv"), {}
        failed = []
        with naming(path):
            header, *rows = [cells for _, cells in Table(text)] or [[]]
            if tuple(header[:4]) != SCORE_HEADINGS:
                raise InputError(
                    "is not as the atlas wrote it. Delete it, and run the atlas again."
                )
            for cells in rows:
                name, size, side, verdict, *scores = *cells, *[""] * (4 - len(cells))
                if verdict == FAILED:
                    failed.append(from_text(name))
                    continue
                if (mesh := meshes.get(_plain(from_text(name)))) is None:
                    raise InputError(f"names {name}, which fitted/ lacks. Run the atlas again.")
                values = np.array([*map(number, scores)])
                found[stem_of(mesh)] = Scored(mesh, number(size), side, verdict, values)
        return found, failed

    @cached_property
    def members(self) -> list[str]:
        """The specimens that shape the mean."""
        if "members" in self.notes:
            return [name for name in self.notes["members"] if name in self.specimens]
        exported = self.path / "slicermorph"  # where one that was kept on request shows
        return [
            name
            for name, row in self.specimens.items()
            if row.verdict == RELIABLE or (exported / f"{name}.mrk.json").exists()
        ]

    @cached_property
    def model(self) -> ShapeModel:
        if (self.path / MODEL).exists():
            return load_shape_model(self.path / MODEL)
        if len(self.members) < 2:
            raise InputError(
                f"{self.path}: has no {MODEL}. Run 'shapecorr atlas' again to get one."
            )
        model = build_shape_model(self._whole_members, self._mean.shape, self._mean.samples)
        # The components must point the way of those in scores.csv.
        stored = np.array([self.specimens[name].scores for name in self.members])
        count = min(stored.shape[1], len(model.modes))
        turned = np.flatnonzero(np.sum(stored[:, :count] * model.member_scores[:, :count], 0) < 0)
        model.modes[turned] *= -1
        model.member_scores[:, turned] *= -1
        return model

    @cached_property
    def finished(self) -> FinishedAtlas:
        if "typical" in self.notes:
            return FinishedAtlas(self.model, self.notes["rigid"], Typical(**self.notes["typical"]))
        share = 1 / len(self.model.member_scores)
        shapes = (self.model.vertices(scores) for scores in self.model.member_scores)
        figures = [(self._mean.bend(s), *self._mean.differences(s, share)) for s in shapes]
        bend, strain, mismatch = np.median(figures, axis=0)
        return FinishedAtlas(self.model, bool(bend < RIGID_BEND), Typical(strain, mismatch))

    @cached_property
    def side(self) -> str:
        """Of the mean; empty if it is not known."""
        for name in self.members[:1]:
            if (side := self.specimens[name].side) in ("left", "right"):
                mirrored = is_mirrored(self.points(name), self.model.mean)
                return "left" if (side == "left") != mirrored else "right"
        return ""

    def points(self, name: str) -> FloatArray:
        """(n, 3), the mean's vertices on a specimen, with estimates for those that it lacks."""
        points = load(path := self.specimens[name].fitted).vertices
        if points.shape != self._mean.vertices.shape:
            raise InputError(f"{path}: does not have the mean's vertices. Run the atlas again.")
        return self._mean.completed(points)

    def coverage(self, name: str) -> float:
        """The share of the mean's surface that a specimen has."""
        path = self.specimens[name].fitted
        lacking = dict(read_mesh_attributes(path)).get(
            "estimated", np.isnan(load(path).vertices[:, 0])
        )
        return float(1 - lacking[self._mean.samples].mean())

    @cached_property
    def _mean(self) -> MeanSurface:
        return MeanSurface(load(self.path / "mean.ply"))

    def _whole_members(self) -> Iterator[tuple[FloatArray, bool]]:
        for points in map(self.points, self.members):
            yield points, is_mirrored(points, self._mean.vertices)


def model_of(templates: Sequence[Path]) -> ShapeModel | None:
    """That of the atlas whose mean, or some of whose fitted meshes, these all are."""
    paths = [path.resolve() for path in templates]
    homes = {path.parent.parent if path.parent.name == "fitted" else path.parent for path in paths}
    named = all(path.name == "mean.ply" or path.parent.name == "fitted" for path in paths)
    home = homes.pop()
    if homes or not (named and (home / "scores.csv").is_file() and (home / "fitted").is_dir()):
        return None
    model = AtlasFolder(home).model
    return model if all(load(path).vertices.shape == model.mean.shape for path in paths) else None


def _plain(name: str) -> str:
    return composed(one_line(name)).strip()
