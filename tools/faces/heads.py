"""ICT-FaceKit in the mean face's frame, with random identities, expressions and caricatures."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from shapecorr import load
from shapecorr.arrays import FloatArray, IntArray
from shapecorr.models.face import LANDMARKS
from tools.bodies.mesh import Mesh
from tools.bodies.remesh import decimated

MM_IN_A_UNIT = 10
# Where these end among the vertices: the face, the skin, its sockets, teeth, and eyeballs.
FACE, SKIN, SOCKETS, TEETH, EYEBALLS = 6_706, 11_248, 14_062, 21_451, 24_591
# The commonest in a scanning session, each with the chance that it is made.
COMMON = {"jawOpen": 0.3, "mouthSmile": 0.25, "eyeBlink": 0.25}


class Heads(NamedTuple):
    neutral: FloatArray
    faces: IntArray
    identities: FloatArray
    expressions: dict[str, FloatArray]
    landmarks: IntArray  # all 68 of iBUG

    @classmethod
    def read(cls, folder: Path) -> "Heads":
        base, file = load(folder / "ict_neutral.obj"), np.load(folder / "ict_modes.npz")
        landmarks = file["landmarks"]
        neutral = MM_IN_A_UNIT * (base.vertices - base.vertices[landmarks[LANDMARKS]].mean(axis=0))
        identities, expressions = (
            MM_IN_A_UNIT * file[key].astype(np.float32) for key in ("identities", "expressions")
        )
        named = dict(zip(map(str, file["expression_names"]), expressions, strict=True))
        return cls(neutral.astype(np.float32), base.faces, identities, named, landmarks)

    def person(self, random: Generator, spread: float = 1.0) -> FloatArray:
        weights = random.normal(0, spread, len(self.identities)).astype(np.float32)
        return self.neutral + np.tensordot(weights, self.identities, 1)

    def expression(self, random: Generator) -> FloatArray:
        weights = {name: random.random() for name in self.expressions if random.random() < 0.05}
        for start, chance in COMMON.items():
            if random.random() < chance:
                both_sides = (name for name in self.expressions if name.startswith(start))
                weights |= dict.fromkeys(both_sides, min(1, random.uniform(0.2, 1.3)))
        offsets = (weight * self.expressions[name] for name, weight in weights.items())
        return sum(offsets, 0 * self.neutral)

    def low_poly(self, count: int) -> IntArray:
        """Triangles of the skin and its sockets, on about this many of their vertices."""
        apart = (self.neutral + 0.3 * self.expressions["jawOpen"])[:SOCKETS].astype(float)
        mesh = decimated(Mesh(apart, self.faces[self.faces[:, 0] < SOCKETS]), count)
        return KDTree(apart).query(mesh.vertices)[1][mesh.faces]


def caricature(points: FloatArray, random: Generator, strength: float) -> FloatArray:
    """A warp of space, towards the big eyes, small nose and narrow chin of a cartoon."""

    def drawn(*ranges: tuple[float, float]) -> FloatArray:
        return np.array([strength * random.uniform(*each) for each in ranges], np.float32)

    def bump(center: tuple, radii: tuple, growth: FloatArray, shift: FloatArray) -> FloatArray:
        offsets = half - np.float32(center)
        near = np.exp(-(offsets**2 @ np.float32(radii) ** -2))[:, None]
        return near * (offsets * growth + shift)

    half, still = np.column_stack([np.abs(points[:, 0]), points[:, 1:]]), (0, 0)
    wide, tall = drawn((0, 0.8), (0, 1.1))
    eyes = bump(
        (32, 40, -14),
        (27, 25, 40),
        np.float32([wide, wide + tall, 0]),
        drawn((0, 9), (-10, 3), (-3, 8)),
    )
    size = drawn((-0.6, 0.3))
    nose = bump(
        (0, 4, 0), (24, 24, 60), size + drawn(still, still, (-0.25, 0.1)), drawn(*[still] * 3)
    )
    mouth = bump(
        (0, -29, 2),
        (42, 22, 50),
        drawn((-0.4, 0.35), (-0.55, 0.45), (-0.5, 0.3)),
        drawn(still, (-6, 8), (-6, 4)),
    )
    chin = bump(
        (0, -70, -15),
        (90, 45, 90),
        drawn((-0.35, 0.3), still, still),
        drawn(still, (-10, 18), (-10, 6)),
    )
    moves = eyes + nose + mouth + chin
    moves[:, 0] *= np.tanh(points[:, 0] / 5)
    return points + moves
