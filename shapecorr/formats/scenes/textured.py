"""Read the UVs and materials of a mesh file that `load` has accepted, triangle for triangle."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from shapecorr.errors import InputError
from shapecorr.formats.meshes.files import mesh_file
from shapecorr.formats.scenes.appearance import Appearance, Layout, Material, Paint, Pixels
from shapecorr.formats.scenes.gltf_appearance import gltf_layout, gltf_paints
from shapecorr.formats.scenes.images import pixels_of
from shapecorr.formats.scenes.mtl import UNPAINTED
from shapecorr.formats.scenes.obj_appearance import obj_layout, obj_libraries, obj_paints
from shapecorr.formats.scenes.ply_appearance import ply_layout, ply_paints

LARGEST_UV = 1e6  # beyond it a float32 cannot tell texels apart


def read_layout(path: Path, triangle_count: int) -> Layout:
    with mesh_file(path) as data:
        match path.suffix.lower():
            case ".obj":
                layout = obj_layout(data)
            case ".ply":
                layout = ply_layout(data)
            case ".glb" | ".gltf":
                layout = gltf_layout(data, path.parent)
            case _:
                return Layout.bare(triangle_count)
    usable = (np.abs(layout.uvs) < LARGEST_UV).all(axis=(1, 2), keepdims=True)
    return replace(layout, uvs=np.where(usable, layout.uvs, np.nan))


def read_paints(path: Path, layout: Layout) -> tuple[list[Paint], list[Path]]:
    """One for each of the layout's names, and the other files that they come from."""
    libraries = []
    with mesh_file(path) as data:
        match path.suffix.lower():
            case ".obj":
                libraries = obj_libraries(data, path.parent)
                paints = obj_paints(libraries, layout.names)
            case ".ply":
                paints = ply_paints(data, path.parent)
            case ".glb" | ".gltf":
                paints = gltf_paints(data, path.parent)
            case _:
                paints = [UNPAINTED]
    return paints, libraries + [paint.image for paint in paints if isinstance(paint.image, Path)]


def painted(path: Path, layout: Layout, paints: list[Paint]) -> Appearance:
    """Read the images. An image that several materials share is read once."""
    decoded: dict[Paint, Pixels] = {}
    materials = []
    for paint in paints:
        key = Paint(paint.image, paint.tint, opaque=paint.opaque)
        if key not in decoded:
            try:
                decoded[key] = pixels_of(key)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
        materials.append(Material(decoded[key], paint.wrap))
    if not (layout.unwrapped.any() or all(material.plain for material in materials)):
        raise InputError(
            f"{path}: has a texture but no UVs. Export it again with UVs, or pass --checker."
        )
    placements = np.reshape([(paint.scale, paint.offset) for paint in paints], (-1, 2, 2))
    scales, offsets = placements.swapaxes(0, 1)
    uvs = layout.uvs * scales[layout.slots, None] + offsets[layout.slots, None]
    return Appearance(replace(layout, uvs=uvs), materials)
