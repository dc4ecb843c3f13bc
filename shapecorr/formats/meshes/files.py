"""Read a mesh or point cloud so that vertex i in memory is vertex i in the file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np

from shapecorr.arrays import IntArray
from shapecorr.errors import InputError
from shapecorr.formats.access import naming
from shapecorr.formats.meshes.base import MeshFile
from shapecorr.formats.meshes.colors import FileTexture, colors_among
from shapecorr.formats.meshes.depth_images import DEPTH_SUFFIX, Intrinsics, read_depth_image
from shapecorr.formats.meshes.gltf import GltfFile
from shapecorr.formats.meshes.medical.label_images import (
    Label,
    LabelImage,
    MetaImageFile,
    NiftiFile,
    NrrdFile,
)
from shapecorr.formats.meshes.medical.vtk import LegacyVtkFile, VtpFile
from shapecorr.formats.meshes.obj import ObjFile
from shapecorr.formats.meshes.off import OffFile
from shapecorr.formats.meshes.ply import PlyFile
from shapecorr.formats.meshes.point_list import PointListFile
from shapecorr.formats.meshes.stl import StlFile
from shapecorr.formats.meshes.three_mf import ThreeMfFile
from shapecorr.formats.names import suffix_of
from shapecorr.shape import Shape

POINT_LISTS = ".xyz", ".pts", ".xyzn", ".xyzrgb", ".asc"
MESH_FORMATS: dict[str, type[MeshFile]] = {
    ".ply": PlyFile,
    ".obj": ObjFile,
    ".off": OffFile,
    ".stl": StlFile,
    ".glb": GltfFile,
    ".gltf": GltfFile,
    ".vtk": LegacyVtkFile,
    ".vtp": VtpFile,
    ".nii": NiftiFile,
    ".nii.gz": NiftiFile,
    ".nrrd": NrrdFile,
    ".seg.nrrd": NrrdFile,
    ".mha": MetaImageFile,
    ".mhd": MetaImageFile,
    ".vrm": GltfFile,
    ".3mf": ThreeMfFile,
    **dict.fromkeys(POINT_LISTS, PointListFile),
}
MESH_SUFFIXES = tuple(MESH_FORMATS)
OTHER_SCENES = ".fbx", ".blend", ".dae", ".usd", ".usdz"


def load(
    path: str | os.PathLike[str], *, intrinsics: Intrinsics = None, label: Label = None
) -> Shape:
    """Read a mesh, a point cloud, a depth PNG or a label image, by its suffix in either case.

    No vertex is merged, dropped or moved to another index, and polygons are split as fans.

    Args:
        intrinsics: the camera of a depth image: a JSON file, or (fx, fy, cx, cy) and perhaps the
            image's value for one unit of length. By default `<stem>.camera.json` beside it.
        label: the structure whose surface a label image gives, if it holds several: a number, or
            the name of a 3D Slicer segment. Several, in a list or with commas, give their union.

    Raises:
        InputError: the file cannot be read whole. The message names it, the cause and the remedy.
    """
    if Path(path).suffix.lower() == DEPTH_SUFFIX:
        return read_depth_image(path, intrinsics)
    with mesh_file(path) as file:
        vertices, faces = file.geometry(label) if isinstance(file, LabelImage) else file.geometry()
        space = file.space()
        names, face_parts = _named_parts(file)
        colors, normals, has_texture = None, None, False
        with suppress(InputError):  # damaged colours leave the geometry usable
            colors, has_texture = colors_among(file.attributes()), file.has_materials()
        with suppress(InputError):
            normals = None if len(faces) else file.normals()
    with np.errstate(invalid="ignore", over="ignore"):
        shape = Shape(vertices, faces, name=os.fspath(path), colors=colors, normals=normals)
    shape.space = space
    if has_texture and len(faces):
        shape.texture = FileTexture(partial(mesh_file, Path(path).absolute()), len(faces))
    if names:
        earliest = np.full(len(vertices), len(names))  # of the parts that meet at a vertex
        np.minimum.at(earliest, faces.ravel(), face_parts.repeat(3))
        shape.part_names, shape.vertex_parts = names, np.where(earliest < len(names), earliest, -1)
        shape.vertex_parts.flags.writeable = False
    return shape


def _named_parts(file: MeshFile) -> tuple[tuple[str, ...], IntArray]:
    """By the first division that has several names in use. Pieces of one name are one part."""
    for names, pieces in file.divisions():
        numbers, part_of = dict[str, int](), np.zeros(len(names), np.int64)
        for piece in np.flatnonzero(np.bincount(pieces)):
            part_of[piece] = numbers.setdefault(names[piece] or "unnamed", len(numbers))
        if len(numbers) > 1:
            return tuple(numbers), part_of[pieces]
    return (), np.empty(0, np.int64)


@contextmanager
def mesh_file(given: str | os.PathLike[str]) -> Iterator[MeshFile]:
    """Open a file by its suffix, and put its name in front of any InputError from the block."""
    # NaN and infinite coordinates are kept, and are no reason for numpy to warn.
    with naming(given), np.errstate(all="ignore"):
        if not (path := Path(given)).exists():
            raise InputError("no such file. Check the path.")
        if path.is_dir():
            raise InputError("is a folder. Name one mesh file inside it.")
        if path.suffix.lower() in OTHER_SCENES:
            raise InputError(
                "is in a format that is not read. Open it in Blender, and choose File > Export > "
                "glTF 2.0, which keeps its parts, materials, skin and animations."
            )
        if suffix_of(path) not in MESH_FORMATS:
            raise InputError(
                f"has no mesh suffix ({', '.join(MESH_SUFFIXES)}). "
                "Rename it if it is in one of these formats, or export it as one."
            )
        yield MESH_FORMATS[suffix_of(path)](path)
