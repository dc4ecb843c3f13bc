"""Each command that writes a GLB, run on a scene with a map that is right by construction."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import shapecorr
from tests import textures

TURN = Rotation.from_rotvec([0, 0, np.pi / 2]).as_matrix()
SCANS = {
    "near": (np.eye(3), [1, 2, 3]),
    "turned": (TURN, [1, 2, 3]),
    "far": (TURN, [5e5, 4e6, 100]),
}


def on_scan(points, place):
    turn, shift = SCANS[place]
    return 1.5 * points @ turn.T + shift


def register(scene, output, place="near", **options):
    shape = shapecorr.load(scene)
    scan = _painted(output, on_scan(shape.vertices, place), shape.faces)
    return shapecorr.register(scene, scan, output=output, map=_identity(shape), **options)


def texture(scene, output, **options):
    shape = shapecorr.load(scene)
    source, options = _painted(output, shape.vertices, shape.faces), options | {"size": 16}
    return shapecorr.transfer_texture(source, scene, output=output, map=_identity(shape), **options)


def own_texture(scene, output, **options):
    same = _identity(shapecorr.load(scene))
    return shapecorr.transfer_texture(scene, scene, output=output, map=same, size=16, **options)


def attributes(scene, output):
    shape = shapecorr.load(scene)
    bare, data = shapecorr.Shape(shape.vertices, shape.faces), {"height": shape.vertices[:, 1]}
    return shapecorr.transfer_attributes(
        bare, scene, output=output, data=data, map=_identity(shape)
    )


def rig(scene, output):
    """The source is the scene itself, which must have a skin."""
    return shapecorr.transfer_rig(scene, scene, output=output, map=_identity(shapecorr.load(scene)))


def _identity(shape):
    return np.arange(len(shape.vertices))


def _painted(beside, vertices, faces):
    flat = (vertices - vertices.min(axis=0))[faces, :2] / np.ptp(vertices, axis=0).max()
    green = np.full((4, 4, 3), [9, 200, 9], np.uint8)
    return textures.write_obj(Path(beside).with_name("scan.obj"), vertices, faces, flat, [green])
