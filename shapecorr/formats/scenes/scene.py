"""A glTF document that is being edited, whose primitives know their vertices in `load`'s shape."""

from collections import Counter
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.formats.meshes.files import MESH_FORMATS, mesh_file
from shapecorr.formats.meshes.gltf import GltfFile
from shapecorr.formats.meshes.gltf_document import Json, schema_errors
from shapecorr.formats.meshes.gltf_scene import POINTS, mirrors, root_nodes
from shapecorr.formats.output import write_whole
from shapecorr.formats.scenes.gltf_editor import Editor, Use
from shapecorr.shape import Shape

FAR_OFF = 100  # times its own size from the origin, a mesh loses detail in float32


@dataclass
class Piece:
    """One use of a primitive. No other node has its mesh, so it can be changed in place."""

    node: int
    primitive: Json
    vertices: IntArray  # (r,), the shape's vertex in each row of the attributes
    faces: IntArray  # (k,), the shape's triangles that it holds
    corners: IntArray  # (k, 3), their rows, wound as in the shape
    matrices: FloatArray  # (r, 4, 4) or (1, 4, 4), to the shape's frame

    @property
    def attributes(self) -> dict[str, int]:
        return self.primitive["attributes"]

    @property
    def targets(self) -> list[dict[str, int]]:
        return self.primitive.get("targets", [])


