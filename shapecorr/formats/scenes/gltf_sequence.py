"""A mesh in many frames as one glTF animation, with a morph target for each frame."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple, Self

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.formats.meshes.gltf_document import Json
from shapecorr.formats.output import writing
from shapecorr.formats.scenes.gltf_animation import add_channel
from shapecorr.formats.scenes.gltf_editor import Editor
from shapecorr.formats.scenes.gltf_moving import move_block
from shapecorr.formats.scenes.scene import Piece, Scene, local_origin, translation
from shapecorr.formats.scenes.tracks import Track

DIRECTIONS = {"NORMAL": "VEC3", "TANGENT": "VEC4"}


class Frame(NamedTuple):
    name: str
    time: float  # in seconds
    points: FloatArray  # (n, 3), where the shape's vertices are
    turns: FloatArray  # (n, 3, 3), how their surroundings have turned and grown, or been mirrored


def write_sequence(path: Path, scene: Scene, frames: Iterable[Frame], space: str = "") -> None:
    """The first frame is the mesh. The scene keeps its parts and materials, and loses its rig.

    One frame at a time is in memory. The others wait in a file beside `path`.
    """
    document, later = scene.document, iter(frames)
    first = next(later)
    _stand_alone(scene, first)
    blocks, names, times = scene.blocks(), [], [first.time]
    with writing(path), TemporaryFile(dir=path.parent) as spool:
        for frame in later:
            start, turns = len(document.json["bufferViews"]), frame.turns @ first.turns.mT
            for block in blocks:
                _add_target(document, block, frame.points - first.points, turns)
            for view in document.json["bufferViews"][start:]:
                view["content"] = _Spooled.of(view["content"], spool)
            names.append(frame.name)
            times.append(frame.time)
        if names:
            _animate(scene, names, np.array(times, float))
        with path.open("wb") as file:
            file.writelines(map(bytes, document.chunks(space)))


def _stand_alone(scene: Scene, frame: Frame) -> None:
    """Give each part a node of its own at the root, in the pose of `frame`."""
    document, origin = scene.document, local_origin(frame.points)
    for piece in scene.pieces:
        piece.primitive.pop("targets", None)
        for key in [key for key in piece.attributes if key.startswith(("JOINTS_", "WEIGHTS_"))]:
            del piece.attributes[key]
    for block in scene.blocks():
        rows = block[0].vertices
        move_block(scene, block, frame.points[rows], frame.turns[rows], translation(origin))
    mirrored, roots = np.median(np.linalg.det(frame.turns)) < 0, []
    for pieces in scene.parts():
        former = scene.nodes[pieces[0].node]
        named = {"name": former["name"]} if "name" in former else {}
        mesh = former.pop("mesh")
        document.json["meshes"][mesh] = named | {"primitives": [p.primitive for p in pieces]}
        for key in "skin", "weights":
            former.pop(key, None)
        roots.append(document.add("nodes", named | {"mesh": mesh, "translation": origin.tolist()}))
        for piece in pieces:
            piece.node = roots[-1]
            if mirrored and len(piece.corners):
                scene.set_triangles(piece, piece.corners[:, ::-1])
    document.json |= {"scenes": [{"nodes": roots}], "scene": 0, "animations": []}


def _add_target(
    document: Editor, block: list[Piece], shifts: FloatArray, turns: FloatArray
) -> None:
    rows = block[0].vertices
    moved = document.add_accessor(np.nan_to_num(shifts[rows]), "morph")
    accessors: dict[int, int] = {}  # of the offsets, by that of the directions
    for piece in block:
        target = {"POSITION": moved}
        for key in [key for key in DIRECTIONS if key in piece.attributes]:
            if (base := piece.attributes[key]) not in accessors:
                before = document.array(base, DIRECTIONS[key])[:, :3]
                after = np.einsum("nij,nj->ni", turns[rows], before)
                after /= np.linalg.norm(after, axis=1, keepdims=True).clip(1e-300)
                accessors[base] = document.add_accessor(after - before, "morph")
            target[key] = accessors[base]
        piece.primitive.setdefault("targets", []).append(target)


def _animate(scene: Scene, names: list[str], times: FloatArray) -> None:
    """Each target fades in and out again. All parts share the one table of weights."""
    animation: Json = {"name": "sequence", "channels": [], "samplers": []}
    nodes = [pieces[0].node for pieces in scene.parts()]
    weights = np.eye(len(times), len(names), -1, np.float32)
    add_channel(scene.document, animation, nodes[0], "weights", Track(times - times[0], weights))
    animation["channels"] = [
        {"sampler": 0, "target": {"node": node, "path": "weights"}} for node in nodes
    ]
    for node in nodes:
        scene.mesh(node)["extras"] = {"targetNames": names}
    scene.document.add("animations", animation)


@dataclass(frozen=True)
class _Spooled:
    """Stands for the bytes of a buffer view, until they are written."""

    spool: IO[bytes]
    start: int
    length: int

    @classmethod
    def of(cls, content: bytes, spool: IO[bytes]) -> Self:
        return cls(spool, spool.seek(0, os.SEEK_END), spool.write(content))

    def __len__(self) -> int:
        return self.length

    def __bytes__(self) -> bytes:
        self.spool.seek(self.start)
        return self.spool.read(self.length)

    def __deepcopy__(self, _: object) -> Self:
        return self
