"""Where a collection keeps its meshes, and the files that belong to each."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from shapecorr.errors import InputError
from shapecorr.formats.access import opening
from shapecorr.formats.meshes.depth_images import CAMERA_SUFFIX, DEPTH_SUFFIX
from shapecorr.formats.meshes.files import MESH_SUFFIXES, POINT_LISTS
from shapecorr.formats.names import composed, folded, stem_of, suffix_of
from shapecorr.geometry.repair.cleaning import FEWEST_CLOUD_POINTS

SPLIT_FOLDERS = (("shapes_train", "shapes_test"), ("train", "test"))
MESH_FOLDERS = ("training/registrations", "registrations", "off", "shapes", ".")
WHOLES_FOLDER = "null"  # as SHREC calls the shapes that nothing was done to


def files_in(folder: Path) -> list[Path]:
    """In the order that people count in: shape2 comes before shape10."""
    try:
        paths = list(folder.iterdir()) if folder.is_dir() else []
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror}).") from None
    shown = (path for path in paths if not path.name.startswith("."))
    return sorted(shown, key=lambda p: (re.sub(r"\d+", _padded, p.stem.lower()), p.name))


def meshes_in(folder: Path, suffixes: Sequence[str] = MESH_SUFFIXES) -> list[Path]:
    """Beside meshes, a list of points holds landmarks if it is short, or has the name of one."""
    paths = [path for path in files_in(folder) if suffix_of(path) in suffixes]
    meshes = {folded(stem_of(path)) for path in paths if suffix_of(path) not in POINT_LISTS}

    def holds_landmarks(path: Path) -> bool:
        is_short = len(opening(path, 1 << 16).splitlines()) < FEWEST_CLOUD_POINTS
        return is_short or folded(stem_of(path)) in meshes

    return [p for p in paths if not (suffix_of(p) in POINT_LISTS and meshes and holds_landmarks(p))]


def meshes_under(folder: Path) -> list[Path]:
    """Depth images with their cameras stand for the partial meshes that lie beside them."""
    images = meshes_in(folder, [DEPTH_SUFFIX])
    views = [image for image in images if image.with_suffix(CAMERA_SUFFIX).is_file()]
    return views or next(filter(None, (meshes_in(folder / name) for name in MESH_FOLDERS)), [])


def split_by_folders(folder: Path) -> tuple[list[Path], list[Path], list[Path]]:
    """The meshes that the folders give to training, validation and testing."""
    splits = [[meshes_under(folder / name) for name in names] for names in SPLIT_FOLDERS]
    for train, test in filter(all, splits):
        return train, meshes_under(folder / "validation"), test
    if meshes := meshes_under(folder):
        return meshes, [], []
    for train, test in filter(any, splits):
        return train, [], test
    if (folder / WHOLES_FOLDER).is_dir():
        beside = (each for each in files_in(folder) if each.name != WHOLES_FOLDER)
        return [mesh for each in beside for mesh in meshes_under(each)], [], []
    return [], [], []


def companions(folder: Path, meshes: Sequence[Path], endings: Sequence[str]) -> dict[Path, Path]:
    """For each mesh that has one, the file named like it with the first of these endings.

    It lies beside the mesh or in `corres`. The endings are in lower case, and fit either. So do
    the names, unless letter case alone tells two meshes apart.
    """
    key = folded if len({folded(str(mesh)) for mesh in meshes}) == len(meshes) else composed
    files = {
        home: {
            (key(path.name[: -len(ending)]), ending): path
            for place in (folder / "corres", home.parent / "corres", home)
            for path in files_in(place)
            for ending in endings
            if path.name.lower().endswith(ending)
        }
        for home in {mesh.parent for mesh in meshes}
    }
    return {
        mesh: path
        for ending in reversed(endings)
        for mesh in meshes
        if (path := files[mesh.parent].get((key(stem_of(mesh)), ending)))
    }


def shape_names(meshes: Iterable[Path]) -> dict[Path, str]:
    """Each one's stem, after the name of its folder if any two share a stem."""
    stems = {mesh: mesh.stem for mesh in meshes}
    if len({*stems.values()}) == len(stems):
        return stems
    return {mesh: f"{mesh.parent.name}/{stem}" for mesh, stem in stems.items()}


def _padded(number: re.Match[str]) -> str:
    return number[0].zfill(20)
