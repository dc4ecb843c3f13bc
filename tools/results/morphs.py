"""Print how well expressions are carried: python -m tools.results.morphs HEADS

HEADS holds ICT-FaceKit. The expressions of its base head go to heads of random identities, which
are meshed anew, turned, and in other units. Settings were chosen on seed 0.
"""

import argparse
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from shapecorr import Shape, ShapecorrWarning, load, transfer_morphs
from shapecorr.arrays import FloatArray, IntArray
from shapecorr.formats.scenes.gltf_morphs import add_animations
from shapecorr.formats.scenes.gltf_rig import read_morphs
from shapecorr.formats.scenes.rig import Clip, Morph
from shapecorr.formats.scenes.scene import Scene
from shapecorr.formats.scenes.tracks import Track
from shapecorr.geometry.closest_points import AABBTree
from shapecorr.geometry.raster import draw_triangles
from shapecorr.geometry.triangles import corner_matrix, edge_lengths, norms, vertex_areas
from shapecorr.workflows.scenes import smooth_normals
from tools.bodies.mesh import Mesh
from tools.bodies.remesh import decimated, shrink_wrap
from tools.faces.heads import EYEBALLS, SKIN, SOCKETS, TEETH, Heads, caricature
from tools.results.specimens import capped

CELL, SCAN_VERTICES = 1.4, 20_000  # in millimetres
WEBBED = 10.0  # an edge of the lips that grows by this much spans the open mouth
BLINKS = {"eyeBlink_R": slice(36, 42), "eyeBlink_L": slice(42, 48)}


class Target(NamedTuple):
    """In the frame of the heads."""

    true: FloatArray  # the person, with the base head's vertices
    faces: IntArray
    blend: sparse.csr_array  # (n, vertices of the base head), where each vertex lies on that
    vertices: FloatArray


def modelled(heads: Heads, person: FloatArray, count: int) -> Target:
    """A new skin with a mouth and sockets, round the eyeballs, teeth and lashes that it had."""
    apart, skin = person + 0.3 * heads.expressions["jawOpen"], heads.faces[:, 0] < SOCKETS
    mesh = decimated(Mesh(apart[:SOCKETS].astype(float), heads.faces[skin]), count)
    rest = sparse.eye_array(len(person), format="csr")[SOCKETS:]
    blend = sparse.vstack([_closest(apart, heads.faces[skin], mesh.vertices), rest], format="csr")
    faces = np.vstack([mesh.faces, heads.faces[~skin] - SOCKETS + len(mesh.vertices)])
    return Target(person, faces, blend, blend @ person)


def scanned(heads: Heads, person: FloatArray, random: Generator) -> Target:
    """One closed skin over the eyeballs and the shut lips."""
    faces = heads.faces[heads.faces.max(axis=1) < EYEBALLS]
    solid = Mesh(*capped(person.astype(float), faces))
    scan = decimated(shrink_wrap(solid, CELL, random), SCAN_VERTICES)
    return Target(person, scan.faces, _closest(person, faces, scan.vertices), scan.vertices)


def _closest(vertices: FloatArray, faces: IntArray, points: FloatArray) -> sparse.csr_array:
    found = AABBTree(vertices.astype(float), faces)(points)
    return corner_matrix(faces[found.faces], found.weights, len(vertices))


KINDS: dict[str, Callable[[Heads, Generator], Target]] = {
    "modelled": lambda heads, random: modelled(heads, heads.person(random), 6_000),
    "low-polygon": lambda heads, random: modelled(heads, heads.person(random), 1_500),
    "scanned": lambda heads, random: scanned(heads, heads.person(random), random),
    "caricature": lambda heads, random: modelled(
        heads, caricature(heads.person(random), random, 0.9), 3_000
    ),
}


def write_source(heads: Heads, path: Path) -> None:
    """In metres, with a clip that plays each expression in turn."""
    shape = Shape(heads.neutral / 1000, heads.faces)
    scene, morphs = Scene.of(shape, smooth_normals(shape)), []
    for second, (name, offsets) in enumerate(heads.expressions.items()):
        track = Track(second + np.array([0, 0.5, 1]), np.array([[0.0], [1], [0]]))
        morphs.append(Morph(name, sparse.csr_array(offsets / 1000), {0: track}))
    add_animations(scene, morphs, [Clip("all", {})], [])
    scene.write(path)


