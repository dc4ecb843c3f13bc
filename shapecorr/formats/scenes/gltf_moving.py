"""Give the vertices of a scene new positions. Its skeleton and skins follow, and all else stays."""

from collections import Counter
from collections.abc import Container
from copy import deepcopy
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from shapecorr.arrays import FloatArray
from shapecorr.formats.meshes.gltf_document import Json
from shapecorr.formats.meshes.gltf_scene import is_skinned, mirrors, world_transforms
from shapecorr.formats.scenes.gltf_animation import add_channel, channel_target, replace_keys
from shapecorr.formats.scenes.gltf_editor import Editor
from shapecorr.formats.scenes.gltf_rig import PATHS, pose_of, skeleton_nodes
from shapecorr.formats.scenes.rig import Clip, Rig
from shapecorr.formats.scenes.scene import Piece, Scene, local_origin, near_enough, translation

MIRROR = np.diag([-1.0, 1, 1, 1])


def move_scene(scene: Scene, points: FloatArray, turns: FloatArray, rig: Rig | None) -> None:
    """To (n, 3) points, whose surroundings have turned and grown by the (n, 3, 3) `turns`.

    `rig` is the scene's own, refitted to the points: its nodes, after a new root.
    """
    skeleton = list(skeleton_nodes(scene))
    _bring_near(scene, points, set(skeleton))
    if rig:
        _pose_skeleton(scene, skeleton, rig)
    world = world_transforms(scene.document)
    bound = _rebind_skins(scene, world, local_origin(points))
    for block in scene.blocks():
        node, rows = block[0].node, block[0].vertices
        matrix = bound[node] if is_skinned(scene.nodes[node], block[0].primitive) else world[node]
        move_block(scene, block, points[rows], turns[rows], matrix)


def move_block(
    scene: Scene, block: list[Piece], points: FloatArray, turns: FloatArray, matrix: FloatArray
) -> None:
    """Store (r, 3) points of the shape's frame, to which the (4, 4) `matrix` now leads.

    Normals, tangents and morph targets follow the (r, 3, 3) or (3, 3) `turns`.
    """
    document, inward = scene.document, np.linalg.pinv(matrix[:3, :3])
    linear = inward @ turns @ block[0].matrices[:, :3, :3]
    sides = np.where(np.linalg.det(linear) < 0, -1, 1)[:, None]
    cofactors = np.cross(np.roll(linear, -1, axis=1), np.roll(linear, -2, axis=1))
    maps = {"POSITION": linear, "NORMAL": sides[..., None] * cofactors, "TANGENT": linear}

    @cache
    def moved(key: str, accessor: int) -> tuple[int, FloatArray]:
        """The new accessor, and by what its directions were divided to be of length one."""
        if key == "POSITION":
            values, lengths = (np.nan_to_num(points) - matrix[:3, 3]) @ inward.T, np.ones((1, 1))
        else:
            former = document.array(accessor, "VEC3" if key == "NORMAL" else "VEC4")
            turned = _times(maps[key], former[:, :3])
            turned[~turned.any(axis=1), 0] = 1
            lengths = np.linalg.norm(turned, axis=1, keepdims=True)
            values = np.hstack([turned / lengths, former[:, 3:] * sides])
        return document.add_accessor(values, "attribute", accessor), lengths

    @cache
    def morphed(key: str, accessor: int, base: int) -> int:
        offsets = _times(maps[key], document.array(accessor, "VEC3", may_be_zero=True))
        return document.add_accessor(offsets / moved(key, base)[1], "morph", accessor)

    for piece in block:
        for key, base in [(key, piece.attributes[key]) for key in maps if key in piece.attributes]:
            piece.attributes[key] = moved(key, base)[0]
            for target in piece.targets:
                target |= {key: morphed(key, target[key], base)} if key in target else {}
        rewound = mirrors(piece.matrices) != mirrors(matrix[None])
        piece.matrices = matrix[None]
        if rewound and len(piece.corners):
            scene.set_triangles(piece, piece.corners)


def inverse_binds(
    document: Editor, joints: FloatArray, matrix: FloatArray, like: int | None = None
) -> int:
    """The accessor with which joints at (j, 4, 4) place every vertex by the (4, 4) `matrix`."""
    binds = np.tile(np.eye(4), (len(joints), 1, 1))
    # Subtracting first keeps the digits of a body that is far from the origin.
    relative = matrix[:3] - joints[:, :3] * [0, 0, 0, 1]
    binds[:, :3] = np.linalg.pinv(joints[:, :3, :3]) @ relative
    return document.add_accessor(binds.mT.reshape(-1, 16), like=like)


