"""Made-up colours for ICT-FaceKit, which has none: lips, brows, lashes, eyes and stubble."""

import numpy as np
from matplotlib.path import Path as Polygon
from numpy.random import Generator
from scipy import ndimage
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray
from tools.faces.heads import EYEBALLS, SKIN, SOCKETS, TEETH, Heads


class Painter:
    def __init__(self, heads: Heads) -> None:
        points, marks = heads.neutral, heads.neutral[heads.landmarks]
        self.points, self.number = points, np.arange(len(points))
        self.from_brows = _from_lines(points, marks[17:22], marks[22:27])
        self.from_lids = _from_lines(points, marks[[*range(36, 40)]], marks[[*range(42, 46)]])
        self.from_pupils = np.hypot(np.abs(points[:, 0]) - 32, points[:, 1] - 41)
        inside = Polygon(marks[48:60, :2]).contains_points(points[:, :2])
        self.into_lips = np.where(inside, 1, -1) * _from_lines(points, marks[[*range(48, 60), 48]])

    def __call__(self, random: Generator) -> FloatArray:
        """(n, 3), logarithms of colours, with zero for plain skin."""

        def some(most: float, chance: float = 0.8) -> float:
            return random.uniform(0, most) * (random.random() < chance)

        number, (_, y, _) = self.number, self.points.T
        lips = _inside(self.into_lips + random.uniform(-1, 1), random.uniform(0.3, 1.5))
        brows = _inside(random.uniform(2, 6) - self.from_brows, random.uniform(0.3, 2))
        liner = _inside(random.uniform(0.5, 3) - self.from_lids, 0.7)
        beard = _inside(random.uniform(-50, -8) - y, 4) * (1 - lips)
        hair = _inside(y - random.uniform(60, 110), 2)
        dark = some(1.8) * brows + some(1.8) * liner + some(1.5, 0.25) * beard + some(2) * hair
        red = lips[:, None] * (some(0.5) * np.array([0.2, -1, -0.8]) + 0.1 - some(0.6))
        colors = red - dark[:, None]
        white = random.uniform(-0.2, 1) + random.uniform(0.3, 1) * np.array([-0.2, 0.1, 0.2])
        colors[(number >= SKIN) & (number < SOCKETS)] = random.uniform(-1.5, 0) + np.eye(3)[0] * 0.3
        colors[number >= SOCKETS] = white
        iris = (number >= TEETH) & (
            self.from_pupils < random.uniform(4, 8) * (random.random() < 0.9)
        )
        colors[iris] = random.uniform(-2, -0.2) + random.normal(0, 0.3, 3)
        colors[number >= EYEBALLS] = random.uniform(-2, 0.5)
        return colors


def photographed(colors: FloatArray, depths: FloatArray, random: Generator) -> FloatArray:
    """From (h, w, 3) logarithms, with shadow in the creases, blotches and blur."""
    sunk = (ndimage.gaussian_filter(depths, random.uniform(1.5, 5)) - depths).clip(-1, 3)
    colors = colors - (random.uniform(0, 0.3) * (random.random() < 0.6) * sunk)[..., None]
    for width in 3, 12:
        blotches = random.normal(0, random.uniform(0, 0.15), (len(depths) // width,) * 2)
        tint = 1 + random.normal(0, 0.3, 3)
        colors += blotches.repeat(width, 0).repeat(width, 1)[..., None] * tint
    return np.exp(ndimage.gaussian_filter(colors, random.uniform(0.3, 1.5), axes=(0, 1)))


def _inside(depths: FloatArray, softness: float) -> FloatArray:
    return (1 + np.tanh(depths / softness)) / 2


def _from_lines(points: FloatArray, *lines: FloatArray) -> FloatArray:
    """As seen from the front."""
    dense = [np.linspace(line[:-1, :2], line[1:, :2], 30).reshape(-1, 2) for line in lines]
    return KDTree(np.vstack(dense)).query(points[:, :2])[0]