def carried(source: Path, target: Target, random: Generator) -> tuple[Shape, dict[str, FloatArray]]:
    """The output and its morph targets, back in the frame of the heads."""
    turn, unit = Rotation.random(rng=random), 10 ** random.uniform(-2, 0)
    with warnings.catch_warnings(action="ignore", category=ShapecorrWarning):
        given = Shape(unit * turn.apply(target.vertices), target.faces)
        output = transfer_morphs(source, given, output=source.with_name("carried.glb")).output
    mesh, back = load(output), turn.as_matrix() / unit
    morphs = read_morphs(Scene.read(output), len(mesh.vertices))
    return Shape(mesh.vertices @ back, mesh.faces), {m.name: m.offsets @ back for m in morphs}


def errors(heads: Heads, target: Target, morphs: dict[str, FloatArray]) -> dict[str, float]:
    """Over the outer skin by area, as a share of the true motion. A gaze counts the eyes too."""
    areas, shares = vertex_areas(target.vertices, target.faces), {}
    number = np.arange(len(target.true))
    is_skin = target.blend @ (number < SKIN) > 0.5
    is_eye = target.blend @ ((number >= TEETH) & (number < EYEBALLS)) > 0.5
    for name, offsets in heads.expressions.items():
        true, weights = target.blend @ offsets, areas * (is_skin | is_eye & ("eyeLook" in name))
        found = morphs.get(name, 0 * true)[: len(true)]
        shares[name] = weights @ norms(found - true) / (weights @ norms(true))
    return shares


def opening(heads: Heads, target: Target, mesh: Shape, offsets: FloatArray, lids: slice) -> float:
    """From the front, the share of the eyeball that showed and still does."""
    rim = target.true[heads.landmarks[lids]]
    is_ball = target.blend @ np.isin(np.arange(len(target.true)), range(TEETH, EYEBALLS)) > 0.5
    is_trim = target.blend @ (np.arange(len(target.true)) >= EYEBALLS) > 0.5
    is_ball, is_trim = (np.pad(x, (0, len(offsets) - len(x))) for x in (is_ball, is_trim))
    faces, areas = mesh.faces[~is_trim[mesh.faces[:, 0]]], []
    for points in mesh.vertices, mesh.vertices + offsets:
        shown, _, weights = draw_triangles(5 * (points - rim.mean(axis=0)) + 125, faces, 250, 250)
        areas.append(np.sum(np.vecdot(weights, is_ball[faces[shown]]) > 0.5))
    return areas[1] / areas[0]


def webbed(heads: Heads, target: Target, mesh: Shape, offsets: FloatArray) -> int:
    near = KDTree(target.true[heads.landmarks[48:68]]).query(mesh.vertices)[0] < 10
    on_skin = target.blend @ (np.arange(len(target.true)) < SOCKETS) > 0.5
    near[: len(on_skin)] &= on_skin
    lips = mesh.faces[near[mesh.faces].all(axis=1)]
    growth = edge_lengths(mesh.vertices + offsets, lips) - edge_lengths(mesh.vertices, lips)
    return int((growth > WEBBED).any(axis=1).sum())


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.morphs", description=__doc__)
    parser.add_argument("heads", type=Path, metavar="HEADS")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    arguments = parser.parse_args()
    heads = Heads.read(arguments.heads)
    print("| Target | Error, % | Worst head | Eye left open, % | Webbed |\n|---" + "|--:" * 4 + "|")
    with tempfile.TemporaryDirectory() as folder:
        write_source(heads, source := Path(folder, "source.glb"))
        for kind, make in KINDS.items():
            means, eyes, webs = [], [], []
            for random in map(np.random.default_rng, arguments.seeds):
                mesh, morphs = carried(source, target := make(heads, random), random)
                means.append(np.mean([*errors(heads, target, morphs).values()]))
                eyes += [opening(heads, target, mesh, morphs[k], BLINKS[k]) for k in BLINKS]
                webs.append(webbed(heads, target, mesh, morphs["jawOpen"]))
            shares = [f"{100 * each:.0f}" for each in (np.mean(means), max(means), max(eyes))]
            shares[:2] = ["", ""] if kind == "caricature" else shares[:2]  # it has no true motion
            print("|", " | ".join([kind, *shares, str(max(webs))]), "|", flush=True)


if __name__ == "__main__":
    main()
