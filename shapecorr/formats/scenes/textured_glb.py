"""Paint a scene: give its primitives new materials, and if need be new UVs."""

from collections import Counter
from copy import deepcopy

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.formats.materials.appearance import Appearance, to_linear
from shapecorr.formats.meshes.gltf_document import Json
from shapecorr.formats.meshes.gltf_materials import texture_references
from shapecorr.formats.scenes.gltf_editor import remove_extensions
from shapecorr.formats.scenes.gltf_material_writing import MaterialWriter
from shapecorr.formats.scenes.gltf_references import VARIANTS
from shapecorr.formats.scenes.scene import Piece, Scene


def paint_scene(scene: Scene, look: Appearance, *, new_uvs: bool = True) -> None:
    """Without `new_uvs`, those of `look` are the scene's own, and no vertex changes.

    A baked look lies over each former material, which keeps what the look does not have.
    """
    document, writer = scene.document, MaterialWriter(scene.document)
    pieces = [piece for piece in scene.pieces if len(piece.faces)]
    users = Counter(primitive.get("material") for primitive in document.primitives())
    users -= Counter(piece.primitive.get("material") for piece in pieces)
    formers = deepcopy(document.json.get("materials", []))
    uvs = _NewUvs(scene, look) if new_uvs else None
    groups: dict[tuple[int, int | None], list[Piece]] = {}
    for whole in pieces:
        _remove_vertex_colors(scene, whole)
        former = whole.primitive.get("material") if look.baked else None
        for slot, piece in scene.divided(whole, look.layout.slots[whole.faces]):
            groups.setdefault((slot, former), []).append(piece)
            if uvs:
                uvs.give(piece)

    for (slot, former), group in sorted(groups.items(), key=lambda each: -_size(each[1])):
        base = None if former is None else deepcopy(formers[former])
        material = writer.material(look, slot, _untextured(base) if base and new_uvs else base)
        if not all("TANGENT" in piece.attributes for piece in group):
            writer.ensure_tangent_space(material)
        # In its old place if it can be, where animations and extensions know to find it.
        if former is not None and not users[former]:
            document.json["materials"][index := former] = material
            users[former] = 1
        else:
            index = document.add("materials", material)
        for piece in group:
            piece.primitive["material"] = index


def _size(pieces: list[Piece]) -> int:
    return sum(len(piece.faces) for piece in pieces)


def _untextured(material: Json) -> Json:
    for _, holder, key in texture_references(material):
        del holder[key]
    return material


def _remove_attributes(scene: Scene, piece: Piece, *keys: str) -> None:
    for arrays in piece.attributes, *piece.targets:
        for key in keys:
            arrays.pop(key, None)
        if not arrays:  # a morph target may not be empty
            still = np.zeros((len(piece.vertices), 3))
            arrays["POSITION"] = scene.document.add_shared_accessor(still, "morph")


def _remove_vertex_colors(scene: Scene, piece: Piece) -> None:
    """They would tint the new material. Further sets stay, and need a first: it becomes white."""
    _remove_attributes(scene, piece, "COLOR_0")
    if "COLOR_1" in piece.attributes:
        white = np.ones((len(piece.vertices), 3))
        piece.attributes["COLOR_0"] = scene.document.add_shared_accessor(white, "attribute")


class _NewUvs:
    """Gives pieces the UVs of a look, and the tangents and vertex colours that go with them."""

    def __init__(self, scene: Scene, look: Appearance) -> None:
        self._scene, self._look = scene, look
        uvs, self._corner_uvs = look.layout.shared_uvs()
        self._uvs = uvs * [1, -1] + [0, 1]  # glTF counts from the top

    def give(self, piece: Piece) -> None:
        remove_extensions(piece.primitive, VARIANTS)  # their textures lie in the former UVs
        _remove_attributes(self._scene, piece, "TEXCOORD_0", "TANGENT")
        sides, look = self._corner_uvs[piece.faces], self._look
        at_corners: dict[str, FloatArray] = {"TEXCOORD_0": self._uvs[sides]}
        if look.layout.tangents is not None and "NORMAL" in piece.attributes:
            at_corners["TANGENT"] = self._tangents(piece, look.layout.tangents[piece.faces])
            sides = 2 * sides + (at_corners["TANGENT"][..., 3] < 0)
        if look.corner_colors is not None:
            at_corners["COLOR_0"] = to_linear(look.corner_colors[piece.faces, :, :3] / 255)
        first = self._scene.split_vertices(piece, sides)
        for key, values in at_corners.items():
            rows = values.reshape(sides.size, -1)[first]
            piece.attributes[key] = self._scene.document.add_accessor(rows, "attribute")

    def _tangents(self, piece: Piece, frames: FloatArray) -> FloatArray:
        """(k, 3, 4) as glTF has them, from (k, 3, 2, 3) tangents and bitangents of the shape."""
        inward = np.linalg.pinv(piece.matrices[:, :3, :3])
        local = frames @ (inward[piece.corners] if len(inward) > 1 else inward).mT
        normals = self._scene.document.array(piece.attributes["NORMAL"], "VEC3")[piece.corners]
        tangents = local[:, :, 0] - np.vecdot(local[:, :, 0], normals)[..., None] * normals
        tangents[~tangents.any(axis=2), 0] = 1
        tangents /= np.linalg.norm(tangents, axis=2, keepdims=True)
        sides = np.where(np.vecdot(np.cross(normals, tangents), local[:, :, 1]) < 0, -1, 1)
        return np.dstack([tangents, sides])
