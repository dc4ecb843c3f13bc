"""Give a scene another rig, in place of any that it has."""

from copy import deepcopy

import numpy as np
from scipy import sparse

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.formats.meshes.gltf_document import Json
from shapecorr.formats.meshes.gltf_scene import world_transforms
from shapecorr.formats.scenes.gltf_animation import channel_target
from shapecorr.formats.scenes.gltf_editor import Editor, remove_extensions
from shapecorr.formats.scenes.gltf_morphs import add_animations
from shapecorr.formats.scenes.gltf_moving import inverse_binds, move_block
from shapecorr.formats.scenes.gltf_rig import LIGHTS, PATHS, skeleton_nodes
from shapecorr.formats.scenes.rig import Rig, Skeleton
from shapecorr.formats.scenes.scene import Scene, local_origin, translation

INFLUENCES = 4  # on a vertex; many engines read no more
TRANSFORM = "matrix", *PATHS


def bind(scene: Scene, vertices: FloatArray, rig: Rig) -> list[str]:
    """Skin every part of the scene, whose (n, 3) vertices stay where they are.

    Returns the names of the animations that were added.
    """
    document, skeleton, old = scene.document, rig.skeleton, skeleton_nodes(scene)
    document.json["animations"] = [
        each for each in document.json.get("animations", []) if not moves_skeleton(each, old)
    ]
    nodes = _add_skeleton(document, skeleton)
    _skin(scene, vertices, rig, nodes, set(old))
    return add_animations(scene, rig.morphs, rig.clips, nodes)


def rebind(scene: Scene, vertices: FloatArray, rig: Rig, nodes: list[int]) -> None:
    """Give new weights to the scene's own skeleton, whose `nodes` and animations stay as they are.

    So does a rigid part that hangs from one of its joints.
    """
    joints, parents = set(np.compress(rig.skeleton.is_joint, nodes).tolist()), scene.parents()

    def is_rigid(node: int | None) -> bool:
        return node is not None and (node in joints or is_rigid(parents.get(node)))

    every = scene.pieces
    scene.pieces = [p for p in every if "skin" in scene.nodes[p.node] or not is_rigid(p.node)]
    if scene.pieces:
        _skin(scene, vertices, rig, nodes, set())
    scene.pieces = every


def _skin(scene: Scene, vertices: FloatArray, rig: Rig, nodes: list[int], old: set[int]) -> None:
    """Bind the meshes to these `nodes` of the rig's skeleton, and drop the `old` ones."""
    document, skeleton = scene.document, rig.skeleton
    stand_ins = _lift_meshes(
        scene, [n for n, parent in zip(nodes, skeleton.parents, strict=True) if parent < 0]
    )
    joints, matrix = np.flatnonzero(skeleton.is_joint), translation(local_origin(vertices))
    binds = inverse_binds(document, skeleton.placements[joints], matrix)
    skin = document.add(
        "skins", {"joints": [nodes[j] for j in joints], "inverseBindMatrices": binds}
    )
    for block in scene.blocks():
        if not np.allclose(block[0].matrices, matrix, rtol=0, atol=1e-9):
            move_block(scene, block, vertices[block[0].vertices], np.eye(3), matrix)
    for piece in scene.pieces:
        scene.nodes[piece.node]["skin"] = skin
        for key in [key for key in piece.attributes if key.startswith(("JOINTS_", "WEIGHTS_"))]:
            del piece.attributes[key]
    for key, values in zip(
        ("JOINTS_0", "WEIGHTS_0"), _strongest(rig.weights[:, joints]), strict=True
    ):
        scene.set_attribute(key, values)
    _remove_skeleton(scene, {*old, *stand_ins}, skin)


def moves_skeleton(animation: Json, skeleton: dict[int, bool]) -> bool:
    targets = map(channel_target, animation["channels"])
    return any(node in skeleton and path in PATHS for node, path in targets)


def _add_skeleton(document: Editor, skeleton: Skeleton) -> list[int]:
    nodes: list[int] = []
    poses = zip(skeleton.translations, skeleton.rotations, skeleton.scales, strict=True)
    for number, pose in enumerate(poses):
        node: Json = {"name": skeleton.names[number], **deepcopy(skeleton.belongings[number])}
        node |= {path: values.tolist() for path, values in zip(PATHS, pose, strict=True)}
        if "camera" in node:
            node["camera"] = document.add_once("cameras", node["camera"])
        if "light" in node:
            extension = document.json.setdefault("extensions", {}).setdefault(LIGHTS, {})
            extension.setdefault("lights", []).append(node.pop("light"))
            node["extensions"] = {LIGHTS: {"light": len(extension["lights"]) - 1}}
        nodes.append(document.add("nodes", node))
        if (parent := skeleton.parents[number]) >= 0:
            document.entry("nodes", nodes[parent]).setdefault("children", []).append(nodes[-1])
    return nodes


