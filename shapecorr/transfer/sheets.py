"""How many images a mesh's UVs need, so that no two of its parts are painted over each other."""

import numpy as np

from shapecorr.arrays import IntArray
from shapecorr.errors import InputError, warn
from shapecorr.formats.materials.appearance import Layout
from shapecorr.geometry.repair.welding import distinct_rows
from shapecorr.transfer.texels import rasterize, uv_areas

MOST_SHEETS = 64
MOST_REPEATS = 4  # of the image under one triangle, or under one sheet's triangles in all
TRIAL_SIZE = 256
SLIGHT_OVERLAP = 0.002  # of the covered texels: the stray folds that any unwrapper leaves
NOTABLE_OVERLAP = 0.02


def sheets_of(layout: Layout, name: str) -> IntArray:
    """(m,), each triangle's image, or -1 if it has no UVs.

    One image serves unless materials or UDIM tiles lie over each other; then each has its own.
    """
    faces = np.flatnonzero(layout.unwrapped)
    uvs = layout.uvs[faces]
    tiles = np.floor(uvs.mean(axis=1))
    group = distinct_rows(np.column_stack([tiles, layout.slots[faces]]))[1]
    areas = np.abs(uv_areas(uvs))
    repeating = InputError(
        f"{name}: its UVs cover the image many times over, so nothing can be baked into them. "
        "Unwrap it without overlaps, or give 'transfer texture' --replace-uvs."
    )
    largest = max(np.ptp(uvs, axis=1).max(), np.bincount(group, areas).max())
    if largest > MOST_REPEATS or areas.sum() > MOST_SHEETS:
        raise repeating

    _, _, covered, shared = rasterize(layout.uvs, faces, TRIAL_SIZE)
    sheets = np.where(layout.unwrapped, 0, -1)
    if shared > SLIGHT_OVERLAP * covered and group.max() > 0:
        if group.max() >= MOST_SHEETS:
            raise repeating
        apart = [rasterize(layout.uvs, faces[group == each], TRIAL_SIZE) for each in set(group)]
        if sum(each.covered for each in apart) > (1 + SLIGHT_OVERLAP) * covered:
            sheets[faces] = group
            covered, shared = sum(t.covered for t in apart), sum(t.shared for t in apart)

    if shared > NOTABLE_OVERLAP * covered:
        warn(
            f"{name}: {shared / covered:.0%} of its UV layout is shared by several parts, which "
            "will all show one part's colours. Unwrap it without overlaps, or "
            "give 'transfer texture' --replace-uvs."
        )
    if bare := len(sheets) - len(faces):
        warn(f"{name}: {bare:,} triangles have no UVs, and are left grey.")
    return sheets
