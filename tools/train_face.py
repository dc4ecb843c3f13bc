"""Train the shipped model of faces: python -m tools.train_face OPEN MODEL

OPEN holds ICT-FaceKit in heads/, and shapes without a face in rigged/. The heads get random
identities and expressions, are warped out of the model's own span or into caricatures, and are seen
roughly from the front, as a scanner or a modeller would leave them.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import linalg, ndimage
from scipy.spatial.transform import Rotation

from shapecorr import Shape
from shapecorr.arrays import FloatArray
from shapecorr.formats.tensors import write_tensors
from shapecorr.geometry.procrustes import best_similarity
from shapecorr.models import face
from tools.bodies.mesh import Mesh
from tools.bodies.remesh import decimated
from tools.bodies.warp import waves
from tools.faces import detector
from tools.faces.heads import EYEBALLS, FACE, SKIN, SOCKETS, Heads, caricature
from tools.faces.painting import Painter, photographed

MASK_VERTICES, STARTS, HELD_OUT = 1_500, 4, 200
RIDGE = 1.5e-3  # for each example
STYLISED, LOW_POLY, COLOURED, HAIRY = 0.5, 0.3, 0.45, 0.3  # shares of the examples
POLYGON_COUNTS = 700, 1_000, 1_500, 2_200, 3_500  # vertices of a head's skin


class Examples:
    def __init__(self, heads: Heads) -> None:
        self.heads, self.painter = heads, Painter(heads)
        self.marks = heads.landmarks[face.LANDMARKS]
        self.mean = heads.neutral[self.marks].astype(float)
        self.faces = heads.faces[heads.neutral[heads.faces[:, 0], 2] > 1.5 * face.BACKGROUND]
        self.coarse = [heads.low_poly(count) for count in POLYGON_COUNTS]

    def __call__(self, random: Generator) -> tuple[FloatArray, FloatArray]:
        """A frontal view, and the landmarks in it."""
        points = self.heads.person(random, random.uniform(0, 1.5))
        if random.random() < 0.75:
            points += self.heads.expression(random)
        if random.random() < STYLISED:
            points = caricature(points, random, random.uniform(0.3, 1))
        for wavelength, amplitude in (200, 3.5), (70, 1.2):
            points += random.uniform(0, amplitude) * waves(points, wavelength, random)
        points = best_similarity(points[self.marks], self.mean)(points)
        roughness = random.uniform(0.2, 1.4)
        points = Rotation.from_rotvec(random.normal(0, 0.07 * roughness, 3)).apply(points)
        points *= np.exp(random.normal(0, 0.06 * roughness) + random.normal(0, 0.03, 3))
        points += random.normal(0, 3 * roughness, 3)

        last = random.choice([SKIN, SOCKETS, EYEBALLS, len(points)], p=[0.1, 0.05, 0.75, 0.1])
        faces = self.faces[self.faces[:, 0] < last]
        if is_coarse := random.random() < LOW_POLY:
            skin = self.coarse[random.integers(len(self.coarse))]
            faces = np.vstack([skin, faces[faces[:, 0] >= SOCKETS]])
        shown, depths, weights = face.drawn(points, faces)
        depths, colors = depths.clip(face.BACKGROUND), None
        if random.random() < COLOURED:
            colors = np.einsum("yxc,yxci->yxi", weights, self.painter(random)[faces[shown]])
            colors = photographed(colors, depths, random)
        if not is_coarse and random.random() < 0.5:  # a scanner bridges narrow gaps
            depths = ndimage.grey_closing(depths, int(random.integers(2, 5)))
            depths += (shown >= 0) * random.normal(0, random.uniform(0, 0.25), depths.shape)
        depths = ndimage.gaussian_filter(depths, random.uniform(0, 1.4))
        if random.random() < HAIRY:
            depths = _with_hair(depths, random)
        return face.frontal_view(depths, colors).astype(np.float16), points[self.marks]


def _with_hair(depths: FloatArray, random: Generator) -> FloatArray:
    """Locks, a hood or a beard, that stand out round the face."""
    y, x = (np.indices(depths.shape) - face.PIXELS / 2) * face.PIXEL
    bumps = ndimage.zoom(random.normal(size=(2, 9, 9)), (1, 16, 16), order=1)
    width, top, bottom = random.uniform([50, 55, 45], [85, 95, 120])
    beyond = np.hypot(x / width, np.where(y > 0, y / top, y / bottom)) + 0.08 * bumps[0] - 1.15
    level = np.maximum(depths, random.uniform(-60, -25)) + random.uniform(3, 18) + 3 * bumps[1]
    return depths + (level - depths) * (beyond * random.uniform(5, 30)).clip(0, 1)


def cascade(views: list[FloatArray], true: FloatArray, current: FloatArray) -> FloatArray:
    """From (n, l, 3) true landmarks and (n, s, l, 3) starts. The first views only measure."""
    stages = []
    for spacing in face.SPACINGS:
        seen = (face.channels(view.astype(np.float32)) for view in views)
        x = np.stack([face.features(*each, spacing) for each in zip(seen, current, strict=True)])
        steps = (true[:, None] - current).reshape(*x.shape[:2], -1).astype(np.float32)
        rows, goals = (each[HELD_OUT:].reshape(-1, each.shape[2]) for each in (x, steps))
        gram = rows.T @ rows + RIDGE * len(rows) * np.eye(rows.shape[1])
        stages.append(linalg.solve(gram, rows.T @ goals, assume_a="pos").astype(np.float16))
        current = current + (x @ stages[-1].astype(np.float32)).reshape(current.shape)
        misses = np.linalg.norm(current - true[:, None], axis=3)[..., face.LIDS_AND_LIPS]
        coloured = np.array([view[1:].any() for view in views[:HELD_OUT]])
        plain, painted = (misses[:HELD_OUT][each].mean() for each in (~coloured, coloured))
        print(
            f"mm: {misses[HELD_OUT:].mean():.2f}; held out {plain:.2f}, coloured {painted:.2f}",
            flush=True,
        )
    return np.stack(stages)


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.train_face", description=__doc__)
    parser.add_argument("open", type=Path, metavar="OPEN")
    parser.add_argument("output", type=Path, metavar="MODEL")
    parser.add_argument("--count", type=int, default=4_000)
    arguments = parser.parse_args()
    heads, random = Heads.read(arguments.open / "heads"), np.random.default_rng(0)
    examples = Examples(heads)
    views, true = zip(*(examples(random) for _ in range(arguments.count)), strict=True)

    pairs = zip(views, true, strict=True)
    looks = (detector.noses(view[0], marks, examples.mean, random) for view, marks in pairs)
    reliefs, poses = map(np.array, zip(*(each for some in looks for each in some), strict=True))
    others = [Shape(heads.person(random), heads.faces) for _ in range(4)]
    layers = detector.trained(
        reliefs, poses, detector.other_tips(arguments.open / "rigged", others)
    )

    starts = examples.mean + random.normal(0, face.START_SPREAD, (len(views), STARTS, 1, 3))
    mask = Mesh(heads.neutral[:FACE].astype(float), heads.faces[heads.faces.max(axis=1) < FACE])
    mask = decimated(mask, MASK_VERTICES)
    arrays = {
        "vertices": mask.vertices.astype(np.float32),
        "faces": mask.faces.astype(np.int32),
        "landmarks": examples.mean,
        "stages": cascade([*views], np.stack(true), starts),
    } | {f"layer{k}": layer for k, layer in enumerate(layers)}
    description = {"heads": arguments.count - HELD_OUT, "layers": len(layers)}
    write_tensors(arguments.output, face.KIND, face.FORMAT_VERSION, description, arrays)


if __name__ == "__main__":
    main()
