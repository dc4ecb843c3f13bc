"""The skinned meshes and the clips of a binary glTF file, as far as the open characters need."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from shapecorr.arrays import FloatArray
from tools.bodies.mesh import Mesh, unit
from tools.bodies.skeleton import Figure

# For each bone that moves, (k, 3, 3) turns from rest, in the world's axes, at even times.
Clip = dict[str, FloatArray]

FRAMES_PER_CLIP = 24
TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
NO_TURN = (0, 0, 0, 1)


class Character:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        self._document, self._buffer = json.loads(data[20 : 20 + length]), data[28 + length :]
        self._nodes = self._document["nodes"]
        self._parents = {
            child: index
            for index, node in enumerate(self._nodes)
            for child in node.get("children", [])
        }

    def figure(self) -> Figure:
        """At rest. The skin is as modelled: in pieces, perhaps open, and split at seams."""
        skin = self._document["skins"][0]
        joints = skin["joints"]
        placements = np.array([self._placement(joint) for joint in joints])
        binds = placements @ self._read(skin["inverseBindMatrices"]).reshape(-1, 4, 4).mT

        meshes = [self._document["meshes"][node["mesh"]] for node in self._nodes if "skin" in node]
        primitives = [primitive for mesh in meshes for primitive in mesh["primitives"]]
        positions, bones, shares = (
            [self._read(primitive["attributes"][name]) for primitive in primitives]
            for name in ("POSITION", "JOINTS_0", "WEIGHTS_0")
        )
        firsts = np.cumsum([0, *map(len, positions)])
        faces = [
            first + self._read(primitive["indices"]).astype(np.int64).reshape(-1, 3)
            for first, primitive in zip(firsts[:-1], primitives, strict=True)
        ]
        share = np.vstack(shares) / np.vstack(shares).sum(axis=1, keepdims=True)
        entries = (np.arange(firsts[-1]).repeat(4), np.vstack(bones).ravel())
        weights = sparse.csr_array((share.ravel(), entries), (firsts[-1], len(joints)))
        maps = (weights @ binds.reshape(-1, 16)).reshape(-1, 4, 4)
        vertices = np.einsum("nij,nj->ni", maps[:, :3, :3], np.vstack(positions)) + maps[:, :3, 3]

        ranks = {joint: rank for rank, joint in enumerate(joints)}
        # A figure has one root, so any other hangs from the first.
        parents = [ranks.get(self._parents.get(joint), 0) for joint in joints[1:]]
        return Figure(
            skin=Mesh(vertices, np.vstack(faces)),
            joints=placements[:, :3, 3],
            bones=[self._nodes[joint]["name"] for joint in joints],
            parents=np.array([-1, *parents]),
            weights=weights,
        )

    def props(self) -> Iterator[tuple[Mesh, str]]:
        """The meshes that have no skin, such as hats, each with the bone that it hangs from."""
        for index, node in enumerate(self._nodes):
            if "mesh" in node and "skin" not in node:
                placement, bone = self._placement(index), self._nodes[self._parents[index]]["name"]
                for primitive in self._document["meshes"][node["mesh"]]["primitives"]:
                    points = self._read(primitive["attributes"]["POSITION"]) @ placement[:3, :3].T
                    faces = self._read(primitive["indices"]).astype(np.int64).reshape(-1, 3)
                    yield Mesh(points + placement[:3, 3], faces), bone

    def clips(self) -> list[Clip]:
        """In the world's axes, a clip also fits another character whose bones are named alike."""
        return [self._clip(animation) for animation in self._document.get("animations", [])]

    def _clip(self, animation: dict) -> Clip:
        clip = {}
        duration = max(self._read(sampler["input"]).max() for sampler in animation["samplers"])
        for channel in animation["channels"]:
            if channel["target"]["path"] == "rotation":
                node, sampler = channel["target"]["node"], animation["samplers"][channel["sampler"]]
                times, keys = self._read(sampler["input"])[:, 0], self._read(sampler["output"])
                shown = np.searchsorted(times, np.linspace(0, duration, FRAMES_PER_CLIP))
                rest = Rotation.from_quat(self._nodes[node].get("rotation", NO_TURN))
                turns = rest.inv() * Rotation.from_quat(keys[shown.clip(max=len(keys) - 1)])
                axes = unit(self._placement(node)[:3, :3].T)
                clip[self._nodes[node]["name"]] = axes.T @ turns.as_matrix() @ axes
        return clip

    def _placement(self, index: int) -> FloatArray:
        """(4, 4): from a node at rest to the world."""
        node, local = self._nodes[index], np.eye(4)
        local[:3, :3] = Rotation.from_quat(node.get("rotation", NO_TURN)).as_matrix()
        local[:3, :3] *= node.get("scale", 1)
        local[:3, 3] = node.get("translation", 0)
        return self._placement(self._parents[index]) @ local if index in self._parents else local

    def _read(self, index: int) -> np.ndarray:
        accessor = self._document["accessors"][index]
        view = self._document["bufferViews"][accessor["bufferView"]]
        kind, width = np.dtype(TYPES[accessor["componentType"]]), WIDTHS[accessor["type"]]
        offset = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        strides = (view.get("byteStride", width * kind.itemsize), kind.itemsize)
        return np.ndarray((accessor["count"], width), kind, self._buffer, offset, strides)
