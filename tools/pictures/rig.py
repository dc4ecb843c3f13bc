"""Draw the pictures of docs/rigs.md and the README: python -m tools.pictures.rig OPEN

OPEN/rigged holds Mesh2Motion's creatures (CC0). The teeth are generated.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from PIL import Image

import shapecorr
from shapecorr.visualization.paints import box_around, painted
from shapecorr.visualization.still import render, side_by_side
from shapecorr.visualization.viewpoint import view_from
from tests import shapes
from tests.player import Player

PICTURES = Path(__file__).parents[2] / "assets/pictures"
VIEW, SIZE = view_from((0.9, 0.25, 0.55)), 280
CUSPS = (-0.65, 0.4, 0.6), (-0.6, -0.4, 0.7), (0.2, 0.5, 0.4), (0.3, -0.45, 0.5), (0.85, 0.1, 0.3)
MOMENT = 5, 0.45  # a clip, and a time in it


def posed(path: Path, *moment: float) -> np.ndarray:
    player = Player(path)
    joints = None if moment else np.array([*player.joints().values()][1:])
    faces = shapecorr.load(path).faces
    return render(
        player.vertices(*moment), faces, markers=joints, view=VIEW, size=SIZE, marker_radius=0.01
    )


def matched(source: shapecorr.Shape, target: shapecorr.Shape, view: np.ndarray) -> np.ndarray:
    """The two in the colours of their map."""
    center, pictures = (target.vertices.min(axis=0) + target.vertices.max(axis=0)) / 2, []
    radius = np.abs(target.vertices - center).max()
    box = box_around((target.vertices - center) / radius)
    for shape, places in (
        (source, shapecorr.match(source, target).points),
        (target, target.vertices),
    ):
        colors = painted("colors", (places - center) / radius, np.empty(0), box)
        pictures.append(
            render(shape.vertices, shape.faces, colors=colors, view=view, size=SIZE - 50)
        )
    return side_by_side(pictures)


def crown(seed: int) -> shapecorr.Shape:
    """Of a molar with five cusps, open at the neck."""
    random, (ball, faces) = np.random.default_rng(seed), shapes.icosphere(30)
    points = np.sign(ball) * np.abs(ball) ** 0.7 * random.normal([1.25, 0.5, 0.9], 0.07)
    for x, z, height in random.normal(CUSPS, 0.07):
        nearness = np.exp(-((points[:, 0] - x) ** 2 + (points[:, 2] - z) ** 2) / 0.11)
        points[:, 1] += height * nearness * (ball[:, 1] > 0)
    used, faces = np.unique(faces[ball[faces[:, 0], 1] > -0.6], return_inverse=True)
    return shapecorr.Shape(points[used], faces.reshape(-1, 3))


def main(folder: Path) -> None:
    warnings.simplefilter("ignore", shapecorr.ShapecorrWarning)
    fox, dog, horse = (
        folder / f"rigged/{n}.glb" for n in ("fox-animations", "fox-dog", "horse-animations")
    )
    with tempfile.TemporaryDirectory() as scratch:
        rigged = shapecorr.transfer_rig(fox, dog, output=Path(scratch, "dog.glb")).output
        frames = [posed(path, *moment) for moment in ((), MOMENT) for path in (fox, rigged)]
    captions = "a rigged fox", "a dog with its skeleton", "the fox's animation", "on the dog"
    Image.fromarray(side_by_side(frames, captions)).save(PICTURES / "rig.png", optimize=True)

    whole = shapecorr.load(horse)
    used, faces = np.unique(
        whole.faces[(whole.vertices[whole.faces, 2] > -0.1).all(axis=1)], return_inverse=True
    )
    part = shapecorr.Shape(whole.vertices[used], faces.reshape(-1, 3))
    teeth = [crown(seed) for seed in (1, 2)]
    shown = (
        matched(part, shapecorr.load(fox), VIEW),
        matched(*teeth, view_from((0.3, 0.9, 1))),
        side_by_side(frames[2:]),
    )
    captions = (
        "part of a horse, matched to a fox",
        "two teeth",
        "the fox's rig and animation, on a dog",
    )
    Image.fromarray(side_by_side(shown, captions)).save(PICTURES / "overview.png", optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
