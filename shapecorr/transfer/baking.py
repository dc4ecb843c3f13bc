"""Paint, texel by texel, what a map says each point of an unwrapped mesh looks like."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import distance_transform_edt

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.correspondence.surface_map import SurfaceMap
from shapecorr.formats.materials.appearance import (
    GRAY,
    PLAIN_MAPS,
    Appearance,
    Layout,
    Material,
    Pixels,
    Wrap,
    to_linear,
    to_srgb,
)
from shapecorr.geometry.closest_points import SurfacePoints
from shapecorr.progress import Progress
from shapecorr.transfer.tangent_space import TangentTransfer
from shapecorr.transfer.texels import rasterize

BLOCK = 1 << 20  # texels


def bake(
    onto_source: SurfaceMap,
    look: Appearance,
    layout: Layout,
    sheets: IntArray,
    size: int,
    progress: Progress,
) -> Appearance:
    """The source's `look` in the target's `layout`.

    `sheets` (m,) gives the image of each of the target's triangles, or -1 to leave it grey.
    """
    kinds = {kind for material in look.materials for kind in material.maps}
    layers = {kind: look.layer(kind) for kind in sorted(kinds)}
    # A map that is one value all over needs no image.
    plain = {kind: each.materials[0].pixels for kind, each in layers.items() if _is_even(each)}
    layers = {"color": look} | {kind: each for kind, each in layers.items() if kind not in plain}
    turn = TangentTransfer(onto_source, look.layout, layout) if "normal" in layers else None
    materials, count = [], sheets.max() + 1
    for sheet in range(count):
        indices, places, *_ = rasterize(layout.uvs, np.flatnonzero(sheets == sheet), size)
        images = {kind: np.zeros((size**2, 4), np.uint8) for kind in layers}
        for start in range(0, len(indices), BLOCK):
            progress("baking", (sheet + start / len(indices)) / count, "")
            block = slice(start, start + BLOCK)
            found = onto_source(SurfacePoints(places.faces[block], places.weights[block]))
            for kind, layer in layers.items():
                texels = colors_at(
                    layer, found, PLAIN_MAPS[kind][0, 0] if kind != "color" else GRAY
                )
                if turn and kind == "normal":
                    texels = turn(texels, found.faces, places.faces[block])
                images[kind][indices[block]] = texels
        nearest = _nearest_used(indices, size)
        maps = {kind: pixels.reshape(size, size, 4)[nearest] for kind, pixels in images.items()}
        materials.append(Material(maps.pop("color"), masked=look.masked, maps=maps | plain))
    materials.append(Material.gray())

    pairs, slots = np.unique(layout.slots * (count + 1) + sheets % (count + 1), return_inverse=True)
    names = [layout.names[slot] for slot in pairs // (count + 1)]
    baked = [materials[sheet] for sheet in pairs % (count + 1)]
    return Appearance(replace(layout, slots=slots, names=names), baked)


def _is_even(look: Appearance) -> bool:
    return not look.images and len({each.pixels.tobytes() for each in look.materials}) == 1


def colors_at(look: Appearance, places: SurfacePoints, blank: ArrayLike = GRAY) -> Pixels:
    """(q, 4), `blank` where a spot is on no face, or on one that lacks the UVs that it needs."""
    colors = np.tile(np.array(blank, np.uint8), (len(places.faces), 1))
    uvs = places.interpolate(look.layout.uvs)
    slots = np.where(places.faces >= 0, look.layout.slots[places.faces], -1)
    for slot, material in enumerate(look.materials):
        rows = np.flatnonzero(slots == slot)
        if material.plain:
            colors[rows] = material.pixels[0, 0]
        else:
            rows = rows[np.isfinite(uvs[rows, 0])]
            colors[rows] = _bilinear(material, uvs[rows])
    if look.corner_colors is not None:
        rows = np.flatnonzero(places.faces >= 0)
        corners = look.corner_colors[places.faces[rows], :, :3]
        tints = np.einsum("qc,qci->qi", places.weights[rows], corners) / 255
        shades = to_srgb(to_linear(colors[rows, :3] / 255) * to_linear(tints))
        colors[rows, :3] = np.rint(255 * shades)
    return colors


def _bilinear(material: Material, uvs: FloatArray) -> Pixels:
    height, width = material.pixels.shape[:2]
    texels = material.pixels.view(np.uint32).ravel()  # one gather for the four channels
    rows = _neighbors((1 - uvs[:, 1]) * height, height, material.wrap[1])
    columns = _neighbors(uvs[:, 0] * width, width, material.wrap[0])
    total = np.full((len(uvs), 4), 0.5, np.float32)
    for row, down in rows:
        for column, across in columns:
            colors = texels[row * width + column].view(np.uint8).reshape(-1, 4)
            total += colors * (down * across)[:, None]
    return total.astype(np.uint8)


def _neighbors(positions: FloatArray, count: int, wrap: Wrap) -> list[tuple[IntArray, FloatArray]]:
    """The texel on either side of each position, with its weight."""
    before = np.floor(positions - 0.5)
    share = (positions - 0.5 - before).astype(np.float32)
    pair = before.astype(np.int64) + np.array([[0], [1]])
    if wrap == Wrap.CLAMP:
        pair = pair.clip(0, count - 1)
    elif wrap == Wrap.MIRROR:
        pair = np.minimum(pair % (2 * count), (-1 - pair) % (2 * count))
    else:
        pair %= count
    return [(pair[0], 1 - share), (pair[1], share)]


def _nearest_used(indices: IntArray, size: int) -> tuple[IntArray, ...]:
    """Every unused texel takes the nearest colour, so that no mipmap shows a background."""
    unused = np.bincount(indices, minlength=size**2).reshape(size, size) == 0
    return tuple(distance_transform_edt(unused, return_distances=False, return_indices=True))
