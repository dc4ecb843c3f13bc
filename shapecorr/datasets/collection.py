"""A folder of shapes with ground truth, split into training, validation and test shapes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

import numpy as np

from shapecorr.arrays import IntArray
from shapecorr.datasets.ground_truth import Annotated, read_annotated
from shapecorr.errors import InputError
from shapecorr.formats.meshes.depth_images import CAMERA_SUFFIX, DEPTH_SUFFIX
from shapecorr.formats.meshes.files import MESH_SUFFIXES
from shapecorr.formats.output import PathLike
from shapecorr.formats.tables.indices import read_indices
from shapecorr.geometry.triangles import edge_keys

SPLIT_FOLDERS = (("shapes_train", "shapes_test"), ("train", "test"))
MESH_FOLDERS = ("training/registrations", "registrations", "off", "shapes", ".")
VALIDATION_SHARE, MOST_VALIDATION_SHAPES = 1 / 16, 32


@dataclass(frozen=True)
class Collection:
    folder: Path
    reference_path: Path
    train: tuple[Path, ...]
    validation: tuple[Path, ...]
    test: tuple[Path, ...]
    truth: Mapping[Path, Path]  # each mesh's ground truth file; empty for a shared vertex order

    @cached_property
    def reference(self) -> Annotated:
        return read_annotated(self.reference_path, self.truth.get(self.reference_path))

    @property
    def files(self) -> list[Path]:
        return [
            self.reference_path,
            *self.train,
            *self.validation,
            *self.test,
            *self.truth.values(),
        ]

    @property
    def has_views(self) -> bool:
        """Whether its shapes are range maps."""
        return any(path.suffix.lower() == DEPTH_SUFFIX for path in self.train + self.test)

    def read(self, path: Path) -> Annotated:
        """One of the shapes, checked against the reference."""
        annotated = read_annotated(path, self.truth.get(path))
        if disagreement := self._disagreement(annotated, self.truth.get(path)):
            raise InputError(f"{path}: {disagreement}")
        return annotated

    def mirror(self) -> IntArray | None:
        """Each reference vertex's twin on the other side, if `mirror.txt` gives them."""
        path = self.folder / "mirror.txt"
        if not path.is_file():
            return None
        twins, count = read_indices(path), len(self.reference.shape.vertices)
        if len(twins) != count or twins.min() < 0 or twins.max() >= count:
            raise InputError(f"{path}: must name a twin, from 0, for each of {count} vertices.")
        return twins

    def _disagreement(self, other: Annotated, truth: Path | None) -> str | None:
        reference, name = self.reference, self.reference_path.name
        count, expected = len(other.vertices), len(reference.vertices)
        remedy = "A collection needs one vertex order, or a .vts file for each shape."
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
) -> Collection:
    """Find the shapes; `test` and `shapes` are patterns of names, such as "cat*"."""
    folder = Path(folder)
    train_paths, validation_paths, test_paths = _find_meshes(folder)
    everything = train_paths + validation_paths + test_paths
    if test_paths and reference is None:
        reference = next((p for p in meshes_in(folder) if p.stem.lower() == "reference"), None)
    if shapes:
        everything = _matching(everything, shapes, folder)
    truth = _find_truth(folder, everything)
    reference_path = _choose_reference(everything, truth, reference)
    truth |= _find_truth(folder, [reference_path])

    # Rows of a .vts file count a template's points, and only the user knows which shape that is.
    is_template = reference is not None or all(p.suffix.lower() == ".txt" for p in truth.values())
    lacking = [
        p for p in everything if p not in truth and not (is_template and p == reference_path)
    ]
    if truth and lacking:
        raise InputError(
            f"{lacking[0]}: has no ground truth file, though other shapes do. Add one or remove it."
        )
    if len({*everything, reference_path}) < 2:
        raise InputError(f"{folder}: holds one shape, and a collection needs at least two.")

    if test:
        held_out = _matching(everything, test, folder)
    else:
        held_out = test_paths or everything[-max(1, len(everything) // 5) :]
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
    )


def meshes_in(folder: Path, suffixes: Sequence[str] = MESH_SUFFIXES) -> list[Path]:
    """In the order that people count in: shape2 comes before shape10."""
    try:
        paths = list(folder.iterdir()) if folder.is_dir() else []
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror}).") from None
    meshes = (p for p in paths if p.suffix.lower() in suffixes and not p.name.startswith("."))
    return sorted(meshes, key=lambda p: (re.sub(r"\d+", _padded, p.stem.lower()), p.name))


