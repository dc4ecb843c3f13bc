"""Read the rig of a scene, and give a scene another."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.formats.meshes.gltf_document import Json
from shapecorr.formats.scenes.rig import Clip, Rig, Skeleton, Track
from shapecorr.formats.scenes.scene import Piece, Scene

PATHS = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
BELONGINGS = "extras", "camera", "extensions"
INFLUENCES = 4  # on a vertex; many engines read no more


def read_rig(scene: Scene, vertex_count: int) -> Rig | None:
    """A rigid part that hangs from a joint, or from a node that is animated, is bound to that.

    A socket, camera or light that hangs from a joint becomes a joint with no weights.
    """
    channels = [c for each in scene.root.get("animations", []) for c in each["channels"]]
    movers = {id(c["target"].get("node")) for c in channels if c["target"]["path"] in PATHS}
    joints = {id(j) for piece in scene.pieces for j in piece.node.get("skin", {}).get("joints", [])}
    every = {
        id(child): node
        for node in scene.root.get("nodes", [])
        for child in node.get("children", [])
    }

    def lineage(node: Json | None) -> Iterator[Json]:
        while node is not None:
            yield node
            node = every.get(id(node))

    holders = [
        next((n for n in lineage(p.node) if id(n) in joints | movers), None) for p in scene.pieces
    ]
    holders = [
        None if "skin" in p.node else each for p, each in zip(scene.pieces, holders, strict=True)
    ]
    joints |= {id(each) for each in holders if each is not None}
    bound = (
        node
        for node in scene.root.get("nodes", [])
        if any(id(each) in joints for each in ([node] if "mesh" in node else lineage(node)))
    )
    nodes = list({id(n): n for node in bound for n in [*lineage(node)][::-1]}.values())
    if not nodes:
        return None
    number = {id(node): index for index, node in enumerate(nodes)}
    translations, rotations, scales = map(np.array, zip(*map(_pose, nodes), strict=True))
    skeleton = Skeleton(
        [str(node.get("name", "")) for node in nodes],
        np.array([number.get(id(every.get(id(node))), -1) for node in nodes]),
        np.array([any(id(each) in joints for each in lineage(node)) for node in nodes]),
        translations,
        rotations,
        scales,
        [{key: node[key] for key in BELONGINGS if key in node} for node in nodes],
    )
    bindings = [_binding(*each, number) for each in zip(scene.pieces, holders, strict=True)]
    rows, columns, shares = map(np.concatenate, zip(*bindings, strict=True))
    weights = sparse.csr_array((shares, (rows, columns)), (vertex_count, len(nodes)))
    weights = sparse.diags_array(1 / weights.sum(axis=1).clip(1e-30)) @ weights
    clips = [_clip(each, number) for each in scene.root.get("animations", [])]
    return Rig(skeleton, weights, _morphs(scene, vertex_count), clips)


def morph_names(node: Json) -> list[str]:
    mesh, extras = node["mesh"], node["mesh"].get("extras")
    count = len(mesh.get("primitives", [{}])[0].get("targets", []))
    named = extras.get("targetNames", []) if isinstance(extras, dict) else []
    numbered = [f"{mesh.get('name', 'morph')}.{index}" for index in range(count)]
    return [*map(str, named[:count]), *numbered[len(named) :]]


def _pose(node: Json) -> list[FloatArray]:
    if "matrix" not in node:
        return [np.array(node.get(path, rest), float) for path, rest in PATHS.items()]
    matrix = np.reshape(node["matrix"], (4, 4)).T
    scale = np.linalg.norm(matrix[:3, :3], axis=0) * np.sign(np.linalg.det(matrix[:3, :3]))
    return [matrix[:3, 3], Rotation.from_matrix(matrix[:3, :3] / scale).as_quat(), scale]


def _binding(
    piece: Piece, holder: Json | None, number: dict[int, int]
) -> tuple[IntArray, IntArray, FloatArray]:
    """Vertices, nodes and weights."""
    own = piece.primitive["attributes"]
    if "skin" not in piece.node or "JOINTS_0" not in own:
        rows = piece.vertices[: 0 if holder is None else None]
        return rows, np.full(len(rows), number.get(id(holder), 0)), np.ones(len(rows))
    sets = [key for key in own if key.startswith("JOINTS_")]
    joints = np.hstack([own[key] for key in sets])
    shares = np.hstack([own[key.replace("JOINTS", "WEIGHTS")] for key in sets])
    rows, slots = np.nonzero(shares > 0)
    nodes = np.array([number[id(joint)] for joint in piece.node["skin"]["joints"]])
    return piece.vertices[rows], nodes[joints[rows, slots]], shares[rows, slots]


def _morphs(scene: Scene, vertex_count: int) -> dict[str, sparse.csr_array]:
    """Targets of one name are one morph, in however many parts."""
    found: dict[str, list[tuple[Piece, FloatArray]]] = {}
    for piece in scene.pieces:
        targets = piece.primitive.get("targets", [])
        for name, target in zip(morph_names(piece.node), targets, strict=False):
            found.setdefault(name, []).append((piece, target.get("POSITION", np.zeros((1, 3)))))
    morphs = {}
    for name, uses in found.items():
        offsets = np.zeros((vertex_count, 3))
        for piece, own in uses:
            offsets[piece.vertices] = (piece.matrices[:, :3, :3] @ own[..., None])[..., 0]
        morphs[name] = sparse.csr_array(offsets)
    return morphs


def _clip(animation: Json, number: dict[int, int]) -> Clip:
    clip = Clip(str(animation.get("name", "")), {}, {})
    for channel in animation["channels"]:
        node, path = channel["target"].get("node"), channel["target"]["path"]
        sampler = animation["samplers"][channel["sampler"]]
        times, values = sampler["input"][:, 0], sampler["output"].astype(float)
        track = Track(times, values, sampler.get("interpolation", "LINEAR"))
        if path in PATHS and id(node) in number:
            clip.nodes[number[id(node)], path] = track
        elif path == "weights" and node and "mesh" in node and (names := morph_names(node)):
            for name, column in zip(names, values.reshape(-1, len(names)).T, strict=True):
                clip.morphs[name] = track._replace(values=column[:, None])
    return clip


def bind(scene: Scene, vertices: FloatArray, rig: Rig, turns: FloatArray | None = None) -> None:
    """The scene's parts go to `vertices` (n, 3) with this rig, in place of any of their own.

    They keep their own morph targets, which follow the (n, 3, 3) `turns` of the surface.
    """
    skeleton = rig.skeleton
    named = zip(skeleton.names, skeleton.belongings, strict=True)
    nodes: list[Json] = [{"name": name, "children": [], **own} for name, own in named]
    poses = zip(skeleton.translations, skeleton.rotations, skeleton.scales, strict=True)
    for node, parent, pose in zip(nodes, skeleton.parents, poses, strict=True):
        node |= {path: values.tolist() for path, values in zip(PATHS, pose, strict=True)}
        if parent >= 0:
            nodes[parent]["children"].append(node)
    joints = np.flatnonzero(skeleton.is_joint)
    binds = np.linalg.pinv(skeleton.placements[joints])
    binds[:, 3] = 0, 0, 0, 1
    skin = {"joints": [nodes[j] for j in joints], "inverseBindMatrices": binds.mT.reshape(-1, 16)}
    strongest, shares = _strongest(rig.weights[:, joints])

    parts: dict[int, list[Piece]] = {}
    for piece in scene.pieces:
        parts.setdefault(id(piece.node), []).append(piece)
        own_turns = np.eye(3) if turns is None else turns[piece.vertices]
        piece.move(vertices[piece.vertices], own_turns, np.eye(4)[None])
        own = piece.primitive["attributes"]
        for key in [key for key in own if key.startswith(("JOINTS_", "WEIGHTS_"))]:
            del own[key]
        own |= {"JOINTS_0": strongest[piece.vertices], "WEIGHTS_0": shares[piece.vertices]}
    meshes = [_skinned(pieces, skin, rig) for pieces in parts.values()]
    roots = [node for node, parent in zip(nodes, skeleton.parents, strict=True) if parent < 0]
    animations = (_animation(clip, nodes, meshes) for clip in rig.clips)
    scene.root |= {"scenes": [{"nodes": roots + meshes}], "scene": 0}
    scene.root["animations"] = [each for each in animations if each["channels"]]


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


def _skinned(pieces: list[Piece], skin: Json, rig: Rig) -> Json:
    """A new node for the pieces of one, with those of the rig's morphs that move it."""
    former, names = pieces[0].node, morph_names(pieces[0].node)
    mesh = dict(former["mesh"])
    for name, offsets in rig.morphs.items():
        if name not in names and any(offsets[piece.vertices].count_nonzero() for piece in pieces):
            names.append(name)
            for piece in pieces:
                target = {"POSITION": offsets[piece.vertices].toarray()}
                piece.primitive["targets"] = [*piece.primitive.get("targets", []), target]
    if names:
        weights = [*former.get("weights", mesh.get("weights", [])), *[0] * len(names)]
        mesh |= {"extras": {"targetNames": names}, "weights": weights[: len(names)]}
    mesh["primitives"] = [piece.primitive for piece in pieces]
    node: Json = {key: former[key] for key in ("name", "extras") if key in former}
    node |= {"mesh": mesh, "skin": skin}
    for piece in pieces:
        piece.node = node
    return node


def _animation(clip: Clip, nodes: list[Json], meshes: list[Json]) -> Json:
    tracks = [(nodes[node], path, track) for (node, path), track in clip.nodes.items()]
    for mesh in meshes:
        if driven := [clip.morphs[name] for name in morph_names(mesh) if name in clip.morphs]:
            times = np.unique(np.concatenate([track.times for track in driven]))
            still = (Track(times[:1], np.full((1, 1), rest)) for rest in mesh["mesh"]["weights"])
            every = map(clip.morphs.get, morph_names(mesh), still)
            values = [np.interp(times, track.times, track.values[track.keys, 0]) for track in every]
            stepped = "STEP" if all(t.interpolation == "STEP" for t in driven) else "LINEAR"
            tracks.append(
                (mesh, "weights", Track(times, np.transpose(values).reshape(-1, 1), stepped))
            )
    channels = [
        {"sampler": index, "target": {"node": node, "path": path}}
        for index, (node, path, _) in enumerate(tracks)
    ]
    samplers = [
        {
            "input": track.times[:, None],
            "output": track.values,
            "interpolation": track.interpolation,
        }
        for *_, track in tracks
    ]
    return {"name": clip.name, "channels": channels, "samplers": samplers}
