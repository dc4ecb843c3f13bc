"""A folder of shapes with ground truth, split into training, validation and test shapes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from shapecorr.arrays import IntArray
from shapecorr.datasets.folders import (
    MESH_FOLDERS,
    companions,
    meshes_in,
    shape_names,
    split_by_folders,
)
from shapecorr.datasets.ground_truth import Annotated, annotate, at_landmarks
from shapecorr.datasets.index_base import TrueMatches, index_base
from shapecorr.datasets.listed_pairs import SHAPES_KEPT, ListedPairs, Pair
from shapecorr.datasets.pair_layouts import find_listed_pairs
from shapecorr.errors import InputError
from shapecorr.formats.landmarks.base import LandmarkFile
from shapecorr.formats.landmarks.files import LANDMARK_SUFFIXES, read_landmarks
from shapecorr.formats.landmarks.pairing import points_in_order
from shapecorr.formats.landmarks.spaces import converted, mesh_space
from shapecorr.formats.meshes.depth_images import DEPTH_SUFFIX
from shapecorr.formats.meshes.files import MESH_SUFFIXES, load
from shapecorr.formats.names import composed
from shapecorr.formats.output import PathLike
from shapecorr.formats.tables.indices import read_indices
from shapecorr.geometry.triangles import edge_keys, valence_counts
from shapecorr.shape import Shape

VALIDATION_SHARE, MOST_VALIDATION_SHAPES = 1 / 16, 32


@dataclass(frozen=True)
class Collection:
    """Its ground truth is a shared vertex order, a file for each shape, or one for each pair."""

    folder: Path
    reference_path: Path
    train: tuple[Path, ...]
    validation: tuple[Path, ...]
    test: tuple[Path, ...]
    truth: Mapping[Path, Path]  # each mesh's ground truth file, if they have one each
    has_landmarks: bool = False  # those are landmark files
    listed: ListedPairs | None = None  # then the splits hold the pairs' sources
    split_given: bool = False  # by its folders or by the user, and not just by counting
    tested_whole: bool = False  # a benchmark, whose published figures are those of all its shapes
    stated_base: int | None = None  # the number that labels give the reference's first vertex

    @cached_property
    def shape(self) -> Callable[[Path], Shape]:
        """Loads a mesh, and keeps the last few."""
        return self.listed.shape if self.listed else lru_cache(SHAPES_KEPT)(load)

    @cached_property
    def reference(self) -> Annotated:
        return self._annotated(self.reference_path)

    @property
    def shapes(self) -> tuple[Path, ...]:
        return self.train + self.validation + self.test

    @property
    def files(self) -> list[Path]:
        listed = self.listed.files if self.listed else []
        return [self.reference_path, *self.shapes, *self.truth.values(), *listed]

    @property
    def has_views(self) -> bool:
        """Whether its shapes are range maps."""
        return any(path.suffix.lower() == DEPTH_SUFFIX for path in self.train + self.test)

    @cached_property
    def has_truth(self) -> bool:
        return bool(self.truth or self.listed) or all(
            _share_an_order(self.shape(path), self.reference.shape) for path in self.shapes
        )

    @property
    def has_one_triangulation(self) -> bool:
        """In any vertex order, going by the valences of a few training shapes."""
        step = 1 + len(self.train) // 8
        some = map(self.shape, self.train[::-step])
        expected = valence_counts(self.reference.shape.faces)
        return not self.has_views and all(valence_counts(each.faces) == expected for each in some)

    def pairs_from(self, sources: Sequence[Path]) -> list[Pair]:
        """These shapes, each with those that its ground truth refers to."""
        if not self.listed:
            return [(path, self.reference_path) for path in sources if path != self.reference_path]
        return [(path, target) for path in sources for target in self.listed.targets[path]]

    def read(self, path: Path) -> Annotated:
        """One of the shapes, checked against the reference."""
        if self.listed and path != self.reference_path:
            if self.reference_path not in (targets := self.listed.targets[path]):
                raise InputError(
                    f"{path}: its ground truth refers to {targets[0].name}, and that of others to "
                    f"{self.reference_path.name}. Choose one with --reference, or use "
                    "'train --arch pair'."
                )
            return self.listed.read(path, self.reference_path)[0]
        annotated = self._annotated(path)
        if not self.has_landmarks and (
            fault := self._disagreement(annotated, self.truth.get(path))
        ):
            raise InputError(f"{path}: {fault}")
        return annotated

    def read_pair(self, source: Path, target: Path) -> tuple[Annotated, Annotated]:
        """Both shapes, with points of one template."""
        if self.listed:
            return self.listed.read(source, target)
        return self.read(source), self.read(target)

    def names_vertices(self, source: Path, target: Path) -> bool:
        """On a remeshed target, the true vertex is only the nearest to the true point."""
        if self.listed:
            return self.listed.names_vertices(source, target)
        truth = self.truth.get(source)
        return target not in self.truth and not (truth and truth.suffix.lower() == ".vts")

    def mirror(self) -> IntArray | None:
        """Each reference vertex's twin on the other side, if `mirror.txt` gives them."""
        path = self.folder / "mirror.txt"
        if not path.is_file():
            return None
        twins, count = read_indices(path), len(self.reference.shape.vertices)
        if len(twins) != count or twins.min() < 0 or twins.max() >= count:
            raise InputError(f"{path}: must name a twin, from 0, for each of {count} vertices.")
        return twins

    def _annotated(self, path: Path) -> Annotated:
        shape, truth = self.shape(path), self.truth.get(path)
        if not (self.has_landmarks and truth):
            return annotate(shape, truth, self._label_base)
        file = read_landmarks(truth, shape)
        points = points_in_order(file, truth, self._landmarks, self.truth[self.reference_path])
        return at_landmarks(shape, converted(points, file.space, mesh_space(path)), truth)

    @cached_property
    def _label_base(self) -> int:
        """Labels count from 0, unless they plainly do not."""
        if self.stated_base is not None or self.reference_path in self.truth:
            return int(self.stated_base or 0)
        reference = self.shape(self.reference_path)
        labels = (
            TrueMatches(read_indices(truth)[:, None].astype(float), self.shape(mesh), reference)
            for mesh, truth in self.truth.items()
            if truth.suffix.lower() == ".txt"
        )
        return index_base(labels) or 0

    @cached_property
    def _landmarks(self) -> LandmarkFile:
        return read_landmarks(self.truth[self.reference_path], self.shape(self.reference_path))

    def _disagreement(self, other: Annotated, truth: Path | None) -> str | None:
        reference, name = self.reference, self.reference_path.name
        count, expected = len(other.vertices), len(reference.vertices)
        remedy = (
            "A collection needs one vertex order or ground truth files, except in "
            "'train --arch pair'."
        )
        if truth is None:
            if count != expected:
                return f"has {count} vertices where {name} has {expected}. {remedy}"
            if not _share_most_edges(other.shape.faces, reference.shape.faces):
                return f"has other triangles than {name}, so its vertex order differs. {remedy}"
        elif truth.suffix.lower() == ".vts":
            if count != expected:
                return f"its .vts has {count} rows where that of {name} has {expected}. {remedy}"
        elif other.template_points.max(initial=0) > reference.template_points.max():
            return f"{truth.name} names vertices that {name} lacks. Set the right reference."
        return None


