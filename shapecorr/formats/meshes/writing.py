"""Write bare positions and triangles, so that vertex i in the file is vertex i in memory."""

from collections.abc import Callable
from pathlib import Path

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.meshes.files import MESH_FORMATS
from shapecorr.formats.output import PathLike, write_whole


def check_mesh_suffix(path: PathLike) -> Callable[..., bytes]:
    """Refuse STL, which cannot keep a vertex order, and glTF, which holds single precision."""
    encoders = {suffix: each.encode for suffix, each in MESH_FORMATS.items() if each.encode}
    if (suffix := Path(path).suffix.lower()) not in encoders:
        raise InputError(
            f"{path}: a mesh cannot be written under this suffix. "
            f"End the name in one of {', '.join(encoders)}."
        )
    return encoders[suffix]


def write_mesh(path: PathLike, vertices: FloatArray, faces: IntArray, space: str = "") -> None:
    """Write (n, 3) vertices in full precision and (m, 3) triangles, in the suffix's format."""
    write_whole(path, check_mesh_suffix(path)(vertices, faces, space))