def _lift_meshes(scene: Scene, skeleton_roots: list[int]) -> list[int]:
    """A skinned mesh is a root with no transform, in the same scenes as its skeleton.

    Where its node held other things, a new node takes its place, so that they do not move.
    Returns those new nodes.
    """
    parents, scenes = scene.parents(), scene.document.json["scenes"]
    meshes, joints = [pieces[0].node for pieces in scene.parts()], _joints_elsewhere(scene)
    shown = [_descendants(scene, each.get("nodes", [])) for each in scenes]
    first_new = len(scene.nodes)
    for index in reversed(meshes):  # children before their parents
        node, stand_in = scene.nodes[index], []
        former = {key: node.pop(key) for key in (*TRANSFORM, "children", "camera") if key in node}
        if light := node.get("extensions", {}).get(LIGHTS):
            former["extensions"] = {LIGHTS: light}
            remove_extensions(node, LIGHTS)
        if former.keys() - TRANSFORM or index in joints:
            named = {"name": f"{node['name']}_holder"} if "name" in node else {}
            stand_in = [scene.document.add("nodes", named | former)]
        _replace_node(scene, parents, index, stand_in)
        for skin in joints.get(index, []):
            skin["joints"] = [stand_in[0] if joint == index else joint for joint in skin["joints"]]
    for each, nodes in zip(scenes, shown, strict=True):
        if own := [node for node in meshes if node in nodes]:
            each["nodes"] = [*dict.fromkeys([*each.get("nodes", []), *skeleton_roots, *own])]
    return list(range(first_new, len(scene.nodes)))


def _remove_skeleton(scene: Scene, skeleton: set[int], new_skin: int) -> None:
    """A node stays if something still needs it, such as a camera or another scene's mesh."""
    parents, needed = scene.parents(), _joints_elsewhere(scene)
    for index in reversed(world_transforms(scene.document)):
        holds = scene.nodes[index].keys() & {"children", "mesh", "camera", "extensions"}
        if index in skeleton and not holds and index not in needed:
            _replace_node(scene, parents, index, [])
    # An unused skin is written if an extension may refer to it, and must still be a valid one.
    skins, used = scene.document.json["skins"], {node.get("skin") for node in scene.nodes}
    skins[:] = [each if k in used else deepcopy(skins[new_skin]) for k, each in enumerate(skins)]


def _joints_elsewhere(scene: Scene) -> dict[int, list[Json]]:
    """The joints of the skins of meshes outside the scene, each with those skins."""
    ours, found = {piece.node for piece in scene.pieces}, dict[int, list[Json]]()
    for index, node in enumerate(scene.nodes):
        if "skin" in node and index not in ours:
            for joint in (skin := scene.document.entry("skins", node["skin"]))["joints"]:
                found.setdefault(joint, []).append(skin)
    return found


def _descendants(scene: Scene, roots: list[int]) -> set[int]:
    found, pending = set(), list(roots)
    while pending:
        if (node := pending.pop()) not in found:
            found.add(node)
            pending += scene.nodes[node].get("children", [])
    return found


def _replace_node(scene: Scene, parents: dict[int, int], old: int, new: list[int]) -> None:
    """Among the children of its parent, or else among the roots of the scenes."""
    key = "children" if old in parents else "nodes"
    for holder in [scene.nodes[parents[old]]] if old in parents else scene.document.json["scenes"]:
        if old in (members := holder.get(key, [])):
            place = members.index(old)
            members[place : place + 1] = new
            if not members:
                del holder[key]


def _strongest(weights: sparse.csr_array) -> tuple[IntArray, FloatArray]:
    """(n, INFLUENCES) joints, and weights whose sum is one in single precision too."""
    rows = np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr))
    order = np.lexsort((-weights.data, rows))
    ranks = np.arange(len(rows)) - weights.indptr[rows]
    places, kept = (rows[ranks < INFLUENCES], ranks[ranks < INFLUENCES]), order[ranks < INFLUENCES]
    joints, shares = np.zeros((2, weights.shape[0], INFLUENCES))
    joints[places], shares[places] = weights.indices[kept], weights.data[kept]
    shares = np.round(shares / shares.sum(axis=1, keepdims=True).clip(1e-30) * 2**16) / 2**16
    shares[:, 0] += 1 - shares.sum(axis=1)
    return (joints * (shares > 0)).astype(np.uint16), shares