def open_collection(
    folder: PathLike,
    *,
    reference: PathLike | None = None,
    test: Sequence[str] = (),
    shapes: Sequence[str] = (),
    truth_base: int | None = None,
) -> Collection:
    """Find the shapes and their ground truth, by the structure of the folder.

    Args:
        folder: or a list of pairs.
        test, shapes: patterns of names, such as "cat*".
        truth_base: the number that truth files give the first vertex, if known.
    """
    given = Path(folder)
    if not given.exists():
        raise InputError(f"{folder}: no such folder. Name the folder that holds the meshes.")
    folder = given if given.is_dir() else given.parent
    train_paths, validation_paths, test_paths = split_by_folders(folder)
    everything = train_paths + validation_paths + test_paths
    if test_paths and reference is None:
        reference = next((p for p in meshes_in(folder) if p.stem.lower() == "reference"), None)

    truth: dict[Path, Path] = {}
    if listed := find_listed_pairs(given, everything, reference, truth_base):
        listed = _narrowed(listed, reference, shapes, folder)
        everything, has_landmarks = list(listed.targets), False
        reference_path = listed.targets[everything[0]][0]
    elif everything:
        everything = _matching(everything, shapes, folder) if shapes else everything
        reference_path, truth, has_landmarks = _find_truth(folder, everything, reference)
    else:
        raise InputError(
            f"{folder}: holds no meshes ({', '.join(MESH_SUFFIXES)}), directly or in "
            f"{', '.join(MESH_FOLDERS[:-1])}. Name the folder that does."
        )

    split_given = bool(test or (train_paths and test_paths))
    if test:
        held_out = _matching(everything, test, folder)
    else:
        held_out = test_paths if split_given else everything[-max(1, len(everything) // 5) :]
    testing = set(held_out)
    rest = [path for path in everything if path not in testing]
    count = min(int(len(rest) * VALIDATION_SHARE), MOST_VALIDATION_SHAPES)
    validation = [path for path in rest if path != reference_path][::-1][:count][::-1]
    if validation_paths or everything[-1].suffix.lower() == DEPTH_SUFFIX:
        remaining = set(rest)
        # Views of one shape belong together, so none is split off by its name.
        validation = [path for path in validation_paths if path in remaining]
    validating = set(validation)
    return Collection(
        folder,
        reference_path,
        tuple(path for path in rest if path not in validating),
        tuple(validation),
        tuple(path for path in everything if path in testing),
        truth,
        has_landmarks,
        listed,
        split_given,
        tested_whole=not split_given and bool(listed or has_landmarks or test_paths),
        stated_base=truth_base,
    )


def _narrowed(
    listed: ListedPairs, reference: PathLike | None, shapes: Sequence[str], folder: Path
) -> ListedPairs:
    """To the pairs whose target is the reference, and whose source fits a pattern."""
    if reference is not None:
        targets = list(dict.fromkeys(target for _, target in listed.truth))
        if (chosen := _choose_reference(targets, {}, reference)) not in targets:
            raise InputError(
                f"{reference}: is the target of no pair. Name one that is, like {targets[0].stem}."
            )
        listed = listed.only(lambda _, target: target == chosen)
    if shapes:
        sources = set(_matching(list(listed.targets), shapes, folder))
        listed = listed.only(lambda source, _: source in sources)
    return listed


def _find_truth(
    folder: Path, meshes: Sequence[Path], wanted: PathLike | None
) -> tuple[Path, dict[Path, Path], bool]:
    """The reference, each shape's ground truth file, and whether those hold landmarks."""
    endings: Sequence[str] = (".vts", ".txt")
    truth, marked = (companions(folder, meshes, each) for each in (endings, LANDMARK_SUFFIXES))
    if _hold_landmarks(truth):
        truth, endings = {}, ()
    # A shared vertex order says more than landmarks do.
    if (
        has_landmarks := not truth
        and len(marked) > 1
        and not _share_an_order(*map(load, meshes[:2]))
    ):
        truth, endings = marked, LANDMARK_SUFFIXES
    reference = _choose_reference(meshes, {} if has_landmarks else truth, wanted)
    truth |= companions(folder, [reference], endings)

    # Rows of a .vts file count a template's points, and only the user knows which shape that is.
    is_template = wanted is not None or all(p.suffix.lower() == ".txt" for p in truth.values())
    exempt = reference if is_template and not has_landmarks else None
    if truth and (lacking := [p for p in (*meshes, reference) if p not in truth and p != exempt]):
        raise InputError(
            f"{lacking[0]}: has no ground truth file, though other shapes do. Add one or remove it."
        )
    if len({*meshes, reference}) < 2:
        raise InputError(f"{folder}: holds one shape, and a collection needs at least two.")
    return reference, truth, has_landmarks


def _hold_landmarks(truth: Mapping[Path, Path]) -> bool:
    """Labels and landmarks share the suffix .txt, so the first file has to tell."""

    def succeeds(read: Callable[..., object], *arguments: object) -> bool:
        try:
            return read(*arguments) is not None
        except InputError:
            return False

    return any(
        not succeeds(read_indices, path) and succeeds(read_landmarks, path, load(mesh))
        for mesh, path in list(truth.items())[:1]
    )


def _choose_reference(
    meshes: Sequence[Path], truth: Mapping[Path, Path], wanted: PathLike | None
) -> Path:
    if wanted is None:
        # Per-vertex labels count the vertices of the one shape that has none.
        unlabelled = [mesh for mesh in meshes if mesh not in truth]
        labelled = any(path.suffix.lower() == ".txt" for path in truth.values())
        return unlabelled[0] if labelled and unlabelled else meshes[0]
    for mesh in meshes:
        names = map(composed, (mesh.name, mesh.stem))
        if composed(str(wanted)) in names or Path(wanted).resolve() == mesh.resolve():
            return mesh
    if not Path(wanted).is_file():
        raise InputError(f"{wanted}: is neither a shape of the collection nor a file. Check it.")
    return Path(wanted)


def _matching(meshes: Sequence[Path], patterns: Sequence[str], folder: Path) -> list[Path]:
    names = shape_names(meshes)

    def fits(mesh: Path, pattern: str) -> bool:
        own = map(composed, (mesh.stem, mesh.name, names[mesh]))
        return any(fnmatchcase(name, composed(pattern)) for name in own)

    for pattern in patterns:
        if not any(fits(mesh, pattern) for mesh in meshes):
            raise InputError(
                f"{folder}: no shape's name fits '{pattern}'. Names look like '{names[meshes[0]]}'."
            )
    return [mesh for mesh in meshes if any(fits(mesh, pattern) for pattern in patterns)]


def _share_an_order(shape: Shape, other: Shape) -> bool:
    return len(shape.vertices) == len(other.vertices) and _share_most_edges(
        shape.faces, other.faces
    )


def _share_most_edges(faces: IntArray, other: IntArray) -> bool:
    """Exporters may reorder faces or split quads the other way, which leaves the order intact."""
    if len(faces) == 0 or len(other) == 0 or np.array_equal(faces, other):
        return True
    return bool(np.isin(edge_keys(faces), edge_keys(other)).mean() > 0.5)
