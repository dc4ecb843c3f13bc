"""The UVs, images and vertex properties of a PLY file, as MeshLab and Blender write them."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapecorr.formats.meshes.damage import damaged
from shapecorr.formats.meshes.ply import COORDINATES, CORNER_LISTS, Element, Property, read_columns
from shapecorr.formats.meshes.polygons import ranks, split_into_fans
from shapecorr.formats.scenes.appearance import Layout, Paint
from shapecorr.formats.scenes.companions import find_companion
from shapecorr.formats.scenes.mtl import UNPAINTED, as_name

UV_NAMES = ("s", "t"), ("u", "v"), ("texture_u", "texture_v")
NORMALS = "nx", "ny", "nz"


def ply_layout(data: bytes) -> Layout:
    header, columns = read_columns(data, _texture_properties)
    if not (lists := [columns[key] for key in columns if key[1] in CORNER_LISTS]):
        return Layout.bare(0)
    _, corners, sizes = lists[0]
    assert sizes is not None
    uvs = np.full((len(corners), 2), np.nan)
    for u, v in UV_NAMES:
        if ("vertex", u) in columns and ("vertex", v) in columns:
            pair = columns["vertex", u].values, columns["vertex", v].values
            uvs = np.column_stack(pair).astype(np.float64)[corners.astype(np.int64)]
    if listed := columns.get(("face", "texcoord")):
        if listed.sizes is None or ((listed.sizes != 0) & (listed.sizes != 2 * sizes)).any():
            raise damaged("a face's 'texcoord' list does not hold two numbers for each corner")
        uvs[np.repeat(listed.sizes > 0, sizes)] = listed.values.reshape(-1, 2)

    names = [Path(name).stem for name in _image_names(header)] or [""]
    slots = np.zeros(len(sizes), np.int64)
    if ("face", "texnumber") in columns:
        slots = columns["face", "texnumber"].values.astype(np.int64).clip(0, len(names) - 1)
    counts = np.maximum(sizes - 2, 0)
    triangles = split_into_fans(np.arange(len(corners)), sizes)
    return Layout(uvs[triangles], np.repeat(slots, counts), names, ranks(counts) > 0)


def ply_paints(data: bytes, folder: Path) -> list[Paint]:
    header = re.split(rb"(?i)end_header", data, maxsplit=1)[0]
    return [Paint(find_companion(name, folder)) for name in _image_names(header)] or [UNPAINTED]


def ply_properties(data: bytes) -> dict[str, NDArray[Any]]:
    """Each (n,) number that vertices have, but for positions, normals and UVs."""
    return {
        declared.spelling: values.astype(declared.value_type[1:])
        for declared, values, _ in read_columns(data, _vertex_data)[1].values()
    }


def _image_names(header: bytes) -> list[str]:
    pattern = rb"(?i)comment[ \t]+TextureFile[ \t]+([^\r\n]+)"
    return [as_name(name) for name in re.findall(pattern, header)]


def _texture_properties(element: Element) -> list[Property]:
    if element.name == "face":
        listed = [each for each in element.properties if each.name in ("texcoord", "texnumber")]
        return element.geometry() + listed
    names = [name for pair in UV_NAMES for name in pair]
    return [each for each in element.properties if each.name in names and not each.length_type]


def _vertex_data(element: Element) -> list[Property]:
    if element.name != "vertex":
        return []
    present = {each.name for each in element.properties}
    uv_names = [name for pair in UV_NAMES if present >= set(pair) for name in pair]
    skipped = *COORDINATES, *NORMALS, *uv_names
    return [each for each in element.properties if not (each.name in skipped or each.length_type)]
