"""Named arrays with a row for each vertex: read from meshes, and written as PLY or NPZ.

In a file with columns, `red`, `green`, `blue` and `alpha` make up the array `color`, and `name_0`,
`name_1` and so on the array `name`.
"""

import re
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from shapecorr.errors import InputError
from shapecorr.formats.meshes.files import mesh_file
from shapecorr.formats.meshes.off import KEYWORD
from shapecorr.formats.meshes.ply import COORDINATES, TYPE_CODES
from shapecorr.formats.meshes.words import Words, plain_text
from shapecorr.formats.output import whole_file, write_whole
from shapecorr.formats.scenes.gltf_appearance import gltf_attributes
from shapecorr.formats.scenes.obj_appearance import obj_colors
from shapecorr.formats.scenes.ply_appearance import NORMALS, ply_properties
from shapecorr.formats.tables.vertex_tables import Named
from shapecorr.shape import Shape

Attributes = dict[str, NDArray[Any]]

COLOR = "color"
CHANNELS = "red", "green", "blue", "alpha"
CHANNEL_SPELLINGS = CHANNELS, tuple("rgba"), tuple(f"diffuse_{name}" for name in CHANNELS)
ATTRIBUTE_SUFFIXES = ".ply", ".npz"
PLY_TYPES = "char", "uchar", "short", "ushort", "int", "uint", "float", "double"


def read_mesh_attributes(path: Path, vertex_count: int) -> Named:
    """Of a file that `load` has accepted."""
    with mesh_file(path) as data:
        match path.suffix.lower():
            case ".ply":
                return list(ply_properties(data).items())
            case ".glb" | ".gltf":
                return list(gltf_attributes(data, path.parent).items())
            case ".obj":
                colors = obj_colors(data)
            case ".off":
                colors = _off_colors(data, vertex_count)
            case _:
                colors = None
    return [] if colors is None else [(COLOR, colors)]


def gathered(named: Named, origin: str) -> Attributes:
    """Join columns into arrays, under names that a PLY file can hold. Colours become bytes."""
    found: Attributes = {}
    for name, values in named:
        word = attribute_name(name)
        if word in found:
            raise InputError(f"{origin}: has two columns called '{word}'. Rename one.")
        found[word] = values[:, 0] if values.shape[1:] == (1,) else values

    spelling = {name.lower(): name for name, values in found.items() if values.ndim == 1}
    for channels in CHANNEL_SPELLINGS:
        if COLOR not in found and spelling.keys() >= set(channels[:3]):
            columns = [found.pop(spelling[name]) for name in channels if name in spelling]
            found = {COLOR: np.column_stack(columns)} | found
    for name in [name.removesuffix("_0") for name in found if name.endswith("_0")]:
        members: list[str] = []
        while f"{name}_{len(members)}" in spelling.values():
            members.append(f"{name}_{len(members)}")
        if len(members) > 1 and name not in found and len({found[m].dtype for m in members}) == 1:
            found[name] = np.column_stack([found.pop(member) for member in members])
    for name in list(found):
        if re.fullmatch("(?i)colou?rs?|rgba?", name) and found[name].shape[1:] in ((3,), (4,)):
            found[COLOR] = _as_bytes(found.pop(name))
            break
    return found


def attribute_name(name: str) -> str:
    word = re.sub(r"\W+", "_", name).strip("_") or "value"
    return f"data_{word}" if word.lower() in COORDINATES + NORMALS else word


def is_color(name: str, values: NDArray[Any]) -> bool:
    return name == COLOR and values.shape[1:] in ((3,), (4,))


def write_attributes(path: Path, shape: Shape, attributes: Attributes) -> None:
    if path.suffix.lower() == ".ply":
        write_whole(path, _ply(shape, attributes))
        return
    # numpy.savez would take an array called "file" for its own argument.
    with whole_file(path) as partial, ZipFile(partial, "w") as archive:
        for name, values in attributes.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, values)


def _off_colors(data: bytes, vertex_count: int) -> NDArray[Any] | None:
    text = plain_text(data)
    keyword = KEYWORD.match(text)
    assert keyword is not None
    prefix = keyword[0].rpartition(b"\n")[2].upper()
    words = Words(text[keyword.end() :], first_line=1 + keyword[0].count(b"\n"))
    rows = slice(1, 1 + vertex_count)
    first = 6 if b"N" in prefix else 3
    end = min(first + 4, words.row_sizes[rows].min() - 2 * (b"ST" in prefix))
    if b"C" not in prefix or end < first + 3:
        return None
    return words.floats(words.row_starts[rows, None] + np.arange(first, end))


def _as_bytes(colors: NDArray[Any]) -> NDArray[np.uint8]:
    """From fractions, bytes or 16 bits."""
    values = np.nan_to_num(colors.astype(np.float64), posinf=0)
    highest = values.max()
    white = 1 if highest < 2 and colors.dtype != np.uint8 else 255 if highest < 256 else 65535
    return np.rint(values * 255 / white).clip(0, 255).astype(np.uint8)


def _ply(shape: Shape, attributes: Attributes) -> bytes:
    columns: Named = list(zip(COORDINATES, shape.vertices.T, strict=True))
    for name, values in attributes.items():
        rows = _storable(values).reshape(len(values), -1).T
        names = [name] if values.ndim == 1 else [f"{name}_{place}" for place in range(len(rows))]
        columns += zip(CHANNELS if is_color(name, values) else names, rows, strict=False)
    if len({name for name, _ in columns}) < len(columns):
        raise InputError("two attributes would share a PLY column. Rename one, or write an .npz.")

    type_name = {np.dtype(TYPE_CODES[name]): name for name in PLY_TYPES}
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(shape.vertices)}",
        *(f"property {type_name[column.dtype]} {name}" for name, column in columns),
        f"element face {len(shape.faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    vertices = np.rec.fromarrays([each.astype(each.dtype.newbyteorder("<")) for _, each in columns])
    faces = np.zeros(len(shape.faces), [("size", "u1"), ("corners", "<i4", 3)])
    faces["size"], faces["corners"] = 3, shape.faces
    return "\n".join(header).encode() + vertices.tobytes() + faces.tobytes()


def _storable(values: NDArray[Any]) -> NDArray[Any]:
    """In one of PLY's own types."""
    if any(values.dtype == TYPE_CODES[name] for name in PLY_TYPES):
        return values
    fits = values.dtype.kind in "biu" and np.array_equal(values, values.astype(np.int32))
    return values.astype(np.int32 if fits else np.float64)