def _padded(number: re.Match[str]) -> str:
    return number[0].zfill(20)


def _find_meshes(folder: Path) -> tuple[list[Path], list[Path], list[Path]]:
    """Those that the folders give to training, validation and testing."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder. Name the folder that holds the meshes.")
    for names in SPLIT_FOLDERS:
        train, test = (_meshes_under(folder / name) for name in names)
        if train and test:
            return train, _meshes_under(folder / "validation"), test
    if meshes := _meshes_under(folder):
        return meshes, [], []
    raise InputError(
        f"{folder}: holds no meshes ({', '.join(MESH_SUFFIXES)}), directly or in "
        f"{', '.join(MESH_FOLDERS[:-1])}. Name the folder that does."
    )


def _meshes_under(folder: Path) -> list[Path]:
    """Depth images with their cameras stand for the partial meshes that lie beside them."""
    images = meshes_in(folder, [DEPTH_SUFFIX])
    views = [image for image in images if image.with_suffix(CAMERA_SUFFIX).is_file()]
    return views or next(filter(None, (meshes_in(folder / name) for name in MESH_FOLDERS)), [])


def _find_truth(folder: Path, meshes: Sequence[Path]) -> dict[Path, Path]:
    """A .vts file in `corres` or beside the mesh, or else a .txt file there."""
    homes = {mesh.parent for mesh in meshes}
    files = {
        home: {
            (path.stem, path.suffix.lower()): path
            for place in (folder / "corres", home.parent / "corres", home)
            if place.is_dir()
            for path in place.iterdir()
        }
        for home in homes
    }
    found = {
        mesh: files[mesh.parent].get((mesh.stem, ".vts"))
        or files[mesh.parent].get((mesh.stem, ".txt"))
        for mesh in meshes
    }
    return {mesh: path for mesh, path in found.items() if path}


def _choose_reference(
    meshes: Sequence[Path], truth: Mapping[Path, Path], wanted: PathLike | None
) -> Path:
    if wanted is None:
        # Per-vertex labels count the vertices of the one shape that has none.
        unlabelled = [mesh for mesh in meshes if mesh not in truth]
        labelled = any(path.suffix.lower() == ".txt" for path in truth.values())
        return unlabelled[0] if labelled and unlabelled else meshes[0]
    for mesh in meshes:
        if str(wanted) in (mesh.name, mesh.stem) or Path(wanted).resolve() == mesh.resolve():
            return mesh
    if not Path(wanted).is_file():
        raise InputError(f"{wanted}: is neither a shape of the collection nor a file. Check it.")
    return Path(wanted)


def _matching(meshes: Sequence[Path], patterns: Sequence[str], folder: Path) -> list[Path]:
    def fits(mesh: Path, pattern: str) -> bool:
        return fnmatchcase(mesh.stem, pattern) or fnmatchcase(mesh.name, pattern)

    for pattern in patterns:
        if not any(fits(mesh, pattern) for mesh in meshes):
            raise InputError(
                f"{folder}: no shape's name fits '{pattern}'. Names look like '{meshes[0].stem}'."
            )
    return [mesh for mesh in meshes if any(fits(mesh, pattern) for pattern in patterns)]


def _share_most_edges(faces: IntArray, other: IntArray) -> bool:
    """Exporters may reorder faces or split quads the other way, which leaves the order intact."""
    if len(faces) == 0 or len(other) == 0 or np.array_equal(faces, other):
        return True
    return bool(np.isin(edge_keys(faces), edge_keys(other)).mean() > 0.5)
