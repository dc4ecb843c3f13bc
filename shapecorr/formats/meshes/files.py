"""Read a mesh or point cloud so that vertex i in memory is vertex i in the file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.limits import limited_bytes
from shapecorr.formats.meshes.damage import LFS_POINTER
from shapecorr.formats.meshes.depth_images import DEPTH_SUFFIX, Intrinsics, read_depth_image
from shapecorr.formats.meshes.obj import read_obj
from shapecorr.formats.meshes.off import read_off
from shapecorr.formats.meshes.ply import read_ply
from shapecorr.formats.meshes.stl import read_stl
from shapecorr.formats.scenes.gltf import read_gltf
from shapecorr.shape import Shape

MESH_SUFFIXES = (".ply", ".obj", ".off", ".stl", ".glb", ".gltf")


def load(path: str | os.PathLike[str], *, intrinsics: Intrinsics = None) -> Shape:
    """Read a PLY, OBJ, OFF, STL, GLB, glTF or depth PNG file, by its suffix in either case.

    No vertex is merged, dropped or moved to another index, and polygons are split as fans.

    Args:
        intrinsics: the camera of a depth image: a JSON file, or (fx, fy, cx, cy) and perhaps the
            image's value for one unit of length. By default `<stem>.camera.json` beside it.

    Raises:
        InputError: the file cannot be read whole. The message names it, the cause and the remedy.
    """
    if Path(path).suffix.lower() == DEPTH_SUFFIX:
        return read_depth_image(path, intrinsics)
    with mesh_file(path) as data:
        vertices, faces = _read(Path(path), data)
    with np.errstate(invalid="ignore", over="ignore"):
        return Shape(vertices, faces, name=os.fspath(path))


@contextmanager
def mesh_file(path: str | os.PathLike[str]) -> Iterator[bytes]:
    """Give the file's bytes, and put its name in front of any InputError from the block."""
    # NaN and infinite coordinates are kept, and are no reason for numpy to warn.
    with np.errstate(invalid="ignore", over="ignore"):
        try:
            yield _contents(Path(path))
        except InputError as error:
            raise InputError(f"{os.fspath(path)}: {error}") from None


def _read(path: Path, data: bytes) -> tuple[FloatArray, IntArray]:
    match path.suffix.lower():
        case ".ply":
            return read_ply(data)
        case ".obj":
            return read_obj(data)
        case ".off":
            return read_off(data)
        case ".stl":
            return read_stl(data)
        case _:
            return read_gltf(data, path.parent)


def _contents(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError("is a folder. Name one mesh file inside it.")
        if path.exists() and path.suffix.lower() not in MESH_SUFFIXES:
            raise InputError(
                f"has no mesh suffix ({', '.join(MESH_SUFFIXES)}). "
                "Rename it if it is in one of these formats, or export it as one."
            )
        data = limited_bytes(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise InputError("no such file. Check the path.") from None
    except OSError as error:
        raise InputError(
            f"cannot be read ({error.strerror}). Check the path and its permissions."
        ) from None
    if not data or data.isspace():
        raise InputError("is empty. Copy, download or export it again.")
    if data.startswith(LFS_POINTER):
        raise InputError("is a Git LFS pointer, not the mesh itself. Run 'git lfs pull' to get it.")
    return data
