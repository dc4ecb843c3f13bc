"""Read the UVs and materials of a mesh file that `load` has accepted, triangle for triangle."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from shapecorr.errors import InputError, warn
from shapecorr.formats.access import naming
from shapecorr.formats.materials.appearance import Appearance, Layout, Material, Paint, Pixels
from shapecorr.formats.materials.images import pixel_key, pixels_of
from shapecorr.formats.materials.sampling import LARGEST_UV
from shapecorr.formats.meshes.files import mesh_file


def read_layout(path: Path, triangle_count: int) -> Layout:
    with mesh_file(path) as file:
        layout = file.layout() or Layout.bare(triangle_count)
    usable = (np.abs(layout.uvs) < LARGEST_UV).all(axis=(1, 2), keepdims=True)
    return replace(layout, uvs=np.where(usable, layout.uvs, np.nan))


def read_paints(path: Path, layout: Layout) -> tuple[list[Paint], list[Path]]:
    """One for each of the layout's names, and the other files that they come from."""
    with mesh_file(path) as file:
        paints, libraries = file.paints(layout.names), file.libraries()
    images = [image for paint in paints for image in (paint.image, paint.opacity)]
    images += [each.image for paint in paints for _, each in paint.maps]
    return paints, libraries + [image for image in images if isinstance(image, Path)]


def painted(path: Path, layout: Layout, paints: list[Paint]) -> Appearance:
    """Read the images. Materials whose images are equal share one array."""
    decode, materials = _decoder(), []
    with naming(path):
        for paint in paints:
            unplaced = Paint(paint.image, paint.tint, opacity=paint.opacity, cutoff=paint.cutoff)
            colors = decode(unplaced)  # first, since without them nothing is carried
            maps = {kind: _map(path, kind, each, decode) for kind, each in paint.maps}
            usable = {kind: pixels for kind, pixels in maps.items() if pixels is not None}
            masked = paint.cutoff is not None
            materials.append(
                Material(colors, paint.wrap, masked, usable, paint.filters, paint.gltf)
            )
    if not (layout.unwrapped.any() or all(material.plain for material in materials)):
        raise InputError(f"{path}: has a texture but no UVs. Export it again with UVs.")
    placements = np.reshape([(paint.scale, paint.offset) for paint in paints], (-1, 2, 2))
    scales, offsets = placements.swapaxes(0, 1)
    uvs = layout.uvs * scales[layout.slots, None] + offsets[layout.slots, None]
    return Appearance(replace(layout, uvs=uvs), materials)


def _decoder() -> Callable[[Paint], Pixels]:
    """Exporters often save one image again for each material, under another name."""
    distinct: dict[tuple, Pixels] = {}

    @cache
    def decode(paint: Paint) -> Pixels:
        pixels = pixels_of(paint)
        return distinct.setdefault(pixel_key(pixels), pixels)

    return decode


def _map(path: Path, kind: str, paint: Paint, decode: Callable[[Paint], Pixels]) -> Pixels | None:
    """The colours are carried without a map that is missing."""
    try:
        pixels = decode(paint)
        # An MTL file gives heights under the same keyword, and those are grey.
        if kind != "normal" or np.ptp(pixels[::8, ::8, :3], axis=2).max() > 8:
            return pixels
        cause = "it holds heights"
    except InputError as error:
        cause = str(error).partition(". ")[0]
    warn(f"{path}: its {kind} map is not carried: {cause}.")
    return None
