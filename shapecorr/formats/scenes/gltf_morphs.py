"""Add morph targets and animations to a scene, beside those that it has."""

import numpy as np
from scipy.spatial.transform import Rotation

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.formats.distinct_names import distinct_names
from shapecorr.formats.meshes.gltf_document import Json
from shapecorr.formats.scenes.gltf_animation import (
    add_channel,
    channel_target,
    node_tracks,
    replace_keys,
)
from shapecorr.formats.scenes.gltf_editor import Use
from shapecorr.formats.scenes.gltf_rig import morph_names
from shapecorr.formats.scenes.rig import Clip, Morph
from shapecorr.formats.scenes.scene import Piece, Scene
from shapecorr.formats.scenes.tracks import Track, side_by_side


def add_animations(
    scene: Scene, morphs: list[Morph], clips: list[Clip], nodes: list[int]
) -> list[str]:
    """The morph targets, and the clips that drive them or `nodes`, whose names it returns."""
    document = scene.document
    drivers = {pieces[0].node: _add_morphs(scene, pieces, morphs) for pieces in scene.parts()}
    for animation in document.json.get("animations", []):
        _widen_weight_tracks(scene, animation, drivers)
    added = []
    for index, clip in enumerate(clips):
        animation = {"name": clip.name, "channels": [], "samplers": []}
        for (number, path), track in clip.nodes.items():
            add_channel(document, animation, nodes[number], path, track)
        for node, driven in drivers.items():
            if any(tracks := [morph and morph.tracks.get(index) for morph in driven]):
                add_channel(document, animation, node, "weights", _weights(scene, node, tracks))
        if animation["channels"]:
            document.add("animations", animation)
            added.append(clip.name)
    return added


def add_copies(scene: Scene, faces: IntArray, originals: IntArray) -> None:
    """Give the shape these (m, 3) triangles, some of whose corners are now copies.

    `originals` (k,) is the vertex that each was. Copies follow their primitive's other vertices.
    """
    for block in scene.blocks():
        rows, corners = block[0].vertices, [faces[piece.faces] for piece in block]
        used = np.unique(np.concatenate(corners, axis=None))
        if not len(copies := used[originals[used] != used]):
            continue
        row_of = np.zeros(len(originals), np.int64)
        row_of[np.append(rows, copies)] = np.arange(len(rows) + len(copies))
        taken, longer = row_of[np.append(rows, originals[copies])], dict[int, int]()
        for piece, own in zip(block, corners, strict=True):
            for arrays in piece.attributes, *piece.targets:
                for key, accessor in arrays.items():
                    if accessor not in longer:
                        values = scene.document.stored(accessor, may_be_zero=True)[taken]
                        use: Use = "attribute" if arrays is piece.attributes else "morph"
                        longer[accessor] = scene.document.add_accessor(values, use, accessor)
                    arrays[key] = longer[accessor]
            piece.vertices = np.append(rows, copies)
            piece.matrices = piece.matrices[taken] if len(piece.matrices) > 1 else piece.matrices
            if len(own):
                scene.set_triangles(piece, row_of[own])


def _add_morphs(scene: Scene, pieces: list[Piece], morphs: list[Morph]) -> list[Morph | None]:
    """Add those that move this node's mesh, unless it has a target of that name.

    Returns for each of its targets the morph whose tracks drive it.
    """
    node, mesh = scene.nodes[pieces[0].node], scene.mesh(pieces[0].node)
    own, rows = morph_names(mesh), np.unique(np.concatenate([piece.vertices for piece in pieces]))
    reach = [abs(morph.offsets[rows]).sum() for morph in morphs]
    by_name = {morphs[k].name: morphs[k] for k in np.argsort(reach)}  # the one that moves it most
    new = [k for k, morph in enumerate(morphs) if reach[k] and morph.name not in own]
    blocks = [block for block in scene.blocks() if block[0].node == pieces[0].node]
    inward = [np.linalg.pinv(block[0].matrices[:, :3, :3]) for block in blocks if new]
    # Some players take a target that lacks the normals which another has for a wild one.
    shaded = all("NORMAL" in target for piece in pieces for target in piece.targets)
    for morph in (morphs[k] for k in new):
        for block, turns in zip(blocks, inward, strict=True):
            target = _target(scene, block, morph, turns, shaded)
            for piece in block:
                piece.primitive["targets"] = [*piece.targets, dict(target)]
    if new:
        names = distinct_names([morphs[k].name for k in new], [reach[k] for k in new])
        extras = mesh.get("extras", {})
        extras = extras if isinstance(extras, dict) else {"extras": extras}
        mesh["extras"] = extras | {"targetNames": own + names}
        mesh.setdefault("weights", [0] * len(own))
        for holder in mesh, node:
            holder |= {"weights": holder["weights"] + [0] * len(new)} if "weights" in holder else {}
    return [*map(by_name.get, own), *(morphs[k] for k in new)]


def _target(
    scene: Scene, block: list[Piece], morph: Morph, inward: FloatArray, shaded: bool
) -> dict[str, int]:
    """`inward` (r, 3, 3) or (1, 3, 3) leads from the shape's frame to the block's."""
    piece, add = block[0], scene.document.add_accessor
    offsets = morph.offsets[piece.vertices].toarray()[..., None]
    target = {"POSITION": add((inward @ offsets)[..., 0], "morph")}
    if shaded and morph.turns is not None and "NORMAL" in piece.attributes:
        normals = scene.document.array(piece.attributes["NORMAL"], "VEC3")
        turns = morph.turns[piece.vertices].toarray()[..., None]
        # A rotation vector keeps its length in any frame, and is reversed in a mirror.
        volumes = np.linalg.det(inward)[:, None]
        turns = (inward @ turns)[..., 0] / np.where(volumes == 0, 1, np.cbrt(volumes))
        moved, changes = turns.any(axis=1), np.zeros_like(turns)
        changes[moved] = Rotation.from_rotvec(turns[moved]).apply(normals[moved]) - normals[moved]
        target["NORMAL"] = add(changes, "morph")
    return target


def _weights(scene: Scene, node: int, tracks: list[Track | None]) -> Track:
    """One track for all the targets of a node. One that has none stays at its default weight."""
    defaults = ({"weights": [0] * len(tracks)} | scene.mesh(node) | scene.nodes[node])["weights"]
    start = next(filter(None, tracks)).times[:1]
    pairs = zip(tracks, defaults, strict=True)
    return side_by_side([own or Track(start, np.full((1, 1), float(rest))) for own, rest in pairs])


def _widen_weight_tracks(scene: Scene, animation: Json, targets: dict[int, list]) -> None:
    """An animation that the scene keeps leaves the new morph targets at zero."""
    channels = {channel_target(channel): channel for channel in animation["channels"]}
    for node, path, track in list(node_tracks(scene.document, animation)):
        if path == "weights" and (more := len(targets.get(node, ())) - track.values.shape[1]) > 0:
            values = np.pad(track.values, [(0, 0), (0, more)]).reshape(-1, 1)
            replace_keys(scene.document, animation, channels[node, path], values)
