"""A shape as a glTF scene, with all else that its file holds."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.correspondence.surface_map import seamless
from shapecorr.errors import InputError, warn
from shapecorr.formats.materials.appearance import to_linear
from shapecorr.formats.meshes.files import mesh_file
from shapecorr.formats.scenes.attributes import vertex_colors
from shapecorr.formats.scenes.rig import Rig
from shapecorr.formats.scenes.scene import Scene, is_gltf
from shapecorr.formats.scenes.textured import painted, read_layout, read_paints
from shapecorr.formats.scenes.textured_glb import paint_scene
from shapecorr.geometry.repair.cleaning import normalized
from shapecorr.geometry.triangles import vertex_normals
from shapecorr.inputs import ShapeLike
from shapecorr.shape import Shape
from shapecorr.workflows.given_map import mesh_file_of


def bare_scene(given: ShapeLike, shape: Shape) -> Scene:
    """Of a glTF file, all of it. Of anything else, its named parts."""
    path = mesh_file_of(given)
    return Scene.read(path) if path and is_gltf(path) else Scene.of(shape, smooth_normals(shape))


def whole_scene(given: ShapeLike, shape: Shape) -> Scene:
    """With the UVs, materials and vertex colours of any format."""
    scene, path = bare_scene(given, shape), mesh_file_of(given)
    if path is None or is_gltf(path):
        return scene
    layout, has_image = read_layout(path, len(shape.faces)), False
    try:
        paints = read_paints(path, layout)[0]
        has_image = any(paint.image for paint in paints)
        if len(shape.faces) and (layout.unwrapped.any() or any(layout.names)):
            paint_scene(scene, painted(path, layout, paints))
    except InputError as error:
        cause = str(error).partition(". ")[0]
        warn(f"{cause}. Its materials are not carried.")
        if layout.unwrapped.any():
            paint_scene(scene, layout.unpainted())
    if not has_image and (colors := vertex_colors(path)) is not None:
        color_scene(scene, colors)
    return scene


def warn_of_flattening(given: ShapeLike, output: Path) -> None:
    """For an output that is no GLB."""
    if (path := mesh_file_of(given)) and is_gltf(path):
        with mesh_file(path) as file:
            lost = file.belongings()
        if lost:
            message = f"{output}: cannot hold the {', '.join(lost)} of {path}. Write a .glb."
            warn(message)


def check_rig(rig: Rig, shape: Shape) -> None:
    flat = (np.linalg.det(rig.skeleton.placements) == 0) & (rig.weights.sum(axis=0) > 0)
    if flat.any():
        raise InputError(
            f"{shape.name}: the joint {rig.skeleton.names[flat.argmax()]!r} has a scale of zero, "
            "so what it holds has no shape to carry. Export it at a scale of one."
        )


def warn_of_strays(scene: Scene, rig: Rig, shape: Shape) -> None:
    """A rig that is bound anew keeps only the nodes that it holds."""
    kept = cameras_and_lights(rig.skeleton.belongings)
    for kind, count in cameras_and_lights(scene.root["nodes"]).items():
        if count > kept[kind]:
            message = f"{shape.name}: {kind} that hang from no joint are not carried."
            warn(message)


def cameras_and_lights(nodes: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    return {
        "cameras": sum("camera" in node for node in nodes),
        "lights": sum("KHR_lights_punctual" in node.get("extensions", {}) for node in nodes),
    }


def color_scene(scene: Scene, colors: np.ndarray) -> None:
    """From (n, 3) or (n, 4) sRGB bytes."""
    linear = np.hstack([to_linear(colors[:, :3] / 255), colors[:, 3:] / 255])
    for piece in scene.pieces:
        piece.primitive["attributes"]["COLOR_0"] = linear[piece.vertices]


def smooth_normals(shape: Shape) -> FloatArray:
    if len(shape.faces) == 0:
        return np.zeros_like(shape.vertices)
    leader = seamless(shape)
    return vertex_normals(normalized(shape.vertices)[0], leader[shape.faces])[leader]
