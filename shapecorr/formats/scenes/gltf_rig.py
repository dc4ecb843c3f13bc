"""Read the rig of a scene."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.formats.meshes.gltf_document import Document, Json
from shapecorr.formats.meshes.gltf_scene import influences, is_skinned, world_transforms
from shapecorr.formats.scenes.gltf_animation import channel_target, node_tracks
from shapecorr.formats.scenes.rig import Clip, Morph, Rig, Skeleton
from shapecorr.formats.scenes.scene import Piece, Scene
from shapecorr.formats.scenes.tracks import Track

PATHS = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
LIGHTS = "KHR_lights_punctual"


def read_rig(scene: Scene, vertex_count: int, unbound: Iterable[int] = ()) -> Rig | None:
    """A rigid part that hangs from a joint, or from a node that is animated, is bound to that.

    A socket, camera or light that hangs from a joint becomes a joint with no weights. So do the
    `unbound` nodes, which no skin need use.
    """
    if not (is_joint := skeleton_nodes(scene, unbound)):
        return None
    document, parents = scene.document, scene.parents()
    number = {node: index for index, node in enumerate(is_joint)}
    nodes = [scene.nodes[node] for node in number]
    translations, rotations, scales = map(np.array, zip(*map(pose_of, nodes), strict=True))
    skeleton = Skeleton(
        [str(node.get("name", "")) for node in nodes],
        np.array([number[parents[node]] if node in parents else -1 for node in number]),
        np.array([*is_joint.values()]),
        translations,
        rotations,
        scales,
        [_belongings(document, node) for node in nodes],
    )
    holders = _holders(scene)
    bindings = [_binding(scene, piece, holders, number) for piece, *_ in scene.blocks()]
    rows, columns, shares = map(np.concatenate, zip(*bindings, strict=True))
    weights = sparse.csr_array((shares, (rows, columns)), (vertex_count, len(nodes)))
    weights = sparse.diags_array(1 / weights.sum(axis=1).clip(1e-30)) @ weights

    return Rig(skeleton, weights, read_morphs(scene, vertex_count), read_clips(scene, number))


def read_clips(scene: Scene, number: dict[int, int]) -> list[Clip]:
    """With the tracks of the nodes that have a `number`."""
    clips = []
    for animation in scene.document.json.get("animations", []):
        clips.append(Clip(str(animation.get("name", "")), {}))
        for node, path, track in node_tracks(scene.document, animation):
            if path in PATHS and node in number:
                clips[-1].nodes[number[node], path] = track
    return clips


def skeleton_nodes(scene: Scene, unbound: Iterable[int] = ()) -> dict[int, bool]:
    """Each after its parent, and whether it is a joint. The others only hold joints."""
    order, parents = list(world_transforms(scene.document)), scene.parents()
    joints = _skin_joints(scene).union(_holders(scene).values(), unbound)
    below = set()
    for node in order:
        if node in joints or parents.get(node) in below:
            below.add(node)
    members = joints | {node for node in below if "mesh" not in scene.nodes[node]}
    for node in reversed(order):
        if node in members and node in parents:
            members.add(parents[node])
    return {node: node in below for node in order if node in members}


def morph_names(mesh: Json) -> list[str]:
    extras, count = mesh.get("extras"), len(mesh["primitives"][0].get("targets", []))
    named = extras.get("targetNames", []) if isinstance(extras, dict) else []
    numbered = [f"{mesh.get('name', 'morph')}.{index}" for index in range(count)]
    return [*map(str, named[:count]), *numbered[len(named) :]]


def pose_of(node: Json) -> list[FloatArray]:
    """Its translation, rotation and scale."""
    if "matrix" not in node:
        return [np.array(node.get(path, rest), float) for path, rest in PATHS.items()]
    matrix = np.reshape(node["matrix"], (4, 4)).T
    scale = np.linalg.norm(matrix[:3, :3], axis=0) * np.sign(np.linalg.det(matrix[:3, :3]))
    return [matrix[:3, 3], Rotation.from_matrix(matrix[:3, :3] / scale).as_quat(), scale]


def _skin_joints(scene: Scene) -> set[int]:
    nodes = (scene.nodes[piece.node] for piece in scene.pieces)
    skins = {node["skin"] for node in nodes if "skin" in node}
    return {joint for skin in skins for joint in scene.document.entry("skins", skin)["joints"]}


def _holders(scene: Scene) -> dict[int, int]:
    """For each rigid part that moves, the nearest joint or animated node from which it hangs."""
    animations, parents = scene.document.json.get("animations", []), scene.parents()
    targets = (channel_target(channel) for each in animations for channel in each["channels"])
    moving = _skin_joints(scene) | {node for node, path in targets if path in PATHS}
    nearest: dict[int, int] = {}
    for node in world_transforms(scene.document):
        if node in moving or parents.get(node) in nearest:
            nearest[node] = node if node in moving else nearest[parents[node]]
    rigid = (piece.node for piece in scene.pieces if "skin" not in scene.nodes[piece.node])
    return {node: nearest[node] for node in rigid if node in nearest}


def _belongings(document: Document, node: Json) -> Json:
    """Whole, and not by index, so that another document can take them."""
    found = {"extras": node["extras"]} if "extras" in node else {}
    if "camera" in node:
        found["camera"] = document.entry("cameras", node["camera"])
    if light := node.get("extensions", {}).get(LIGHTS):
        found["light"] = document.json["extensions"][LIGHTS]["lights"][light["light"]]
    return found


def _binding(
    scene: Scene, piece: Piece, holders: dict[int, int], number: dict[int, int]
) -> tuple[IntArray, IntArray, FloatArray]:
    """Vertices, nodes of the skeleton, and weights."""
    if not is_skinned(node := scene.nodes[piece.node], piece.primitive):
        rows = piece.vertices if piece.node in holders else piece.vertices[:0]
        holder = number[holders[piece.node]] if len(rows) else 0
        return rows, np.full(len(rows), holder), np.ones(len(rows))
    joints, shares = influences(scene.document, piece.attributes)
    rows, slots = np.nonzero(shares > 0)
    nodes = np.array([number[j] for j in scene.document.entry("skins", node["skin"])["joints"]])
    return piece.vertices[rows], nodes[joints[rows, slots]], shares[rows, slots]


def read_morphs(scene: Scene, vertex_count: int) -> list[Morph]:
    """Targets of several nodes are one morph if they share a name and every clip's track."""
    tracks: dict[int, dict[int, Track]] = {}  # of the weights, by node and then by clip
    for index, animation in enumerate(scene.document.json.get("animations", [])):
        for node, path, track in node_tracks(scene.document, animation):
            if path == "weights":
                tracks.setdefault(node, {})[index] = track
    morphs: dict[tuple, Morph] = {}
    for pieces in scene.parts():
        names = morph_names(scene.mesh(pieces[0].node))
        for place, name in enumerate(names):
            offsets = _offsets(scene.document, pieces, place, vertex_count)
            columns = {
                clip: track._replace(values=track.values[:, [place]])
                for clip, track in tracks.get(pieces[0].node, {}).items()
            }
            keys = ((k, t.times.tobytes(), t.values.tobytes()) for k, t in columns.items())
            kinds = (track.interpolation for track in columns.values())
            if (identity := (name, names[:place].count(name), *keys, *kinds)) in morphs:
                offsets += morphs[identity].offsets
            morphs[identity] = Morph(name, offsets, columns)
    return list(morphs.values())


def _offsets(
    document: Document, pieces: list[Piece], place: int, vertex_count: int
) -> sparse.csr_array:
    """(n, 3), of one morph target of a node, in the shape's frame."""
    first = min(piece.vertices.min() for piece in pieces)
    offsets = np.zeros((max(piece.vertices.max() for piece in pieces) + 1 - first, 3))
    for piece in pieces:
        if (accessor := piece.targets[place].get("POSITION")) is not None:
            own = document.array(accessor, "VEC3", may_be_zero=True)[..., None]
            offsets[piece.vertices - first] = (piece.matrices[:, :3, :3] @ own)[..., 0]
    rows, axes = np.nonzero(offsets)
    return sparse.csr_array((offsets[rows, axes], (first + rows, axes)), (vertex_count, 3))
