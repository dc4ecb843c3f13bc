"""The UVs, materials and vertex colours of a Wavefront OBJ file that `read_obj` has accepted."""

import re
import warnings
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import ShapecorrWarning
from shapecorr.formats.meshes.obj import obj_text
from shapecorr.formats.meshes.polygons import ranks, split_into_fans
from shapecorr.formats.meshes.words import Words
from shapecorr.formats.scenes.appearance import Layout, Paint
from shapecorr.formats.scenes.companions import find_companion
from shapecorr.formats.scenes.mtl import UNPAINTED, as_name, read_mtl, uncommented

NO_MATERIAL = "", "(null)", "none", "default"  # what exporters call a face that has none


def obj_layout(data: bytes) -> Layout:
    text = obj_text(data)
    words = Words(text)
    is_face = words.rows_starting_with(b"f")
    sizes = words.row_sizes[is_face] - 1

    chosen = np.cumsum(words.rows_starting_with(b"usemtl"))[is_face]
    used, choice = np.unique(chosen, return_inverse=True)
    stated, slot_of_name = ["", *_statements(b"usemtl", text)], dict[str, int]()
    slots = [slot_of_name.setdefault(stated[each], len(slot_of_name)) for each in used]

    if words.rows_starting_with(b"vt").any():
        uvs = _corner_uvs(text, sizes)[split_into_fans(np.arange(sizes.sum()), sizes)]
    else:
        uvs = np.full(((sizes - 2).sum(), 3, 2), np.nan)
    slot_of_triangle = np.repeat(np.array(slots, np.int64)[choice], sizes - 2)
    return Layout(uvs, slot_of_triangle, list(slot_of_name), ranks(sizes - 2) > 0)


def obj_libraries(data: bytes, folder: Path) -> list[Path]:
    """A line names one library, whose name may hold spaces, or several."""
    paths = []
    for statement in filter(None, map(uncommented, _statements(b"mtllib", obj_text(data)))):
        whole = find_companion(statement, folder)
        names = [statement] if whole.is_file() else re.split(r"(?i)(?<=\.mtl)\s+", statement)
        paths += [find_companion(name, folder) for name in names]
    return list(dict.fromkeys(paths))


def obj_paints(libraries: list[Path], names: list[str]) -> list[Paint]:
    defined: dict[str, Paint] = {}
    for library in libraries:
        defined = read_mtl(library) | defined
    if names == [""] and len(defined) == 1:
        return list(defined.values())

    loosely = {_loose(name): paint for name, paint in defined.items()}
    unknown = [name for name in names if _loose(name) not in (*loosely, *NO_MATERIAL)]
    if libraries and unknown:
        message = f"{libraries[0]}: lacks the material '{unknown[0]}', whose faces are left grey."
        warnings.warn(message, ShapecorrWarning, stacklevel=2)
    return [defined.get(name) or loosely.get(_loose(name), UNPAINTED) for name in names]


def obj_colors(data: bytes) -> FloatArray | None:
    """(n, 3) from 0 to 1, if every vertex has three more numbers after its position."""
    words = Words(obj_text(data))
    is_vertex = words.rows_starting_with(b"v")
    if (words.row_sizes[is_vertex] < 7).any():
        return None
    colors = words.floats(words.row_starts[is_vertex, None] + np.arange(4, 7))
    return colors / 255 if (colors > 2).any() else colors


def _loose(name: str) -> str:
    return uncommented(name).lower()


def _statements(keyword: bytes, text: bytes) -> list[str]:
    """What follows `keyword` on the very rows that `Words` finds, but with any hash kept."""
    pattern = rb"(?i)\n[\0-\t\v- ]*" + keyword + rb"(?=[\0- #])([^\n]*)"
    return [as_name(rest) for rest in re.findall(pattern, b"\n" + text + b"\n")]


def _corner_uvs(text: bytes, sizes: IntArray) -> FloatArray:
    """(sum of sizes, 2), NaN for a corner that has none."""
    # Each of a corner's indices becomes a word, with 0 for an absent one.
    words = Words(text.replace(b"//", b"/0/").replace(b"/", b" "))
    starts, is_uv = words.row_starts, words.rows_starting_with(b"vt")
    is_face = words.rows_starting_with(b"f")
    per_corner, uneven = np.divmod(words.row_sizes[is_face] - 1, sizes)
    words.require(uneven == 0, starts[is_face], "only some corners of a face have a UV or normal")
    words.require(words.row_sizes[is_uv] >= 3, starts[is_uv], "a UV needs two coordinates")
    table = words.floats(starts[is_uv, None] + np.arange(1, 3))

    strides = np.repeat(per_corner, sizes)
    uv_words = np.repeat(starts[is_face] + 1, sizes) + strides * ranks(sizes) + (strides > 1)
    indices = words.integers(uv_words) * (strides > 1)
    so_far = np.repeat(np.cumsum(is_uv, dtype=np.int64)[is_face], sizes)
    words.require(
        (indices >= -so_far) & (indices <= len(table)),
        uv_words,
        f"a face uses a UV that does not exist; they are numbered 1 to {len(table)}",
    )
    return np.vstack([[np.nan] * 2, table])[np.where(indices < 0, so_far + 1 + indices, indices)]