class Scene:
    def __init__(self, document: Editor, pieces: list[Piece]) -> None:
        self.document, self.pieces = document, pieces
        self._copied_meshes: dict[int, int] = {}  # by node, the mesh that it shared

    @classmethod
    def read(cls, path: Path) -> Self:
        """The default scene of a glTF file that `load` has accepted."""
        with mesh_file(path) as file, schema_errors():
            assert isinstance(file, GltfFile)
            scene = cls(document := Editor(file.document, str(path)), [])
            if not document.json.get("nodes"):  # then each of its meshes stands alone
                document.json["nodes"] = [{"mesh": k} for k in range(len(document.json["meshes"]))]
                document.json["scenes"] = []
            if not document.json.get("scenes"):
                document.json |= {"scenes": [{"nodes": root_nodes(document)}], "scene": 0}
            scene._unshare_meshes({part.node for part in file.parts})
            ends = np.cumsum([len(part.triangles) for part in file.parts])
            for part, end in zip(file.parts, ends, strict=True):
                primitive = scene.mesh(part.node)["primitives"][part.place]
                indices = np.array(part.block), np.arange(end - len(part.triangles), end)
                scene.pieces += [
                    Piece(part.node, primitive, *indices, part.triangles, part.matrices)
                ]
        return scene

    @classmethod
    def of(cls, shape: Shape, normals: FloatArray) -> Self:
        """A node for each named part. glTF holds no NaN vertices, so their faces are left out."""
        scene = cls(Editor(name=shape.name), [])
        finite = np.all(np.isfinite(shape.vertices), axis=1)
        origin, faces = (
            local_origin(shape.vertices),
            np.flatnonzero(finite[shape.faces].all(axis=1)),
        )
        arrays: dict[str, FloatArray] = {"POSITION": shape.vertices - origin}
        if len(shape.faces) == 0:
            scene._add_part("", origin, arrays, np.flatnonzero(finite), faces, shape.faces)
        parts = np.zeros(len(finite), int) if shape.vertex_parts is None else shape.vertex_parts
        part_of = parts[shape.faces[faces]].max(axis=1)
        for part, name in enumerate(shape.part_names or [Path(shape.name).stem]):
            if len(own := faces[part_of == part]):
                vertices, corners = np.unique(shape.faces[own], return_inverse=True)
                scene._add_part(name, origin, arrays | {"NORMAL": normals}, vertices, own, corners)
        scene.document.json |= {"scenes": [{"nodes": [p.node for p in scene.pieces]}], "scene": 0}
        return scene

    @property
    def nodes(self) -> list[Json]:
        return self.document.json["nodes"]

    def mesh(self, node: int) -> Json:
        return self.document.entry("meshes", self.nodes[node]["mesh"])

    def parents(self) -> dict[int, int]:
        return {child: k for k, node in enumerate(self.nodes) for child in node.get("children", [])}

    def blocks(self) -> list[list[Piece]]:
        """The pieces, grouped with those that share their vertices."""
        return _grouped(self.pieces, lambda piece: (piece.node, piece.attributes["POSITION"]))

    def parts(self) -> list[list[Piece]]:
        """The pieces of each node."""
        return _grouped(self.pieces, lambda piece: piece.node)

    def set_attribute(self, key: str, values: NDArray[Any]) -> None:
        """From (n, k) values at the shape's vertices."""
        for block in self.blocks():
            accessor = self.document.add_accessor(values[block[0].vertices], "attribute")
            for piece in block:
                piece.attributes[key] = accessor

    def set_triangles(self, piece: Piece, corners: IntArray) -> None:
        """(k, 3) rows of its attributes, wound as in the shape."""
        stored = corners[:, [0, 2, 1]] if mirrors(piece.matrices) else corners
        piece.corners, former = corners, piece.primitive.get("indices")
        piece.primitive["indices"] = self.document.add_accessor(stored, "indices", former)
        piece.primitive.pop("mode", None)  # it may have been a strip or a fan

    def divided(self, piece: Piece, labels: IntArray) -> Iterator[tuple[int, Piece]]:
        """Make a primitive of its triangles with each of the (k,) labels. They share vertices."""
        if len(distinct := np.unique(labels).tolist()) == 1:
            yield distinct[0], piece
            return
        pieces = []
        for label in distinct:
            own = labels == label
            pieces += [replace(piece, primitive=deepcopy(piece.primitive), faces=piece.faces[own])]
            self.set_triangles(pieces[-1], piece.corners[own])
        _substitute(self.pieces, piece, pieces)
        _substitute(
            self.mesh(piece.node)["primitives"], piece.primitive, [p.primitive for p in pieces]
        )
        yield from zip(distinct, pieces, strict=True)

    def split_vertices(self, piece: Piece, sides: IntArray) -> IntArray:
        """Let corners share a vertex only if their (k, 3) `sides` agree, as at a seam of the UVs.

        Returns for each vertex a corner that has it, counting three to a triangle.
        """
        keys = piece.corners * (sides.max() + 1) + sides
        _, first, corners = np.unique(keys, return_index=True, return_inverse=True)
        rows = piece.corners.ravel()[first]
        if np.array_equal(rows, np.arange(len(piece.vertices))):
            return first
        for arrays in piece.attributes, *piece.targets:
            use: Use = "attribute" if arrays is piece.attributes else "morph"
            for key, accessor in arrays.items():
                values = self.document.stored(accessor, may_be_zero=True)[rows]
                arrays[key] = self.document.add_accessor(values, use, accessor)
        piece.vertices = piece.vertices[rows]
        piece.matrices = piece.matrices[rows] if len(piece.matrices) > 1 else piece.matrices
        self.set_triangles(piece, corners.reshape(-1, 3))
        return first

    def write(self, path: Path, space: str = "") -> None:
        """As a GLB. `space` is the frame that 3D Slicer names. This ends the editing."""
        for node, shared in self._copied_meshes.items():
            if self.mesh(node) == self.document.entry("meshes", shared):
                self.nodes[node]["mesh"] = shared
        write_whole(path, self.document.encode(space))

    def _unshare_meshes(self, nodes: set[int]) -> None:
        users = Counter(node.get("mesh") for node in self.nodes)
        for node in sorted(nodes, reverse=True):
            if users[shared := self.nodes[node]["mesh"]] > 1:
                users[shared] -= 1
                self._copied_meshes[node] = shared
                self.nodes[node]["mesh"] = self.document.add("meshes", deepcopy(self.mesh(node)))

    def _add_part(
        self,
        name: str,
        origin: FloatArray,
        arrays: dict[str, FloatArray],
        vertices: IntArray,
        faces: IntArray,
        corners: IntArray,
    ) -> None:
        add, named = self.document.add_accessor, {"name": name} if name else {}
        attributes = {key: add(values[vertices], "attribute") for key, values in arrays.items()}
        primitive = {"attributes": attributes, "mode": POINTS}
        node: Json = {
            **named,
            "mesh": self.document.add("meshes", {**named, "primitives": [primitive]}),
        }
        node |= {"translation": origin.tolist()} if origin.any() else {}
        index, matrices = self.document.add("nodes", node), translation(origin)[None]
        self.pieces.append(Piece(index, primitive, vertices, faces, corners, matrices))
        if len(faces):
            self.set_triangles(self.pieces[-1], corners.reshape(-1, 3))


def is_gltf(path: Path) -> bool:
    return MESH_FORMATS.get(path.suffix.lower()) is GltfFile


def local_origin(points: FloatArray) -> FloatArray:
    """Their middle, if they lie too far from the origin for float32. Or else the origin."""
    center, reach = near_enough(points)
    return center * (np.abs(center).max() > reach)


def near_enough(points: FloatArray) -> tuple[FloatArray, float]:
    """Their middle, and how far from it the origin of float32 coordinates may lie."""
    points = points[np.all(np.isfinite(points), axis=1)]
    return np.median(points, axis=0), FAR_OFF * np.ptp(points, axis=0).max()


def translation(offset: FloatArray) -> FloatArray:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def _grouped(pieces: list[Piece], key: Callable[[Piece], Any]) -> list[list[Piece]]:
    groups: dict[Any, list[Piece]] = {}
    for piece in pieces:
        groups.setdefault(key(piece), []).append(piece)
    return list(groups.values())


def _substitute(items: list[Any], old: Any, new: list[Any]) -> None:
    place = next(index for index, each in enumerate(items) if each is old)
    items[place : place + 1] = new
