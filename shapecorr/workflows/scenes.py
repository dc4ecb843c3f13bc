"""A shape as a glTF scene, with all else that its file holds."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.correspondence.surface_map import seamless
from shapecorr.errors import InputError, warn
from shapecorr.formats.meshes.files import mesh_file
from shapecorr.formats.output import PathLike
from shapecorr.formats.output_folder import DefaultName, OutputFile
from shapecorr.formats.scenes.attributes import vertex_colors
from shapecorr.formats.scenes.gltf_attributes import set_colors
from shapecorr.formats.scenes.rig import Rig
from shapecorr.formats.scenes.scene import Scene, is_gltf
from shapecorr.formats.scenes.textured import painted, read_layout, read_paints
from shapecorr.formats.scenes.textured_glb import paint_scene
from shapecorr.geometry.repair.cleaning import normalized
from shapecorr.geometry.triangles import vertex_normals
from shapecorr.inputs import ShapeLike
from shapecorr.shape import Shape
from shapecorr.workflows.given_map import files_named, mesh_file_of


def glb_with_preview(
    output: PathLike | None, target: Shape, kind: str, inputs: Iterable[object]
) -> tuple[OutputFile, str]:
    """By default TARGET_KIND.glb. Also the name of the picture beside it."""
    path = Path(output := output or DefaultName(f"{Path(target.name).stem}_{kind}.glb"))
    if path.suffix.lower() != ".glb":
        raise InputError(f"{path}: skins and morph targets are written to a .glb. Use that suffix.")
    outputs = OutputFile(output, files_named(*inputs))
    outputs.check(picture := f"{path.stem}_preview.png")
    return outputs, picture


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
        set_colors(scene, colors)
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


def warn_of_unknown_extensions(scene: Scene, change: str) -> None:
    """After a `change` to what they may describe."""
    if names := ", ".join(scene.document.unknown_extensions):
        message = (
            f"{scene.document.name}: its extensions {names} are kept, but not adapted to {change}."
        )
        warn(message)


def smooth_normals(shape: Shape) -> FloatArray:
    if len(shape.faces) == 0:
        return np.zeros_like(shape.vertices)
    leader = seamless(shape)
    return vertex_normals(normalized(shape.vertices)[0], leader[shape.faces])[leader]
