"""A glTF scene flattened into one mesh, in world coordinates."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.limits import MOST_SCENE_PARTS, check_counts
from shapecorr.formats.meshes.base import NO_FACES, damaged
from shapecorr.formats.meshes.polygons import split_into_fans
from shapecorr.formats.scenes.gltf_document import Document, Json

POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = range(7)


class Part(NamedTuple):
    """One use of a primitive."""

    primitive: Json
    block: range  # its vertices among those of the scene
    triangles: IntArray  # (k, 3), counted from the start of the block


def flatten(document: Document) -> tuple[FloatArray, list[Part]]:
    """Nodes come depth first, each before its children, and primitives in the file's order."""
    vertices: list[FloatArray] = []
    parts: list[Part] = []
    total, placed = 0, list(_placed_meshes(document))
    _check_size(document, [mesh["primitives"] for mesh, _ in placed])
    for mesh, transform in placed:
        linear, translation = transform[:3, :3], transform[:3, 3]
        mirrored = np.linalg.det(linear) < 0
        # Primitives that differ only in material often share one list of positions.
        blocks: dict[int, range] = {}
        for primitive in mesh["primitives"]:
            accessor = primitive["attributes"].get("POSITION")
            if accessor is None:
                continue
            if accessor not in blocks:
                points = document.array(accessor, "VEC3").astype(np.float64)
                # Even the identity would spread one NaN coordinate over its whole row.
                moved = points if (linear == np.eye(3)).all() else points @ linear.T
                vertices.append(moved + translation)
                blocks[accessor] = range(total, total + len(points))
                total += len(points)
            block = blocks[accessor]
            triangles = _triangles(document, primitive, len(block))
            parts.append(Part(primitive, block, triangles[:, [0, 2, 1]] if mirrored else triangles))
    if not vertices:
        raise InputError("holds no mesh in its scene. Export it again with the mesh selected.")
    return np.concatenate(vertices), parts


def _check_size(document: Document, meshes: list[list[Json]]) -> None:
    """A small file can place a large mesh any number of times."""
    if sum(map(len, meshes)) > MOST_SCENE_PARTS:
        raise InputError(f"has over {MOST_SCENE_PARTS:,} parts. Join them, and export it again.")

    def rows(accessor: int | None) -> int:
        return 0 if accessor is None else max(0, document.entry("accessors", accessor)["count"])

    vertices = triangles = 0
    for primitives in meshes:
        positions = [primitive["attributes"].get("POSITION") for primitive in primitives]
        vertices += sum(map(rows, set(positions)))
        for primitive, position in zip(primitives, positions, strict=True):
            corners, mode = rows(primitive.get("indices", position)), primitive.get("mode")
            triangles += corners if mode in (TRIANGLE_STRIP, TRIANGLE_FAN) else corners // 3
    check_counts(vertices, triangles)


def _placed_meshes(document: Document) -> Iterator[tuple[Json, FloatArray]]:
    """Each use of a mesh, with its (4, 4) transform to world coordinates."""
    nodes = document.json.get("nodes", [])
    if not nodes:
        yield from ((mesh, np.eye(4)) for mesh in document.json.get("meshes", []))
        return
    if document.json.get("scenes"):
        roots = document.entry("scenes", document.json.get("scene", 0)).get("nodes", [])
    else:
        children = {child for node in nodes for child in node.get("children", [])}
        roots = [index for index in range(len(nodes)) if index not in children]

    pending = [(index, np.eye(4)) for index in reversed(roots)]
    visited = set()
    while pending:
        index, parent = pending.pop()
        if index in visited:
            raise damaged(f"node {index} has two parents or is its own ancestor")
        visited.add(index)
        node = document.entry("nodes", index)
        if "EXT_mesh_gpu_instancing" in node.get("extensions", {}):
            raise InputError("uses GPU instancing, which is not read. Export it again without.")
        transform = parent @ _local_transform(node)
        if "mesh" in node:
            yield document.entry("meshes", node["mesh"]), transform
        pending += [(child, transform) for child in reversed(node.get("children", []))]


def _local_transform(node: Json) -> FloatArray:
    if "matrix" in node:
        return np.array(node["matrix"], np.float64).reshape(4, 4).T  # stored by columns
    x, y, z, w = node.get("rotation", (0, 0, 0, 1))
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]], np.float64)
    rotation = np.eye(3) + 2 / (x * x + y * y + z * z + w * w) * (w * cross + cross @ cross)
    transform = np.eye(4)
    transform[:3, :3] = rotation * node.get("scale", 1)
    transform[:3, 3] = node.get("translation", 0)
    return transform


def _triangles(document: Document, primitive: Json, vertex_count: int) -> IntArray:
    if "indices" in primitive:
        corners = document.array(primitive["indices"], "SCALAR").ravel().astype(np.int64)
    else:
        corners = np.arange(vertex_count)
    # Once primitives are joined, a stray index would land on another primitive's vertex.
    stray = corners[(corners < 0) | (corners >= vertex_count)]
    if len(stray):
        raise damaged(f"a primitive with {vertex_count} vertices uses vertex {stray[0]}")

    mode = primitive.get("mode", TRIANGLES)
    if mode in (POINTS, LINES, LINE_LOOP, LINE_STRIP):
        return NO_FACES
    if mode == TRIANGLES and len(corners) % 3 == 0:
        return corners.reshape(-1, 3)
    if mode == TRIANGLE_FAN:
        return split_into_fans(corners, np.array([len(corners)]))
    if mode == TRIANGLE_STRIP:
        first = np.arange(len(corners) - 2)
        odd = first % 2  # every other triangle of a strip is wound backwards
        return corners[np.column_stack([first, first + 1 + odd, first + 2 - odd])]
    raise damaged(f"a primitive of mode {mode} with {len(corners)} corners is not whole triangles")
