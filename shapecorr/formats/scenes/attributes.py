"""Named arrays with a row for each vertex: read from meshes, and written as PLY or NPZ.

In a file with columns, `red`, `green`, `blue` and `alpha` make up the array `color`, and `name_0`,
`name_1` and so on the array `name`.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapecorr.errors import InputError
from shapecorr.formats.meshes.base import COLOR, Attributes
from shapecorr.formats.meshes.colors import CHANNEL_SPELLINGS, CHANNELS, colors_among
from shapecorr.formats.meshes.files import mesh_file
from shapecorr.formats.meshes.ply import COORDINATES, NO_POSITION, NORMALS, TYPE_NAMES, PlyFile
from shapecorr.formats.npz import write_npz
from shapecorr.formats.output import write_whole
from shapecorr.formats.tables.vertex_tables import Named
from shapecorr.shape import Shape

ATTRIBUTE_SUFFIXES = ".ply", ".npz", ".glb"


def read_mesh_attributes(path: Path) -> Named:
    """Of a file that `load` has accepted."""
    with mesh_file(path) as file:
        return list(file.attributes().items())


def vertex_colors(path: Path) -> NDArray[np.uint8] | None:
    """(n, 3) or (n, 4), in sRGB."""
    colors = colors_among(dict(read_mesh_attributes(path)))
    return None if colors is None else _as_bytes(colors)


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
        if holds_colors(name, found[name]):
            found[COLOR] = _as_bytes(found.pop(name))
            break
    return found


def attribute_name(name: str) -> str:
    word = re.sub(r"\W+", "_", name).strip("_") or "value"
    return f"data_{word}" if word.lower() in (*COORDINATES, *NORMALS, NO_POSITION) else word


def holds_colors(name: str, values: NDArray[Any]) -> bool:
    """Under any of the names that users give them."""
    return bool(re.fullmatch("(?i)colou?rs?|rgba?", name)) and values.shape[1:] in ((3,), (4,))


def is_color(name: str, values: NDArray[Any]) -> bool:
    return name == COLOR and values.shape[1:] in ((3,), (4,))


def write_attributes(path: Path, shape: Shape, attributes: Attributes) -> None:
    if path.suffix.lower() == ".ply":
        write_whole(path, _ply(shape, attributes))
    else:
        write_npz(path, attributes)


def _as_bytes(colors: NDArray[Any]) -> NDArray[np.uint8]:
    """From fractions, bytes or 16 bits."""
    values = np.nan_to_num(colors.astype(np.float64), posinf=0)
    highest = values.max()
    white = 1 if highest < 2 and colors.dtype != np.uint8 else 255 if highest < 256 else 65535
    return np.rint(values * 255 / white).clip(0, 255).astype(np.uint8)


def _ply(shape: Shape, attributes: Attributes) -> bytes:
    columns: Named = []
    for name, values in attributes.items():
        rows = _storable(values).reshape(len(values), -1).T
        names = [name] if values.ndim == 1 else [f"{name}_{place}" for place in range(len(rows))]
        columns += zip(CHANNELS if is_color(name, values) else names, rows, strict=False)
    if len({name for name, _ in columns}) < len(columns):
        raise InputError("two attributes would share a PLY column. Rename one, or write an .npz.")
    return PlyFile.encode(shape.vertices, shape.faces, shape.space, dict(columns))


def _storable(values: NDArray[Any]) -> NDArray[Any]:
    """In one of PLY's own types."""
    if values.dtype.char in TYPE_NAMES:
        return values
    fits = values.dtype.kind in "biu" and np.array_equal(values, values.astype(np.int32))
    return values.astype(np.int32 if fits else np.float64)
