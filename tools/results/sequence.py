"""Print the figures for `register --sequence`: python -m tools.results.sequence OPEN OUT

An animal of OPEN/rigged is smoothed and posed by one of its clips. Each of 20 frames is meshed on
its own, so that limbs that touch are fused, and is painted with noise and a light of its own. The
template is one more mesh: painted and in the first pose, or bare and at rest. All are kept in OUT
for the next run. Errors are straight lines, in percent of sqrt(area).
"""

import argparse
import time
import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import trimesh
from numpy.random import Generator
from scipy import sparse
from scipy.spatial.transform import Rotation, Slerp

from shapecorr import ShapecorrWarning, load, register
from shapecorr.arrays import FloatArray
from shapecorr.formats.meshes.writing import write_mesh
from tools.bodies.closest_point import anchor
from tools.bodies.mesh import Mesh, unit
from tools.bodies.remesh import decimated, shrink_wrap, voxel_remesh
from tools.bodies.skeleton import Figure
from tools.families.gltf import Character, Clip

# The character, the file with its skeleton's clips, and the number of the clip there.
TUNING = {
    "horse, rearing": ("horse-animations", "horse-animations", 6),
    "fox, running": ("fox-animations", "fox-animations", 10),
    "bird, flapping": ("bird-animations", "bird-animations", 0),
}
REPORTED = {
    "cat, sneaking": ("fox-cat", "fox-animations", 12),
    "dog, jumping": ("fox-dog", "fox-animations", 8),
    "tyrannosaur, attacking": ("kaiju-t-rex", "kaiju-animations", 0),
    "shark, swimming": ("shark-animations", "shark-animations", 5),
    "dragon, walking": ("dragon-animations", "dragon-animations", 4),
}
COLUMNS = "First frame", "Last frame", "That frame alone", "All frames", "Worst frame", "A frame, s"
FRAMES, FRAME_VERTICES, TEMPLATE_VERTICES = 20, 7000, 5000
# Over sqrt(area).
WRAPPING_CELL, CELL, WAVELENGTHS = 0.011, 0.009, (0.04, 0.3)
WAVES, NOISE = 40, 0.02


def smooth_figure(path: Path, random: Generator) -> Figure:
    figure = Character(path).figure()
    skin = shrink_wrap(figure.skin, WRAPPING_CELL * figure.skin.size, random).smoothed(4)
    weights = anchor(skin, figure.skin)[0].interpolate(figure.weights.toarray())
    return replace(figure, skin=skin, weights=sparse.csr_array(skin.diffuse(weights, (0.7,) * 6)))


def in_between(clip: Clip) -> Clip:
    """A short clip repeats its keys, where a camera would see the poses between them."""
    turns = np.stack([*clip.values()], axis=1)
    keys = turns[np.append(True, np.diff(turns, axis=0).any(axis=(1, 2, 3)))]
    times = np.linspace(0, 1, len(keys)), np.linspace(0, 1, len(turns))
    paths = (Slerp(times[0], Rotation.from_matrix(each)) for each in keys.swapaxes(0, 1))
    return {bone: path(times[1]).as_matrix() for bone, path in zip(clip, paths, strict=True)}


def remeshed(mesh: Mesh, vertex_count: int, random: Generator) -> Mesh:
    return decimated(voxel_remesh(mesh, CELL * mesh.size, random), vertex_count)


def pattern(points: FloatArray) -> FloatArray:
    """(n, 3) colours: a sum of waves through the space of the body at rest."""
    random = np.random.default_rng(0)
    lengths = np.geomspace(*WAVELENGTHS, WAVES)[:, None]
    angles = 2 * np.pi * points @ (unit(random.normal(size=(WAVES, 3))) / lengths).T
    waves = np.sin(angles + random.uniform(0, 2 * np.pi, WAVES))
    return 0.5 + 0.2 * waves @ random.normal(size=(WAVES, 3)) / np.sqrt(WAVES)


def photograph(path: Path, mesh: Mesh, colors: FloatArray, random: Generator) -> None:
    light = random.uniform(0.8, 1.1) * (0.75 + 0.25 * mesh.normals @ unit(random.normal(size=3)))
    seen = colors * light[:, None] + random.normal(0, NOISE, colors.shape)
    seen = (255 * seen.clip(0, 1)).astype(np.uint8)
    trimesh.Trimesh(mesh.vertices, mesh.faces, vertex_colors=seen, process=False).export(path)


def film(rigged: Path, character: str, clips: str, number: int, folder: Path) -> None:
    """Write both templates, frames/, and truth.npy with the template's true vertices in each."""
    random = np.random.default_rng(0)
    figure = smooth_figure(rigged / f"{character}.glb", random)
    clip, rest = in_between(Character(rigged / f"{clips}.glb").clips()[number]), figure.skin
    template = remeshed(rest, TEMPLATE_VERTICES, random)
    anchors, truth = anchor(template, rest)[0], []
    (folder / "frames").mkdir(parents=True, exist_ok=True)
    for frame in range(FRAMES):
        posed = figure.posed(figure.chain({bone: turns[frame] for bone, turns in clip.items()}))
        scan = remeshed(posed, FRAME_VERTICES, random)
        colors = pattern(anchor(scan, posed)[0].positions(rest) / rest.size)
        photograph(folder / "frames" / f"{frame + 1}.ply", scan, colors, random)
        truth.append(anchors.positions(posed))
    colors = pattern(anchors.positions(rest) / rest.size)
    photograph(folder / "painted.ply", template.moved(truth[0]), colors, random)
    write_mesh(folder / "bare.ply", template.vertices, template.faces)
    np.save(folder / "truth.npy", truth)


def figures(folder: Path, template: Path, color: bool) -> list[float]:
    truth = np.load(folder / "truth.npy")
    size = Mesh(truth[0], load(template).faces).size / 100
    with TemporaryDirectory() as output:
        began = time.process_time()
        result = register(template, folder / "frames", sequence=True, output=output, color=color)
        seconds = (time.process_time() - began) / FRAMES
        fitted = [load(frame.output).vertices for frame in result.scans]
    errors = np.linalg.norm(fitted - truth, axis=2).mean(axis=1) / size
    alone = register(template, folder / "frames" / f"{FRAMES}.ply", color=color).positions
    alone = np.linalg.norm(alone - truth[-1], axis=1).mean() / size
    return [errors[0], errors[-1], alone, errors.mean(), errors.max(), seconds]


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.sequence", description=__doc__)
    parser.add_argument("open", type=Path, metavar="OPEN")
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--tuning", action="store_true", help="the clips that chose the settings")
    parser.add_argument("--template", choices=["painted", "bare"], default="painted")
    parser.add_argument("--no-color", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ShapecorrWarning)
    print("| | " + " | ".join(COLUMNS) + " |\n|---" + "|--:" * len(COLUMNS) + "|")
    rows = []
    for name, clip in (TUNING if arguments.tuning else REPORTED).items():
        if not ((folder := arguments.out / name.partition(",")[0]) / "truth.npy").exists():
            film(arguments.open / "rigged", *clip, folder)
        rows.append(figures(folder, folder / f"{arguments.template}.ply", not arguments.no_color))
        print(f"| {name} |", *(f"{value:.2f} |" for value in rows[-1]), flush=True)
    print("| mean |", *(f"{value:.2f} |" for value in np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