def _bring_near(scene: Scene, points: FloatArray, skeleton: Container[int]) -> None:
    """Shift a root node if float32 could not hold the points in the frames of its meshes."""
    world, parents, seen = world_transforms(scene.document), scene.parents(), set()
    roots: dict[int, int] = {}
    for node in world:
        roots[node] = roots[parents[node]] if node in parents else node
    center, reach = near_enough(points)
    for piece in scene.pieces:
        root, present = roots[piece.node], world[piece.node][:3, 3]
        if root in seen or root in skeleton or is_skinned(scene.nodes[piece.node], piece.primitive):
            continue
        seen.add(root)
        if np.abs(shift := center - present).max() > reach:
            place, entry = (world[root][:3, 3] + shift).tolist(), scene.nodes[root]
            if "matrix" in entry:
                entry["matrix"][12:15] = place
            else:
                entry["translation"] = place


def _pose_skeleton(scene: Scene, nodes: list[int], rig: Rig) -> None:
    """The rig's new root becomes a node only above a root that is animated."""
    skeleton, animations = rig.skeleton, scene.document.json.get("animations", [])
    frame, origin = Rotation.from_quat(skeleton.rotations[0]), skeleton.translations[0]
    has_frame = frame.magnitude() > 1e-9 or origin.any()
    animated = {number for clip in rig.clips for number, _ in clip.nodes}
    for number, node in enumerate(nodes, start=1):
        place, turn = skeleton.translations[number], skeleton.rotations[number]
        if has_frame and skeleton.parents[number] == 0:
            if number in animated:
                pose = {"translation": origin.tolist(), "rotation": frame.as_quat().tolist()}
                _insert_root(scene, {"name": skeleton.names[0], **pose, "children": [node]})
            else:
                place, turn = origin + frame.apply(place), (frame * Rotation(turn)).as_quat()
        _set_pose(scene.nodes[node], place, turn)
    for animation, clip in zip(animations, rig.clips, strict=True):
        _update_animation(scene.document, animation, clip, nodes)


def _insert_root(scene: Scene, root: Json) -> None:
    index = scene.document.add("nodes", root)
    for each in scene.document.json["scenes"]:
        if "nodes" in each:
            each["nodes"] = [
                index if [node] == root["children"] else node for node in each["nodes"]
            ]


def _set_pose(node: Json, place: FloatArray, turn: FloatArray) -> None:
    former = dict(zip(PATHS, pose_of(node), strict=True))
    pose = {"translation": place, "rotation": turn if turn @ former["rotation"] >= 0 else -turn}
    changed = {k: new for k, new in pose.items() if not np.allclose(new, former[k], 1e-12, 1e-9)}
    if changed and node.pop("matrix", None):
        changed = former | changed
    node |= {path: values.tolist() for path, values in changed.items()}


def _update_animation(document: Editor, animation: Json, clip: Clip, nodes: list[int]) -> None:
    """A refitted clip differs in its translations, and may have new tracks."""
    tracks = {(nodes[number - 1], path): track for (number, path), track in clip.nodes.items()}
    for channel in animation["channels"]:
        node, path = channel_target(channel)
        if (track := tracks.pop((node, path), None)) and path == "translation":
            replace_keys(document, animation, channel, track.values)
    for (node, path), track in tracks.items():
        add_channel(document, animation, node, path, track)


def _rebind_skins(
    scene: Scene, world: dict[int, FloatArray], origin: FloatArray
) -> dict[int, FloatArray]:
    """The joints' pose becomes the bind pose. Returns each skinned node's new matrix.

    A skin that a mesh outside the scene has too is copied, since that mesh does not move.
    """
    document, users = scene.document, Counter(node.get("skin") for node in scene.nodes)
    skins: dict[int, list[Piece]] = {}
    for piece, *_ in scene.parts():
        if "skin" in scene.nodes[piece.node]:
            skins.setdefault(scene.nodes[piece.node]["skin"], []).append(piece)
    bound = {}
    for index, pieces in skins.items():
        skin = document.entry("skins", index)
        if users[index] > len(pieces):
            index = document.add("skins", skin := deepcopy(skin))
        matrix = translation(origin) @ (MIRROR if mirrors(pieces[0].matrices) else np.eye(4))
        joints, former = (
            np.array([world[j] for j in skin["joints"]]),
            skin.get("inverseBindMatrices"),
        )
        skin["inverseBindMatrices"] = inverse_binds(document, joints, matrix, former)
        for piece in pieces:
            scene.nodes[piece.node]["skin"], bound[piece.node] = index, matrix
    return bound


def _times(matrices: FloatArray, vectors: FloatArray) -> FloatArray:
    return (matrices @ vectors[..., None])[..., 0]
