"""A glTF scene whose primitives know their vertices in the shape that `load` gives."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.formats.meshes.files import MESH_FORMATS, mesh_file
from shapecorr.formats.meshes.gltf import GltfFile
from shapecorr.formats.meshes.gltf_document import Json, schema_errors
from shapecorr.formats.meshes.gltf_scene import TRIANGLES, Part
from shapecorr.formats.scenes.gltf_links import linked, write_glb
from shapecorr.shape import Shape

FAR_OFF = 100  # times its own size from the origin, a mesh loses detail in float32


@dataclass
class Piece:
    """One use of a primitive, which is its own to change."""

    node: Json
    primitive: Json
    vertices: IntArray  # (r,), the shape's vertex in each row of the attributes
    faces: IntArray  # (k,), the shape's triangles that it holds
    corners: IntArray  # (k, 3), their rows, wound as in the shape
    matrices: FloatArray  # (r, 4, 4) or (1, 4, 4), to the shape's frame

    def subset(self, chosen: IntArray, sides: IntArray) -> tuple["Piece", IntArray]:
        """Of some triangles, whose corners share a row only if their (c, 3) `sides` agree.

        Also the corner that each new row comes from.
        """
        keys = self.corners[chosen] * (sides.max() + 1) + sides
        _, first, corners = np.unique(keys, return_index=True, return_inverse=True)
        rows = self.corners[chosen].ravel()[first]
        primitive: Json = self.primitive | {"attributes": _rows(self.primitive["attributes"], rows)}
        if "targets" in primitive:
            primitive["targets"] = [_rows(each, rows) for each in primitive["targets"]]
        matrices = self.matrices[rows] if len(self.matrices) > 1 else self.matrices
        ends = self.vertices[rows], self.faces[chosen], corners.reshape(-1, 3)
        return Piece(self.node, primitive, *ends, matrices).wound(), first

    def wound(self) -> Self:
        """With the indices that give its `corners`, through a transform that may mirror."""
        if len(self.corners):
            mirrors = (np.linalg.det(self.matrices[:, :3, :3]) < 0).mean() > 0.5
            corners = self.corners[:, [0, 2, 1]] if mirrors else self.corners
            self.primitive |= {"mode": TRIANGLES, "indices": corners.reshape(-1, 1)}
        return self

    def move(self, points: FloatArray, turns: FloatArray, matrices: FloatArray) -> None:
        """To (r, 3) points in the shape's frame, which new `matrices` lead to.

        Normals, tangents and morph targets follow the (r, 3, 3) linear maps of their surroundings.
        """
        inward = np.linalg.pinv(matrices[:, :3, :3])
        linear = inward @ turns @ self.matrices[:, :3, :3]
        normal = np.linalg.pinv(linear).mT
        normal *= np.abs(np.linalg.det(linear))[:, None, None] ** (1 / 3)
        maps = {"POSITION": linear, "NORMAL": normal, "TANGENT": linear}
        if targets := self.primitive.get("targets"):
            self.primitive["targets"] = [
                {key: _times(maps[key], each) if key in maps else each for key, each in t.items()}
                for t in targets
            ]
        own = self.primitive["attributes"] = dict(self.primitive["attributes"])
        own["POSITION"] = _times(inward, np.nan_to_num(points) - matrices[:, :3, 3])
        for key in own.keys() & {"NORMAL", "TANGENT"}:
            turned = _times(maps[key], own[key][:, :3])
            turned[~turned.any(axis=1), 0] = 1
            turned /= np.linalg.norm(turned, axis=1, keepdims=True)
            sides = own[key][:, 3:] * np.where(np.linalg.det(linear) < 0, -1, 1)[:, None]
            own[key] = np.hstack([turned, sides])
        self.matrices = matrices
        self.wound()


@dataclass
class Scene:
    root: Json  # as `linked` gives it
    pieces: list[Piece]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Of a glTF file that `load` has accepted."""
        with mesh_file(path) as file, schema_errors():
            assert isinstance(file, GltfFile)
            root = linked(file.document, str(path))
            if not root["nodes"]:  # then each of its meshes stands alone
                meshes = range(len(file.document.json["meshes"]))
                file.document.json["nodes"] = [{"mesh": each} for each in meshes]
                root = linked(file.document, str(path))
            ends = np.cumsum([len(part.triangles) for part in file.parts])
            pieces = [_piece(root, *each) for each in zip(file.parts, ends, strict=True)]
        if not root["scenes"]:
            children = {id(child) for node in root["nodes"] for child in node.get("children", [])}
            root["scenes"] = [{"nodes": [n for n in root["nodes"] if id(n) not in children]}]
        return cls(root, pieces)

    @classmethod
    def of(cls, shape: Shape, normals: FloatArray) -> Self:
        """A node for each named part. glTF holds no NaN vertices, so their faces are left out."""
        finite = np.all(np.isfinite(shape.vertices), axis=1)
        faces = np.flatnonzero(finite[shape.faces].all(axis=1))
        center = np.median(shape.vertices[finite], axis=0)
        center *= np.abs(center).max() > FAR_OFF * np.ptp(shape.vertices[finite], axis=0).max()
        matrix, attributes = np.eye(4), {"POSITION": shape.vertices - center, "NORMAL": normals}
        matrix[:3, 3] = center
        every = np.arange(len(finite)), np.arange(len(shape.faces)), shape.faces
        whole = Piece({}, {"attributes": attributes}, *every, matrix[None])

        parts = np.zeros(len(finite), int) if shape.vertex_parts is None else shape.vertex_parts
        part_of, pieces = parts[shape.faces[faces]].max(axis=1), []
        for part, name in enumerate(shape.part_names or [Path(shape.name).stem]):
            if len(own := faces[part_of == part]):
                node = {"name": name, "mesh": {"name": name}, "translation": center.tolist()}
                pieces.append(replace(whole, node=node).subset(own, 0 * shape.faces[own])[0])
        if len(shape.faces) == 0:
            node = {"mesh": {}, "translation": center.tolist()}
            points = {"attributes": {"POSITION": attributes["POSITION"][finite]}, "mode": 0}
            pieces = [replace(whole, node=node, primitive=points, vertices=np.flatnonzero(finite))]
        return cls({"scenes": [{"nodes": [piece.node for piece in pieces]}], "scene": 0}, pieces)

    def write(self, path: Path, space: str = "") -> None:
        """`space` is the frame that 3D Slicer names."""
        for piece in self.pieces:
            piece.node["mesh"] = piece.node["mesh"] | {"primitives": []}
        for piece in self.pieces:
            piece.node["mesh"]["primitives"].append(piece.primitive)
        asset = {key: each for key, each in self.root.get("asset", {}).items() if key != "extras"}
        asset |= {"extras": {"frame": f"SPACE={space}"}} if space else {}
        write_glb(path, self.root | {"asset": asset})


def is_gltf(path: Path) -> bool:
    return MESH_FORMATS.get(path.suffix.lower()) is GltfFile


def _piece(root: Json, part: Part, end: int) -> Piece:
    node = root["nodes"][part.node]
    primitive = dict(node["mesh"]["primitives"][part.place])
    primitive["attributes"] = dict(primitive["attributes"])
    faces = np.arange(end - len(part.triangles), end)
    return Piece(node, primitive, np.array(part.block), faces, part.triangles, part.matrices)


def _rows(arrays: dict[str, NDArray[Any]], rows: IntArray) -> dict[str, NDArray[Any]]:
    return {key: values[rows] for key, values in arrays.items()}


def _times(matrices: FloatArray, vectors: FloatArray) -> FloatArray:
    return (matrices @ vectors[..., None])[..., 0]
