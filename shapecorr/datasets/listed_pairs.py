"""Ground truth that is given pair by pair, with no template common to all shapes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, starmap
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.datasets.ground_truth import Annotated, annotate, labelled, nearest_vertices
from shapecorr.datasets.index_base import TrueMatches, index_base
from shapecorr.errors import InputError
from shapecorr.formats.ground_truth import POSITIONS, read_true_matches, read_true_positions
from shapecorr.formats.landmarks.base import is_present
from shapecorr.formats.meshes.files import load
from shapecorr.geometry.closest_points import AABBTree, SurfacePoints
from shapecorr.geometry.triangles import halfedges, total_by
from shapecorr.shape import Shape

Pair = tuple[Path, Path]

BARYCENTRIC, TO_REFERENCE = ".baryc_gt", ("_ref.txt", "_ref.vts")  # all count from 1
SHAPES_KEPT = 24
REACH = 0.8  # of the mean edge at a vertex: past the middle of its faces, short of its neighbours
LEAST_MISSING = 0.05  # of the vertices; less is a ragged edge, and makes no part of the other shape
LEAST_OVERLAP = 0.1  # of two parts that were not published as a pair, as in Attaiki et al. 2021


@dataclass(frozen=True)
class ListedPairs:
    truth: Mapping[Pair, Path]
    stated_base: int | None = None  # the number of the first vertex
    to_wholes: bool = False  # each source is a part of its target's surface, in the same unit
    list_file: Path | None = None

    @cached_property
    def shape(self) -> Callable[[Path], Shape]:
        return lru_cache(SHAPES_KEPT)(load)

    @cached_property
    def targets(self) -> dict[Path, list[Path]]:
        """Of each source."""
        targets: dict[Path, list[Path]] = {}
        for source, target in self.truth:
            targets.setdefault(source, []).append(target)
        return targets

    @property
    def files(self) -> list[Path]:
        return [*chain(*self.truth), *self.truth.values(), *filter(None, [self.list_file])]

    def only(self, keep: Callable[[Path, Path], bool]) -> "ListedPairs":
        return replace(self, truth={pair: path for pair, path in self.truth.items() if keep(*pair)})

    def read(self, source: Path, target: Path) -> tuple[Annotated, Annotated]:
        """A listed pair either way round, or two shapes that are listed with the same target."""
        if (common := self._common(source, target)) is None:
            raise InputError(f"{source} and {target}: no ground truth relates them.")
        ours, theirs = self._onto(source, common), self._onto(target, common)
        if common == target or not (ours.exhaustive and theirs.exhaustive):
            return ours, theirs
        twins = _twins(ours, theirs, self.shape(common))
        return labelled(ours.shape, twins), annotate(theirs.shape, None)

    def names_vertices(self, source: Path, target: Path) -> bool:
        truth = self.truth.get((source, target))
        return truth is not None and truth.suffix.lower() not in (BARYCENTRIC, POSITIONS)

    @property
    def has_positions(self) -> bool:
        """Whether every truth file gives points in space."""
        return all(path.suffix.lower() == POSITIONS for path in self.truth.values())

    def true_positions(self, source: Path, target: Path) -> FloatArray | None:
        """(n, 3) on the target, or NaN; None if the ground truth names only vertices."""
        return self._onto(source, target).positions if (source, target) in self.truth else None

    def overlap(self, source: Path, target: Path) -> bool:
        """Whether enough is known to be common to the two to score a map between them."""
        if self._common(source, target) is None:
            return False
        ours, theirs = self.read(source, target)
        share = np.isin(ours.template_points, theirs.template_points).sum() / max(_counted(ours), 1)
        return (source, target) in self.truth or bool(share >= LEAST_OVERLAP)

    def are_parts(self, source: Path, target: Path) -> bool:
        """Whether each shape is known to have surface that the other lacks."""

        def has_more(one: Path, other: Path) -> bool:
            ours = self.read(one, other)[0]
            return len(ours.vertices) < (1 - LEAST_MISSING) * _counted(ours)

        return has_more(source, target) and has_more(target, source)

    def _common(self, source: Path, target: Path) -> Path | None:
        """A shape that the ground truth places both on; the target itself, if possible."""
        ours, theirs = ([end, *self.targets.get(end, ())] for end in (source, target))
        return next((shape for shape in theirs if shape in ours), None)

    @cached_property
    def _onto(self) -> Callable[[Path, Path], Annotated]:
        return lru_cache(SHAPES_KEPT)(self._read_onto)

    def _read_onto(self, source: Path, target: Path) -> Annotated:
        """The source, with the target as its template."""
        shape, template = self.shape(source), self.shape(target)
        if source == target:
            return annotate(shape, None)
        path = self.truth[source, target]
        if path.suffix.lower() == POSITIONS:
            found = _at_positions(shape, template, path)
        else:
            base = 1 if _counts_from_one(path) else self._base
            found = _at_numbers(self._matches(source, target), path, base)
        if len(found.vertices) == 0:
            raise InputError(f"{path}: holds no match. Leave this pair out.")
        return found

    def _matches(self, source: Path, target: Path) -> TrueMatches:
        numbers = read_true_matches(self.truth[source, target])
        ours, theirs = self.shape(source), self.shape(target)
        # CP2P follows the matches with a 0 or 1 for each vertex of the target: its overlap.
        overlap = numbers[len(ours.vertices) :]
        if overlap.shape == (len(theirs.vertices), 1) and np.isin(overlap, (0, 1)).all():
            numbers = numbers[: len(ours.vertices)]
        return TrueMatches(numbers, ours, theirs)

    @cached_property
    def _base(self) -> int:
        if self.stated_base is not None:
            return int(self.stated_base)
        unknown = [
            pair
            for pair, path in self.truth.items()
            if not _counts_from_one(path) and path.suffix.lower() != POSITIONS
        ]
        if (base := index_base(starmap(self._matches, unknown))) is None:
            raise InputError(
                f"{self.truth[unknown[0]]}: does not show whether it counts from 0 or from 1. "
                "Say which with --truth-base, which 'train' and 'evaluate' take."
            )
        return base


def _at_positions(source: Shape, target: Shape, truth: Path) -> Annotated:
    positions = read_true_positions(truth)
    _check_rows(len(positions), source, truth, "NaN")
    labels, present = np.full(len(positions), -1), is_present(positions)
    labels[present] = nearest_vertices(target, positions[present], truth)
    if len(target.faces):  # the nearest vertex may be on another sheet, as between two fingers
        closest = AABBTree(target.vertices, target.faces)(positions[present])
        labels[present] = closest.nearest_corners(target.faces)
    return replace(labelled(source, labels), positions=positions)


def _at_numbers(matches: TrueMatches, truth: Path, base: int) -> Annotated:
    numbers, source, target = matches
    if numbers.shape[1] == 2:
        ours = _from_zero(numbers[:, 0], base, "vertex", source, truth)
        theirs = _from_zero(numbers[:, 1], base, "vertex", target, truth)
        known = (ours >= 0) & (theirs >= 0)
        return Annotated(source, ours[known], theirs[known])
    _check_rows(len(numbers), source, truth, "-1")
    if numbers.shape[1] == 1:
        return labelled(source, _from_zero(numbers[:, 0], base, "vertex", target, truth))
    places = SurfacePoints(
        _from_zero(numbers[:, 0], base, "triangle", target, truth), numbers[:, 1:]
    )
    corners = np.vstack([target.faces, [-1, -1, -1]])  # the last serves for no match
    positions = places.interpolate(target.vertices, corners)
    positions[places.faces < 0] = np.nan
    return replace(labelled(source, places.nearest_corners(corners)), positions=positions)


def _check_rows(rows: int, source: Shape, truth: Path, no_match: str) -> None:
    if rows != len(source.vertices):
        raise InputError(
            f"{truth}: has {rows} rows, but {Path(source.name).name} has {len(source.vertices)} "
            f"vertices. Give a match for each, or {no_match}."
        )


def _counts_from_one(truth: Path) -> bool:
    return truth.name.lower().endswith((BARYCENTRIC, *TO_REFERENCE))


def _counted(annotated: Annotated) -> int:
    """The vertices that the ground truth speaks of."""
    return len(annotated.shape.vertices if annotated.exhaustive else annotated.vertices)


def _from_zero(numbers: FloatArray, base: int, what: str, mesh: Shape, truth: Path) -> IntArray:
    """A number below the first means no match."""
    count, name = len(mesh.vertices if what == "vertex" else mesh.faces), Path(mesh.name).name
    if (highest := int(numbers.max())) >= count + base:
        raise InputError(
            f"{truth}: names {what} {highest}, but counted from {base} those of {name} end at "
            f"{count - 1 + base}. Check that the two belong together, and the --truth-base of "
            "'train' or 'evaluate'."
        )
    return np.maximum(numbers.astype(np.int64) - base, -1)


def _twins(source: Annotated, target: Annotated, template: Shape) -> IntArray:
    """(n,), the target's vertex that lies nearest on the template; -1 beyond its boundary.

    Two meshes seldom show the very same points, so each vertex speaks for as far as its edges go.
    """
    usable = (np.abs(template.vertices) < 1e50).all(axis=1, keepdims=True)
    points, count = np.where(usable, template.vertices, 0), len(target.shape.vertices)
    places = np.full((count, 3), np.nan)
    places[target.vertices] = points[target.template_points]
    tails, heads = halfedges(target.shape.faces).T
    lengths = np.linalg.norm(places[tails] - places[heads], axis=1)
    tails, lengths = tails[lengths > 0], lengths[lengths > 0]
    reach = total_by(tails, lengths, count) / np.bincount(tails, minlength=count).clip(min=1)

    gaps, nearest = KDTree(places[target.vertices]).query(points[source.template_points])
    nearest = target.vertices[nearest]
    twins = np.full(len(source.shape.vertices), -1)
    twins[source.vertices] = np.where(gaps <= REACH * reach[nearest], nearest, -1)
    return twins
