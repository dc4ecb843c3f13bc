"""UVs for a mesh that has none, where there are none to take over either."""

from dataclasses import replace

import numpy as np

from shapecorr.formats.materials.appearance import Layout

# Two triangles in a unit cell, with room between them and around them for filtering.
HALVES = np.array(
    [[(0.15, 0.15), (0.7, 0.15), (0.15, 0.7)], [(0.85, 0.85), (0.3, 0.85), (0.85, 0.3)]]
)
CELL_TEXELS = 12


def triangle_by_triangle(layout: Layout) -> tuple[Layout, int]:
    """Each on an island of its own, and the side of an image that does them justice."""
    cell, half = np.divmod(np.arange(len(layout.slots)), 2)
    side = int(np.ceil(np.sqrt(cell[-1] + 1)))
    uvs = (np.column_stack(np.divmod(cell, side))[:, None] + HALVES[half]) / side
    return replace(layout, uvs=uvs, tangents=None), CELL_TEXELS * side
