"""Paint, texel by texel, what a map says each point of an unwrapped mesh looks like."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import distance_transform_edt

from shapecorr.arrays import IntArray
from shapecorr.correspondence.surface_map import SurfaceMap
from shapecorr.formats.materials.appearance import (
    ANISOTROPY,
    GRAY,
    NEAREST,
    Appearance,
    Layout,
    Material,
    Pixels,
    holds_directions,
    plain_map,
    to_linear,
    to_srgb,
)
from shapecorr.formats.materials.images import pixel_key
from shapecorr.formats.materials.sampling import sampled
from shapecorr.formats.meshes.gltf_materials import GLOSS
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
    even = (kind for kind, each in layers.items() if _is_even(each) and kind != ANISOTROPY)
    plain = {kind: layers[kind].materials[0].pixels for kind in even}
    layers = {"color": look} | {kind: each for kind, each in layers.items() if kind not in plain}
    directed = any(map(holds_directions, layers))
    turn = TangentTransfer(onto_source, look.layout, layout) if directed else None
    sheets = _with_one_blank(sheets, onto_source)
    baked, distinct, count = [], dict[tuple, Pixels](), sheets.max() + 1
    for sheet in range(count):
        indices, places, *_ = rasterize(layout.uvs, np.flatnonzero(sheets == sheet), size)
        images = {kind: np.zeros((size**2, 4), np.uint8) for kind in layers}
        for start in range(0, len(indices), BLOCK):
            progress("baking", (sheet + start / len(indices)) / count, "")
            block = slice(start, start + BLOCK)
            found = onto_source(own := SurfacePoints(places.faces[block], places.weights[block]))
            for kind, layer in layers.items():
                texels = colors_at(layer, found, GRAY if kind == "color" else plain_map(kind)[0, 0])
                if turn and holds_directions(kind):
                    texels = turn(texels, found, own)
                images[kind][indices[block]] = texels
        nearest = _nearest_used(indices, size)
        maps = {kind: pixels.reshape(size, size, 4)[nearest] for kind, pixels in images.items()}
        maps = {kind: distinct.setdefault(pixel_key(each), each) for kind, each in maps.items()}
        baked.append(Material(maps.pop("color"), masked=look.masked, maps=maps | plain))

    models, shadings = _shadings(onto_source, look)
    layout, labels = layout.divided(np.where(sheets < 0, -1, sheets * len(models) + shadings))
    materials = [
        Material.gray()
        if sheet < 0
        else baked[sheet]._replace(filters=models[model].filters, gltf=models[model].gltf)
        for sheet, model in zip(*np.divmod(labels, len(models)), strict=True)
    ]
    return Appearance(layout, materials, baked=True)


def _with_one_blank(sheets: IntArray, onto_source: SurfaceMap) -> IntArray:
    """Sheets on which nothing has a match, such as a head's teeth and eyes, share a grey one."""
    landed = (onto_source.mapping.faces[onto_source.start.faces] >= 0).any(axis=1)
    shown = np.unique(sheets[landed & (sheets >= 0)])
    numbers = np.where(np.isin(sheets, shown), np.searchsorted(shown, sheets), len(shown))
    return np.where(sheets < 0, -1, numbers)


def _shadings(onto_source: SurfaceMap, look: Appearance) -> tuple[list[Material], IntArray]:
    """No image can hold a glTF material's extensions, as of glass, or its filters.

    Returns a material of the source for each set of those, and (m,) the set under each triangle of
    the target. A triangle with no match takes the most common one.
    """
    models: dict[tuple, Material] = {}
    keys = [_shading(material) for material in look.materials]
    for key, material in zip(keys, look.materials, strict=True):
        models.setdefault(key, material)
    count, numbers = len(onto_source.start.faces), np.array([[*models].index(key) for key in keys])
    if len(models) == 1:
        return [*models.values()], np.zeros(count, np.int64)
    under = onto_source(SurfacePoints(np.arange(count), np.full((count, 3), 1 / 3))).faces
    found = numbers[look.layout.slots[under]]
    found[under < 0] = np.bincount(found[under >= 0], minlength=1).argmax()
    return [*models.values()], found


def _shading(material: Material) -> tuple:
    """Equal for materials whose differences can all be baked."""

    def unbaked(value: object) -> object:
        if isinstance(value, dict):
            return "index" in value or tuple((key, unbaked(value[key])) for key in sorted(value))
        return repr(value)

    extensions = material.gltf.extensions if material.gltf else {}
    return NEAREST in material.filters, unbaked({k: v for k, v in extensions.items() if k != GLOSS})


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
            colors[rows] = sampled(material, uvs[rows])
    if look.corner_colors is not None:
        rows = np.flatnonzero(places.faces >= 0)
        corners = look.corner_colors[places.faces[rows], :, :3]
        tints = np.einsum("qc,qci->qi", places.weights[rows], corners) / 255
        shades = to_srgb(to_linear(colors[rows, :3] / 255) * to_linear(tints))
        colors[rows, :3] = np.rint(255 * shades)
    return colors


def _nearest_used(indices: IntArray, size: int) -> tuple[IntArray, ...]:
    """Every unused texel takes the nearest colour, so that no mipmap shows a background."""
    unused = np.bincount(indices, minlength=size**2).reshape(size, size) == 0
    return tuple(distance_transform_edt(unused, return_distances=False, return_indices=True))
