"""Each command that writes a GLB, run on a scene with a map that is right by construction."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import shapecorr
from shapecorr import Shape, load
from shapecorr.correspondence import of_vertex_map, placed
from shapecorr.formats.scenes.gltf_rig import morph_names
from shapecorr.formats.scenes.scene import Scene
from shapecorr.workflows.fitted_mesh import write_animation
from tests import textures

TURN = Rotation.from_rotvec([0, 0, np.pi / 2]).as_matrix()
SCANS = {
    "near": (np.eye(3), [1, 2, 3]),
    "turned": (TURN, [1, 2, 3]),
    "far": (TURN, [5e5, 4e6, 100]),
}
PATH = "turned", "near", "turned"


def on_scan(points, place):
    turn, shift = SCANS[place]
    return 1.5 * points @ turn.T + shift


def same_vertices(start, end):
    """The map between two shapes or files with one vertex order. No time goes on judging it."""
    start, end = (each if isinstance(each, Shape) else load(each) for each in (start, end))
    found = placed(of_vertex_map(np.arange(len(start.vertices))), start, end, "")
    return replace(found, method="given", reliable=True)


def register(scene, output, place="near"):
    shape = load(scene)
    scan = Shape(on_scan(shape.vertices, place), shape.faces)
    return shapecorr.register(scene, scan, output=output, map=same_vertices(shape, scan))


def sequence(scene, output):
    """The animation alone, whose frames, a second apart, are the scene at each place of `PATH`."""
    shape = load(scene)
    poses = (Shape(on_scan(shape.vertices, place), shape.faces, name=place) for place in PATH)
    write_animation(Path(output), scene, shape, ((k, pose, False) for k, pose in enumerate(poses)))


def texture(scene, output, **options):
    shape = load(scene)
    return _textured(_painted(output, shape.vertices, shape.faces), scene, output, **options)


def own_texture(scene, output, **options):
    return _textured(scene, scene, output, **options)


def attributes(scene, output):
    shape = load(scene)
    bare, data = Shape(shape.vertices, shape.faces), {"height": shape.vertices[:, 1]}
    same = same_vertices(shape, bare)
    return shapecorr.transfer_attributes(bare, scene, output=output, data=data, map=same)


def rig(scene, output):
    """The source is the scene itself, which must have a skin."""
    return shapecorr.transfer_rig(scene, scene, output=output, map=same_vertices(scene, scene))


def morphs(scene, output):
    """Its own morph targets, under other names."""
    renamed = Scene.read(Path(scene))
    for mesh in renamed.document.json["meshes"]:
        mesh["extras"] = {"targetNames": [f"new {name}" for name in morph_names(mesh)]}
    renamed.write(source := Path(output).with_name("renamed.glb"))
    return shapecorr.transfer_morphs(source, scene, output=output, map=same_vertices(scene, source))


def _textured(source, scene, output, **options):
    same = same_vertices(scene, source)
    return shapecorr.transfer_texture(source, scene, output=output, map=same, size=16, **options)


def _painted(beside, vertices, faces):
    flat = (vertices - vertices.min(axis=0))[faces, :2] / np.ptp(vertices, axis=0).max()
    green = np.full((4, 4, 3), [9, 200, 9], np.uint8)
    return textures.write_obj(Path(beside).with_name("painted.obj"), vertices, faces, flat, [green])
