"""A glTF scene flattened into one mesh, in world coordinates."""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.limits import MOST_SCENE_PARTS, check_counts
from shapecorr.formats.meshes.base import NO_FACES, damaged
from shapecorr.formats.meshes.gltf_document import Document, Json
from shapecorr.formats.polygons import split_into_fans

POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = range(7)


class Part(NamedTuple):
    """One use of a primitive."""

    name: str  # of its node, or else of its mesh
    node: int  # or its mesh, in a file that has no nodes
    place: int  # among the primitives of its mesh
    primitive: Json
    matrices: FloatArray  # (n, 4, 4) or (1, 4, 4), to world coordinates
    block: range  # its vertices among those of the scene
    triangles: IntArray  # (k, 3), counted from the start of the block


def flatten(document: Document) -> tuple[FloatArray, list[Part]]:
    """Nodes come depth first, each before its children, and primitives in the file's order."""
    vertices: list[FloatArray] = []
    parts: list[Part] = []
    total, nodes = 0, list(_scene(document))
    meshes = [document.entry("meshes", node["mesh"]) for _, node, _ in nodes]
    _check_size(document, [mesh["primitives"] for mesh in meshes])
    joints = cache(partial(_joint_matrices, document))
    for (index, node, transform), mesh in zip(nodes, meshes, strict=True):
        # Primitives that differ only in material often share one list of positions.
        blocks: dict[int, tuple[range, bool, FloatArray]] = {}
        for place, primitive in enumerate(mesh["primitives"]):
            attributes = primitive["attributes"]
            if (accessor := attributes.get("POSITION")) is None:
                continue
            if accessor not in blocks:
                points = document.array(accessor, "VEC3").astype(np.float64)
                matrices = (
                    _blended(document, attributes, joints(node["skin"]))
                    if is_skinned(node, primitive)
                    else transform[None]
                )
                vertices.append(_moved(points, matrices))
                blocks[accessor] = range(total, total + len(points)), mirrors(matrices), matrices
                total += len(points)
            block, mirrored, matrices = blocks[accessor]
            triangles = _triangles(document, primitive, len(block))
            triangles = triangles[:, [0, 2, 1]] if mirrored else triangles
            name = str(node.get("name") or mesh.get("name", ""))
            parts.append(Part(name, index, place, primitive, matrices, block, triangles))
    if not vertices:
        raise InputError("holds no mesh in its scene. Export it again with the mesh selected.")
    return np.concatenate(vertices), parts


def is_skinned(node: Json, primitive: Json) -> bool:
    return "skin" in node and "JOINTS_0" in primitive["attributes"]


def mirrors(matrices: FloatArray) -> bool:
    """Most of these (n, 4, 4) transforms do, so triangles are stored wound the other way."""
    return bool((np.linalg.det(matrices[:, :3, :3]) < 0).mean() > 0.5)


def influences(document: Document, attributes: Json) -> tuple[IntArray, FloatArray]:
    """(r, 4s) joints of the node's skin and their weights, from all s sets of a primitive."""
    sets = sorted(key.removeprefix("JOINTS_") for key in attributes if key.startswith("JOINTS_"))
    joints, weights = (
        np.hstack([document.array(attributes[kind + each], "VEC4") for each in sets])
        for kind in ("JOINTS_", "WEIGHTS_")
    )
    return joints, weights


def root_nodes(document: Document) -> list[int]:
    children = {child for node in document.json["nodes"] for child in node.get("children", [])}
    return [index for index in range(len(document.json["nodes"])) if index not in children]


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


def _scene(document: Document) -> Iterator[tuple[int, Json, FloatArray]]:
    """Each node that has a mesh, with its (4, 4) transform to world coordinates."""
    if not document.json.get("nodes"):
        count = len(document.json.get("meshes", []))
        yield from ((index, {"mesh": index}, np.eye(4)) for index in range(count))
        return
    roots = None
    if document.json.get("scenes"):
        roots = document.entry("scenes", document.json.get("scene", 0)).get("nodes", [])
    for index, transform in world_transforms(document, roots).items():
        node = document.entry("nodes", index)
        if "EXT_mesh_gpu_instancing" in node.get("extensions", {}):
            raise InputError("uses GPU instancing, which is not read. Export it again without.")
        if "mesh" in node:
            yield index, node, transform


def world_transforms(document: Document, roots: list[int] | None = None) -> dict[int, FloatArray]:
    """Of the nodes from these down, or else of all. They come depth first."""
    roots = root_nodes(document) if roots is None else roots
    found: dict[int, FloatArray] = {}
    pending: list[tuple[int, FloatArray]] = [(index, np.eye(4)) for index in reversed(roots)]
    while pending:
        index, parent = pending.pop()
        if index in found:
            raise damaged(f"node {index} has two parents or is its own ancestor")
        node = document.entry("nodes", index)
        found[index] = parent @ _local_transform(node)
        pending += [(child, found[index]) for child in reversed(node.get("children", []))]
    return found


def _joint_matrices(document: Document, index: int) -> FloatArray:
    """(j, 4, 4), from where a skin was bound to where each of its joints is now."""
    skin, world = document.entry("skins", index), world_transforms(document)
    matrices = np.array([world[joint] for joint in skin["joints"]])
    if "inverseBindMatrices" not in skin:
        return matrices
    by_columns = document.array(skin["inverseBindMatrices"], "MAT4")[: len(matrices)]
    return matrices @ by_columns.reshape(-1, 4, 4).swapaxes(1, 2)


def _blended(document: Document, attributes: Json, joints: FloatArray) -> FloatArray:
    """(n, 4, 4). Only its joints place a skinned mesh, whatever its node's own transform is."""
    total = np.zeros((1, 4, 4))
    for which, weight in zip(*(each.T for each in influences(document, attributes)), strict=True):
        total = total + weight[:, None, None] * joints[np.where(weight > 0, which, 0)]
    unbound = total[:, 3, 3] == 0
    total[unbound] = joints[0]
    return total / total[:, 3:, 3:]


def _moved(points: FloatArray, matrices: FloatArray) -> FloatArray:
    linear, translation = matrices[:, :3, :3], matrices[:, :3, 3]
    if len(linear) > 1:
        return np.einsum("nij,nj->ni", linear, points) + translation
    # Even the identity would spread one NaN coordinate over its whole row.
    return (points if (linear == np.eye(3)).all() else points @ linear[0].T) + translation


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
