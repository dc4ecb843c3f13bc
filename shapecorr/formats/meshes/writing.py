"""Write bare positions and triangles, so that vertex i in the file is vertex i in memory."""

from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.output import PathLike, write_whole

# STL and glTF hold single precision, and STL cannot keep a vertex order.
PLAIN_SUFFIXES = (".ply", ".obj", ".off")


def check_mesh_suffix(path: PathLike) -> None:
    if Path(path).suffix.lower() not in PLAIN_SUFFIXES:
        raise InputError(
            f"{path}: a mesh cannot be written under this suffix. "
            f"End the name in one of {', '.join(PLAIN_SUFFIXES)}."
        )


def write_mesh(path: PathLike, vertices: FloatArray, faces: IntArray) -> None:
    """Write (n, 3) vertices in full precision and (m, 3) triangles, in the suffix's format."""
    check_mesh_suffix(path)
    encode = {".ply": _ply, ".obj": _obj, ".off": _off}[Path(path).suffix.lower()]
    write_whole(path, encode(vertices, faces))


def _ply(vertices: FloatArray, faces: IntArray) -> bytes:
    records = np.zeros(len(faces), [("size", "u1"), ("corners", "<i4", 3)])
    records["size"], records["corners"] = 3, faces
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(vertices)}\n"
        "property double x\nproperty double y\nproperty double z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    return header.encode() + vertices.astype("<f8").tobytes() + records.tobytes()


def _obj(vertices: FloatArray, faces: IntArray) -> bytes:
    return _rows("v %r %r %r\n", vertices) + _rows("f %d %d %d\n", faces + 1)


def _off(vertices: FloatArray, faces: IntArray) -> bytes:
    header = f"OFF\n{len(vertices)} {len(faces)} 0\n".encode()
    return header + _rows("%r %r %r\n", vertices) + _rows("3 %d %d %d\n", faces)


def _rows(pattern: str, values: FloatArray | IntArray) -> bytes:
    return (pattern * len(values) % tuple(values.ravel().tolist())).encode()
