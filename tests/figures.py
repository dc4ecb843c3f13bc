"""A doll of overlapping ellipsoids, one for each bone, with three fingers on each hand."""

import numpy as np
from scipy.spatial.transform import Rotation

from tests import shapes
from tests.characters import write_glb

LEFT = {  # the parent, the joint, the bone's far end, and its radius
    "arm": ("trunk", (1.2, 14, 0), (5, 14, 0), 0.6),
    "forearm": ("arm", (5, 14, 0), (8, 14, 0), 0.5),
    "hand": ("forearm", (8, 14, 0), (9.2, 14, 0), 0.7),
    **{
        f"base{k}": ("hand", (9, 14, z), (9.9, 14, 1.4 * z), 0.17)
        for k, z in enumerate((-0.4, 0, 0.4))
    },
    **{
        f"tip{k}": (f"base{k}", (9.9, 14, z), (10.7, 14, 1.3 * z), 0.15)
        for k, z in enumerate((-0.56, 0, 0.56))
    },
    "thigh": ("trunk", (1, 9, 0), (1.2, 5, 0), 0.8),
    "shin": ("thigh", (1.2, 5, 0), (1.2, 1, 0), 0.6),
    "foot": ("shin", (1.2, 1, 0), (1.2, 0.5, 2), 0.5),
}
BONES = {"trunk": (None, (0, 9, 0), (0, 15, 0), 2)} | {
    f"{name}.{side}": (
        parent if parent == "trunk" else f"{parent}.{side}",
        *np.multiply([joint, end], [sign, 1, 1]),
        radius,
    )
    for side, sign in (("L", 1), ("R", -1))
    for name, (parent, joint, end, radius) in LEFT.items()
}
NAMES, BALL = list(BONES), shapes.icosphere(3)
JOINTS = np.array([joint for _, joint, _, _ in BONES.values()], float)
BONE = np.arange(len(NAMES)).repeat(len(BALL.vertices))  # of each vertex


def _ellipsoid(_, joint, end, radius):
    along = np.subtract(end, joint)
    turn = Rotation.align_vectors(along, [0, 0, 1])[0]
    axes = [radius, radius, np.linalg.norm(along) / 2 + radius]
    return shapes.Mesh(turn.apply(BALL.vertices * axes) + joint + along / 2, BALL.faces)


DOLL = shapes.Mesh(*shapes.joined(*(_ellipsoid(*each) for each in BONES.values())))


def on(*prefixes, side=""):
    """(n,), the vertices of the bones whose names start and end so."""
    return np.array([name.startswith(prefixes) and name.endswith(side) for name in NAMES])[BONE]


def write_doll(path, growth=(1, 1, 1), bones=BONE, names=NAMES, bound=True):
    """Its clip raises the left arm."""
    joints, parents = JOINTS * growth, [NAMES.index(p) if p else -1 for p, *_ in BONES.values()]
    bind = np.tile(np.eye(4, dtype="<f4"), (len(names), 1, 1))
    bind[:, 3, :3] = -joints
    arrays = [
        (DOLL.vertices * growth).astype("<f4"),
        np.outer(bones, [1, 0, 0, 0]).astype("<u2"),
        np.tile(np.array([1, 0, 0, 0], "<f4"), (len(bones), 1)),
        DOLL.faces.reshape(-1, 1).astype("<u4"),
        bind.reshape(-1, 16),
        np.array([[0], [1]], "<f4"),
        Rotation.from_rotvec([[0, 0, 0], [0, 0, 1]]).as_quat().astype("<f4"),
    ]
    nodes = [
        {"name": name, "translation": (joints[k] - (joints[parent] if k else 0)).tolist()}
        for k, (name, parent) in enumerate(zip(names, parents, strict=True))
    ]
    for child, parent in enumerate(parents[1:], 1):
        nodes[parent].setdefault("children", []).append(child)
    attributes = {"POSITION": 0} | ({"JOINTS_0": 1, "WEIGHTS_0": 2} if bound else {})
    channel = {"sampler": 0, "target": {"node": 1, "path": "rotation"}}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, len(nodes)]}],
        "nodes": [*nodes, {"mesh": 0} | ({"skin": 0} if bound else {})],
        "meshes": [{"primitives": [{"attributes": attributes, "indices": 3}]}],
        "skins": [{"joints": list(range(len(nodes))), "inverseBindMatrices": 4}],
        "animations": [
            {"name": path.stem, "channels": [channel], "samplers": [{"input": 5, "output": 6}]}
        ],
    }
    return write_glb(path, document, arrays)
