"""Train the shipped model of lips and lids: python -m tools.train_face HEADS MODEL

HEADS holds ICT-FaceKit. Its heads get random identities and expressions, are warped out of the
model's own span, and are seen roughly from the front, as a scanner or a modeller would leave them.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import linalg, ndimage
from scipy.spatial.transform import Rotation

from shapecorr import load
from shapecorr.arrays import FloatArray, IntArray
from shapecorr.formats.tensors import write_tensors
from shapecorr.models import face
from tools.bodies.mesh import Mesh
from tools.bodies.remesh import decimated
from tools.bodies.warp import waves

MM_IN_A_UNIT = 10
# Where these end among the vertices: the face, the skin, its sockets, and teeth and eyeballs.
FACE, SKIN, SOCKETS, EYEBALLS = 6_706, 11_248, 14_062, 24_591
MASK_VERTICES, STARTS, HELD_OUT = 1_500, 4, 200
RIDGE = 1e-3  # for each example
# The commonest in a scanning session, each with the chance that it is made.
COMMON = {"jawOpen": 0.35, "mouthSmile": 0.3, "eyeBlink": 0.35}


class Heads(NamedTuple):
    neutral: FloatArray
    faces: IntArray
    modes: FloatArray  # the identities, and then the expressions
    expressions: list[str]
    landmarks: IntArray

    @classmethod
    def read(cls, folder: Path) -> "Heads":
        base, file = load(folder / "ict_neutral.obj"), np.load(folder / "ict_modes.npz")
        landmarks = file["landmarks"][face.LANDMARKS]
        neutral = MM_IN_A_UNIT * (base.vertices - base.vertices[landmarks].mean(axis=0))
        modes = np.concatenate([file["identities"], file["expressions"]], dtype=np.float32)
        names = [str(name) for name in file["expression_names"]]
        return cls(neutral, base.faces, MM_IN_A_UNIT * modes, names, landmarks)

    def posed(self, random: Generator) -> FloatArray:
        identity = random.normal(0, random.uniform(0, 1.5), len(self.modes) - len(self.expressions))
        weights = random.random(len(self.expressions)) * (
            random.random(len(self.expressions)) < 0.05
        )
        for start, chance in COMMON.items():
            if random.random() < chance:
                both_sides = np.char.startswith(self.expressions, start)
                weights[both_sides] = min(1, random.uniform(0.2, 1.3))
        weights *= random.random() < 0.85
        return self.neutral + np.tensordot(np.float32([*identity, *weights]), self.modes, 1)

    def example(self, random: Generator) -> tuple[FloatArray, FloatArray]:
        """A depth image, and the landmarks in it."""
        points = self.posed(random).astype(np.float32)
        for wavelength, amplitude in (200, 3.5), (70, 1.2):
            points += random.uniform(0, amplitude) * waves(points, wavelength, random)
        points -= points[self.landmarks].mean(axis=0)
        roughness = random.uniform(0.3, 1.3)
        points = Rotation.from_rotvec(random.normal(0, 0.07 * roughness, 3)).apply(points)
        points *= np.exp(random.normal(0, 0.06 * roughness) + random.normal(0, 0.03, 3))
        points += random.normal(0, 3 * roughness, 3)

        last = random.choice([SKIN, SOCKETS, EYEBALLS, len(points)], p=[0.12, 0.08, 0.7, 0.1])
        depths = face.depth_image(points, self.faces[self.faces[:, 0] < last])
        if random.random() < 0.6:  # a scanner bridges narrow gaps
            depths = ndimage.grey_closing(depths, int(random.integers(2, 5)))
        depths += random.normal(0, random.uniform(0, 0.25), depths.shape)
        return ndimage.gaussian_filter(depths, random.uniform(0, 1.4)), points[self.landmarks]


def trained(images: list[FloatArray], true: FloatArray, current: FloatArray) -> FloatArray:
    """From (n, l, 3) true landmarks and (n, s, l, 3) starts. The first images only measure."""
    stages = []
    for spacing in face.SPACINGS:
        x = np.stack([face.features(*each, spacing) for each in zip(images, current, strict=True)])
        steps = (true[:, None] - current).reshape(*x.shape[:2], -1)
        rows, goals = (np.vstack(each[HELD_OUT:], dtype=float) for each in (x, steps))
        gram = rows.T @ rows + RIDGE * len(rows) * np.eye(rows.shape[1])
        stages.append(linalg.solve(gram, rows.T @ goals, assume_a="pos").astype(np.float16))
        current = current + (x @ stages[-1].astype(np.float32)).reshape(current.shape)
        misses = np.linalg.norm(current - true[:, None], axis=3)[..., face.LIDS_AND_LIPS]
        print(f"mean mm: {misses[HELD_OUT:].mean():.2f}, held out {misses[:HELD_OUT].mean():.2f}")
    return np.stack(stages)


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.train_face", description=__doc__)
    parser.add_argument("heads", type=Path, metavar="HEADS")
    parser.add_argument("output", type=Path, metavar="MODEL")
    parser.add_argument("--count", type=int, default=4_000)
    arguments = parser.parse_args()
    heads, random = Heads.read(arguments.heads), np.random.default_rng([0, arguments.count])
    images, true = zip(*(heads.example(random) for _ in range(arguments.count)), strict=True)
    mean = heads.neutral[heads.landmarks]
    starts = mean + random.normal(0, face.START_SPREAD, (len(images), STARTS, 1, 3))
    mask = Mesh(heads.neutral[:FACE], heads.faces[heads.faces.max(axis=1) < FACE])
    mask = decimated(mask, MASK_VERTICES)
    arrays = {
        "vertices": mask.vertices.astype(np.float32),
        "faces": mask.faces.astype(np.int32),
        "landmarks": mean,
        "stages": trained([*images], np.stack(true), starts),
    }
    description = {"heads": arguments.count - HELD_OUT}
    write_tensors(arguments.output, face.KIND, face.FORMAT_VERSION, description, arrays)


if __name__ == "__main__":
    main()
