"""Plays a GLB file as the glTF specification says, with none of shapecorr's code."""

import json
import struct
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Player:
    def __init__(self, path):
        data = Path(path).read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        self.json, self.buffer = json.loads(data[20 : 20 + length]), data[28 + length :]

    def array(self, index):
        accessor = self.json["accessors"][index]
        shape, kind = (accessor["count"], WIDTHS[accessor["type"]]), accessor["componentType"]
        values = self._rows(accessor, kind, shape) if "bufferView" in accessor else np.zeros(shape)
        if sparse := accessor.get("sparse"):
            count, where = sparse["count"], sparse["indices"]
            rows = self._rows(where, where["componentType"], (count, 1))[:, 0]
            values[rows] = self._rows(sparse["values"], kind, (count, shape[1]))
        return values

    def view(self, index):
        view = self.json["bufferViews"][index]
        return self.buffer[view.get("byteOffset", 0) :][: view["byteLength"]]

    def image(self, reference):
        """The bytes that a material's reference to a texture leads to."""
        texture = self.json["textures"][reference["index"]]
        (source,) = [
            t["source"] for t in (texture, *texture.get("extensions", {}).values()) if "source" in t
        ]
        return self.view(self.json["images"][source]["bufferView"])

    def placements(self, clip=None, time=0.0):
        """Each node as it is at that time, and its matrix."""
        nodes, matrices = [dict(node) for node in self.json["nodes"]], {}
        animation = {} if clip is None else self.json["animations"][clip]
        for channel in animation.get("channels", []):
            sampler, target = animation["samplers"][channel["sampler"]], channel["target"]
            if "node" not in target:
                continue
            times, rows = (
                self.array(sampler["input"])[:, 0],
                1 + 2 * (sampler.get("interpolation") == "CUBICSPLINE"),
            )
            keys = self.array(sampler["output"]).reshape(len(times), rows, -1)[:, rows // 2]
            latest = max(0, np.searchsorted(times, time, "right") - 1)  # it shows whole keys
            nodes[target["node"]][target["path"]] = keys[latest]
        pending = [(index, np.eye(4)) for index in self.json["scenes"][0]["nodes"][::-1]]
        while pending:
            index, parent = pending.pop()
            node, local = nodes[index], np.eye(4)
            turn = Rotation.from_quat(node.get("rotation", [0, 0, 0, 1])).as_matrix()
            local[:3, :3], local[:3, 3] = turn * node.get("scale", 1), node.get("translation", 0)
            local = np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else local
            matrices[index] = parent @ local
            pending += [(child, matrices[index]) for child in node.get("children", [])[::-1]]
        return nodes, matrices

    def placement(self, name):
        nodes, matrices = self.placements()
        return next(matrix for at, matrix in matrices.items() if nodes[at].get("name") == name)

    def joints(self):
        nodes, matrices = self.placements()
        return {nodes[j]["name"]: matrices[j][:3, 3] for j in self.json["skins"][0]["joints"]}

    def vertices(self, clip=None, time=0.0):
        nodes, matrices = self.placements(clip, time)
        return np.vstack(
            [self._placed(p, nodes[at], matrices[at], matrices) for at, p in self._shown()]
        )

    def attribute(self, key):
        """At all the vertices."""
        return np.vstack([self.array(each["attributes"][key]) for _, each in self._shown()])

    def _shown(self):
        """Nodes and their primitives, less those that repeat another's vertices."""
        nodes, matrices = self.placements()
        for at in (at for at in matrices if "mesh" in nodes[at]):
            primitives = self.json["meshes"][nodes[at]["mesh"]]["primitives"]
            for primitive in {each["attributes"]["POSITION"]: each for each in primitives}.values():
                yield at, primitive

    def _placed(self, primitive, node, matrix, matrices):
        own = {key: self.array(index) for key, index in primitive["attributes"].items()}
        points = own["POSITION"].astype(float)
        for weight, target in zip(node.get("weights", []), primitive.get("targets", [])):  # noqa: B905
            points += weight * self.array(target["POSITION"])
        if "skin" in node:
            skin = self.json["skins"][node["skin"]]
            joints = np.array([matrices[joint] for joint in skin["joints"]])
            if "inverseBindMatrices" in skin:
                joints = joints @ self.array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).mT
            which, shares = (
                np.hstack([own[key] for key in sorted(own) if key.startswith(kind)])
                for kind in ("JOINTS_", "WEIGHTS_")
            )
            shares = shares / shares.sum(axis=1, keepdims=True, dtype=float)  # they may be bytes
            matrix = np.einsum("nk,nkij->nij", shares, joints[which])
        return (matrix[..., :3, :3] @ points[..., None])[..., 0] + matrix[..., :3, 3]

    def _rows(self, source, kind, shape):
        view, dtype = self.json["bufferViews"][source["bufferView"]], np.dtype(TYPES[kind])
        start = view.get("byteOffset", 0) + source.get("byteOffset", 0)
        strides = view.get("byteStride", shape[1] * dtype.itemsize), dtype.itemsize
        return np.ndarray(shape, dtype, self.buffer, start, strides).copy()
