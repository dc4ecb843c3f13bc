"""Draw the picture of docs/landmarks.md: python -m tools.pictures.landmarks"""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

import shapecorr
from shapecorr.formats.meshes.writing import write_mesh
from shapecorr.visualization.landmark_picture import COLORS
from shapecorr.visualization.still import render, side_by_side
from shapecorr.visualization.viewpoint import view_from
from tests import shapes

PICTURE = Path(__file__).parents[2] / "assets/pictures/landmarks.png"
VIEW = view_from((0.45, -1, 0.3), up=(0, 0, 1))
ON_THE_BODY = [(0.6, -0.7, 0.5), (0.5, -0.7, -0.5), (-0.2, -0.7, 0.7)]
SPECIMENS = {"left": (1.1, 0.95, 0.95), "right": (-0.92, 1.05, 1.08)}  # each one's stretch


def main() -> None:
    template = shapes.creature(0, 24)
    tips = [(template.vertices @ direction).argmax() for direction, _ in shapes.LIMBS]
    others = [np.linalg.norm(template.vertices - each, axis=1).argmin() for each in ON_THE_BODY]
    landmarks = template.vertices[tips + others]

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_mesh(folder / "template.ply", *template)
        np.savetxt(folder / "template.csv", landmarks, delimiter=",")
        for seed, (name, stretch) in enumerate(SPECIMENS.items()):
            write_mesh(folder / f"{name}.ply", *_specimen(stretch, seed))
        result = shapecorr.transfer_landmarks(
            folder / "template.ply", folder / "template.csv", folder,
            output=folder / "out", dense=True, workers=2,
        )  # fmt: skip
        shown = {"template": (shapecorr.load(folder / "template.ply"), landmarks)}
        for row in sorted(result["specimens"], key=lambda row: row["mirrored"]):
            name = "a mirrored specimen" if row["mirrored"] else "a specimen"
            shown[name] = shapecorr.load(row["target"]), row["points"]
        shown["their mean shape"] = shapecorr.load(folder / "out/aligned/mean.ply"), landmarks[:0]

    pictures = [
        render(
            shape.vertices, shape.faces, view=VIEW, size=300,
            markers=points, marker_colors=COLORS[: len(points)], marker_radius=0.022,
        )
        for shape, points in shown.values()
    ]  # fmt: skip
    Image.fromarray(side_by_side(pictures, list(shown))).save(PICTURE, optimize=True)


def _specimen(stretch: tuple[float, ...], seed: int) -> shapes.Mesh:
    vertices, faces = shapes.creature(0, 21 + seed)
    random = np.random.default_rng(seed)
    vertices = vertices + 0.08 * np.sin(vertices @ random.normal(size=(3, 3)))
    turn = Rotation.from_rotvec([0, 0.35 - 0.8 * seed, 0])
    return shapes.Mesh(turn.apply(vertices * stretch), faces[:, :: int(np.sign(stretch[0]))])


if __name__ == "__main__":
    main()
