"""The edges of the eyes and the mouth, and which side of them each point of the skin is on.

Lips that touch are as near in space as two points can be. Only paths over the skin part them.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.interpolate import CubicSpline
from scipy.sparse.csgraph import dijkstra

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.graph import link
from shapecorr.geometry.raster import draw_triangles
from shapecorr.geometry.triangles import edge_keys, halfedges, norms

COLUMNS = 9  # along an edge
UNSURE = 3.0  # a point this near an edge may be on either side of it
HOLE = 9.0  # what lies this far behind the lids or lips is seen through them
CREASE_WIDTH, CREASE_DEPTH = 9.0, 0.5
SEALED = 11.0  # lips that join less deep than this have no mouth behind them


class Window(NamedTuple):
    """A frontal view of a rectangle."""

    center: FloatArray  # (2,)
    half: tuple[float, float]
    pixel: float

    def in_pixels(self, points: FloatArray) -> FloatArray:
        corner = np.append(self.center - self.half, 0)
        return (points - corner) / [self.pixel, self.pixel, 1]

    def draw(self, points: FloatArray, faces: IntArray) -> tuple[IntArray, FloatArray]:
        """By y and then x: the face shown or -1, and its depth."""
        columns, rows = (int(2 * each / self.pixel) for each in self.half)
        corners = self.in_pixels(points[faces.ravel()])
        return draw_triangles(corners, np.arange(faces.size).reshape(-1, 3), rows, columns)[:2]

    def points(self, depths: FloatArray) -> FloatArray:
        """(pixels, 3), row by row."""
        places = np.indices(depths.shape)[::-1].reshape(2, -1).T * self.pixel
        return np.column_stack([places + self.center - self.half, depths.ravel()])

    def at(self, image: FloatArray, points: FloatArray) -> FloatArray:
        x, y, _ = self.in_pixels(points).T
        return ndimage.map_coordinates(image, [y, x], order=0, mode="nearest")


class Opening(NamedTuple):
    """An eye or the mouth."""

    upper: FloatArray  # (COLUMNS, 3), from corner to corner along x
    lower: FloatArray

    @classmethod
    def through(cls, upper: FloatArray, lower: FloatArray) -> "Opening":
        """Smooth curves through a few points of each edge."""
        x, edges = np.linspace(upper[0, 0], upper[-1, 0], COLUMNS), []
        for points in upper, lower:
            along = np.linspace(0, 1, len(points))
            edges.append(_by_x(CubicSpline(along, points)(np.linspace(0, 1, 40)), x))
        return cls(*edges)

    @property
    def center(self) -> FloatArray:
        return (self.upper + self.lower).mean(axis=0) / 2

    @property
    def width(self) -> float:
        return max(float(self.upper[-1, 0] - self.upper[0, 0]), 1.0)

    @property
    def window(self) -> Window:
        return Window(self.center[:2], (0.5 * self.width + 12, 0.4 * self.width + 10), 0.3)

    def across(self, points: FloatArray) -> FloatArray:
        """(q,), from -1 at one corner to 1 at the other."""
        return (points[:, 0] - self.upper[0, 0]) / self.width * 2 - 1

    def beyond(self, points: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """(q,) each: how far above the upper edge, below the lower one, and behind both."""
        upper, lower = (_by_x(edge, points[:, 0]) for edge in self)
        behind = np.minimum(upper[:, 2], lower[:, 2]) - points[:, 2]
        return points[:, 1] - upper[:, 1], lower[:, 1] - points[:, 1], behind

    def holds(self, points: FloatArray, margin: float = 0.0) -> BoolArray:
        above, below, _ = self.beyond(points)
        return (np.maximum(above, below) < margin) & (
            np.abs(self.across(points)) < 1 + 2 * margin / self.width
        )

    def traced(self, points: FloatArray, skin: IntArray, eyeball: IntArray) -> "Opening | None":
        """Exactly, if the skin has a gap here, through which an eyeball or a socket shows."""
        window = self.window
        depths = window.draw(points, skin)[1]
        pixels = window.points(depths)
        if len(eyeball):
            gap = depths <= window.draw(points, eyeball)[1]
        else:
            gap = (self.beyond(pixels)[2] > HOLE).reshape(depths.shape)
        labels = ndimage.label(ndimage.binary_opening(gap))[0]
        overlaps = np.bincount(labels.ravel(), self.holds(pixels, 1) * gap.ravel())
        gap = gap & (labels == overlaps.argmax())
        if overlaps.max() * window.pixel**2 < self.width or gap.sum() > gap[2:-2, 2:-2].sum():
            return None
        columns, pixels = np.flatnonzero(gap.any(axis=0)), pixels.reshape(*gap.shape, 3)
        top, bottom = len(gap) - gap[::-1, columns].argmax(axis=0), gap[:, columns].argmax(axis=0)
        edges = [pixels[rows, columns] for rows in (top, bottom - 1)]
        edges = [edge[np.isfinite(edge[:, 2])] for edge in edges]
        if min(map(len, edges)) < COLUMNS:
            return None
        # The corner of an eye lies a little beyond the last that shows of its ball.
        left, right = (edges[0][[0, -1]] + edges[1][[0, -1]]) / 2
        left[0] = np.clip(self.upper[0, 0], left[0] - UNSURE, left[0] - window.pixel)
        right[0] = np.clip(self.upper[-1, 0], right[0] + window.pixel, right[0] + UNSURE)
        x = np.linspace(left[0], right[0], COLUMNS)
        return Opening(*(_by_x(np.vstack([left, edge, right]), x) for edge in edges))


def _by_x(curve: FloatArray, x: FloatArray) -> FloatArray:
    knots = np.maximum.accumulate(curve[:, 0])
    return np.column_stack([x, *(np.interp(x, knots, values) for values in curve.T[1:])])


def rooted(points: FloatArray, skin: IntArray, openings: list[Opening]) -> tuple[IntArray, bool]:
    """For each point of the `skin`, the nearest along it that shows clear of the openings, or -1.

    Also whether the lips are sealed, as a scan's are: then paths from both meet just behind them.
    """
    window, used, mouth = Window(np.zeros(2), (100, 110), 0.5), np.unique(skin), openings[-1]
    depths = window.draw(points, skin)[1].clip(-100)
    clear = points[used, 2] > window.at(depths, points[used]) - 1
    for opening in openings:
        is_deep = opening.beyond(points[used])[2] > HOLE
        clear &= ~opening.holds(points[used], UNSURE)
        clear &= ~(is_deep & opening.holds(points[used], 2 * UNSURE))
        for corner in opening.upper[[0, -1]]:  # from which a path could enter either lip
            clear &= norms(points[used, :2] - corner[:2]) > 3 * UNSURE
    graph = link(points, halfedges(skin))

    def nearest(tolls: FloatArray | float) -> IntArray:
        costs = graph._replace(lengths=graph.lengths * tolls + 1e-9).matrix
        return dijkstra(costs, indices=used[clear], min_only=True, return_predecessors=True)[2]

    roots = nearest(1).clip(-1)
    edges = graph.edges[(roots[graph.edges] >= 0).all(axis=1)]
    sides = np.subtract(*mouth.beyond(points[roots])[:2]) > 0
    middles = points[edges[sides[edges[:, 0]] != sides[edges[:, 1]]]].mean(axis=1)
    meet = mouth.holds(middles, UNSURE) & (np.abs(mouth.across(middles)) < 0.5)
    if not (meet & (mouth.beyond(middles)[2] < SEALED)).any():
        return roots, False
    # A toll on the crease makes the paths meet at its bottom.
    level = ndimage.grey_closing(depths, (int(CREASE_WIDTH / window.pixel), 1))
    sunk = np.zeros(len(points))
    sunk[used] = (window.at(level, points[used]) - points[used, 2]).clip(0, UNSURE)
    tolls = 1 + ((sunk[graph.tails] + sunk[graph.heads]) / 2 / CREASE_DEPTH) ** 2
    return nearest(tolls).clip(-1), True


def lower_lip(points: FloatArray, skin: IntArray, sides: FloatArray) -> BoolArray:
    """(m,), the triangles below the seam of sealed lips."""
    below = sides[skin].sum(axis=1) < 0
    keys = edge_keys(skin)
    order = np.argsort(keys)
    shared = np.flatnonzero(np.diff(keys[order]) == 0)
    one, other = order[shared] // 3, order[shared + 1] // 3
    lengths = norms(np.subtract(*points[halfedges(skin)[order[shared]].T]))
    is_torn = np.ptp(np.sign(sides[skin]), axis=1) == 2
    # A triangle that has corners on both lips goes where that leaves the shorter seam.
    for turn in range(12):
        pulls = np.bincount(one, lengths * (below[other] - 0.5), len(skin))
        pulls += np.bincount(other, lengths * (below[one] - 0.5), len(skin))
        below = np.where(is_torn & (np.arange(len(skin)) % 3 == turn % 3), pulls > 0, below)
    return below
