"""One shape's texture on another."""

from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Unpack

import numpy as np

from shapecorr.correspondence.surface_map import SurfaceMap
from shapecorr.errors import InputError, held_warnings, warn
from shapecorr.formats.materials.appearance import UNPAINTED, Appearance, Layout, Paint
from shapecorr.formats.meshes.depth_images import Intrinsics
from shapecorr.formats.meshes.gltf_document import schema_errors
from shapecorr.formats.meshes.medical.label_images import Label
from shapecorr.formats.output import PathLike
from shapecorr.formats.output_folder import DefaultName, OutputFile, OutputFolder
from shapecorr.formats.scenes.attributes import vertex_colors
from shapecorr.formats.scenes.scene import Scene, is_gltf
from shapecorr.formats.scenes.textured import painted, read_layout, read_paints
from shapecorr.formats.scenes.textured_glb import paint_scene
from shapecorr.formats.scenes.textured_obj import obj_files, signed_files, textured_obj
from shapecorr.geometry.repair.cleaning import normalized
from shapecorr.geometry.triangles import face_areas
from shapecorr.inputs import ShapeLike, as_shape
from shapecorr.matching.given import MapLike
from shapecorr.progress import Progress, silent
from shapecorr.shape import Shape
from shapecorr.transfer.baking import bake
from shapecorr.transfer.carried_uvs import carry_uvs
from shapecorr.transfer.checker import checkered
from shapecorr.transfer.sheets import sheets_of
from shapecorr.transfer.tangent_space import tangent_departure
from shapecorr.transfer.texels import uv_areas
from shapecorr.transfer.unwrapping import triangle_by_triangle
from shapecorr.workflows.backward_map import Coverage, backward_map, coverage
from shapecorr.workflows.given_map import files_named, mesh_file_of
from shapecorr.workflows.options import MatchOptions, check_options
from shapecorr.workflows.scenes import (
    bare_scene,
    smooth_normals,
    warn_of_flattening,
    warn_of_unknown_extensions,
)

SIZES = range(16, 8192 + 1)
DEFAULT_SIZES = 1024, 4096  # between these, a baked image is as large as the source's
MANY_CROSSED = 0.3  # of the triangles
NOTABLE_DEPARTURE = 15  # degrees, of a file's tangents from its UVs; smoothing alone gives less


class Textured(Coverage):
    output: Path
    files: list[Path]  # all that were written
    mode: str  # "baked" or "carried"
    checker: bool


def transfer_texture(
    source: ShapeLike,
    target: ShapeLike,
    *,
    output: PathLike | None = None,
    size: int | None = None,
    checker: bool = False,
    replace_uvs: bool = False,
    map: MapLike | None = None,
    progress: Progress = silent,
    **options: Unpack[MatchOptions],
) -> Textured:
    """Write `target` with the materials of `source`, or else with its vertex colours as an image.

    It is baked into the target's UVs if there are any; otherwise the target takes the source's.

    Args:
        source, target: as in `match`, but meshes. Only a path brings its UVs and materials along.
        output: a .glb, in which a glTF target keeps its parts, skin, morph targets and animations;
            or an .obj, which gets MTL and PNG files beside it. By default
            TARGET_textured.obj in the current folder.
        size: the side of a baked image; by default the source's, from 1024 to 4096.
        checker: show the map with a pattern, as happens anyway if the source has no texture.
            The patterned source is written too, as OUTPUT_source.
        replace_uvs: give the target the source's UVs even if it has its own.
        map: a map between the two, in either direction, in place of matching them.
        options: as in `match`. Pins have the source's point first.

    Raises:
        InputError: a file, shape or option cannot be used.
    """
    check_options(options, map)
    reading = options.get("intrinsics"), options.get("label")
    if not (size is None or (isinstance(size, Integral) and size in SIZES)):
        raise InputError(f"size must be a whole number from {SIZES[0]} to {SIZES[-1]}, not {size}.")
    a, b = _as_mesh(source, "the source", *reading), _as_mesh(target, "the target", *reading)
    path = Path(output := output or DefaultName(f"{Path(b.name).stem}_textured.obj"))
    if path.suffix.lower() not in (".obj", ".glb"):
        raise InputError(f"{path}: a textured mesh is an .obj or .glb. Use one of these suffixes.")

    a_layout, b_layout = _layout(source, a), _layout(target, b)
    try:
        look = None if checker else _own_look(source, a, a_layout)
    except InputError as error:
        raise InputError(f"{error} Or give 'transfer texture' --checker.") from None
    source_copy = None if look else path.with_stem(f"{path.stem}_source")
    look = look or checkered(a, a_layout)
    scene = bare_scene(target, b) if path.suffix.lower() == ".glb" else None
    if scene is None:
        look, b_layout = _for_obj(look, path, a.name), replace(b_layout, tangents=None)
    # Some exporters give every corner of an unmapped mesh the same UV.
    has_uvs = uv_areas(b_layout.uvs[b_layout.unwrapped]).any()
    sheets = sheets_of(b_layout, b.name) if has_uvs and not replace_uvs else None
    keeps_uvs = sheets is not None and is_gltf(mesh_file_of(target) or Path())
    own_size = max((max(pixels.shape) for pixels in look.images), default=0)
    if sheets is None and look.corner_colors is not None and not look.images:
        b_layout, own_size = triangle_by_triangle(b_layout)
        sheets = np.zeros(len(b.faces), np.int64)

    inputs = files_named(source, target, map, *options.values())
    inputs += _companions(source, a_layout) + _companions(target, b_layout)
    image_count = len(look.images) if sheets is None else sheets.max() + 1
    outputs = OutputFile(output, inputs, command="transfer texture")
    check_textured(outputs, path.name, image_count)
    if source_copy:
        check_textured(outputs, source_copy.name, 1)

    mapping = backward_map(a, b, map, **options)
    onto_source = SurfaceMap(mapping, b, a)
    if sheets is None:
        result, crossed = carry_uvs(onto_source, look, b_layout)
        _warn_of_lost_tangents(path, scene, result, a, look)
        if crossed.mean() > MANY_CROSSED:
            warn(
                f"seams of {a.name} run through {crossed.mean():.0%} of the triangles of {b.name}, "
                "which lose detail. Unwrap the target, and the texture is baked in full."
            )
    else:
        side = int(size or np.clip(own_size, *DEFAULT_SIZES))
        result = bake(onto_source, look, b_layout, sheets, side, progress)
    if unmatched := np.count_nonzero(mapping.faces[np.unique(b.faces)] < 0):
        warn(f"{unmatched:,} vertices of {b.name} have no match on {a.name}, and are left grey.")

    with outputs:
        _write(outputs, path.name, target, b, result, scene, new_uvs=not keeps_uvs)
        if source_copy:
            _write(outputs, source_copy.name, source, a, look, scene and bare_scene(source, a))
    mode, checker = "carried" if sheets is None else "baked", source_copy is not None
    return Textured(
        output=path, files=outputs.written, mode=mode, checker=checker, **coverage(mapping)
    )


def has_texture(given: ShapeLike, shape: Shape) -> bool:
    return _own_look(given, shape, _layout(given, shape)) is not None


def _as_mesh(given: ShapeLike, name: str, intrinsics: Intrinsics, label: Label) -> Shape:
    shape = as_shape(given, name, intrinsics, label)
    vertices, usable, _, _ = normalized(shape.vertices)
    if not face_areas(vertices, shape.faces[usable[shape.faces].all(axis=1)]).any():
        raise InputError(
            f"{shape.name}: has no faces to hold a texture. Mesh it, or carry vertex colours "
            "with 'transfer attributes'."
        )
    return shape


def _layout(given: ShapeLike, shape: Shape) -> Layout:
    if path := mesh_file_of(given):
        return read_layout(path, len(shape.faces))
    return Layout.bare(len(shape.faces))


def _own_look(given: ShapeLike, shape: Shape, layout: Layout) -> Appearance | None:
    """None for a shape that is all one colour."""
    if not (path := mesh_file_of(given)):
        return None
    paints, _ = read_paints(path, layout)
    has_image = any(each.image for paint in paints for each in (paint, *dict(paint.maps).values()))
    # In glTF, vertex colours tint an image. Elsewhere they are a coarse copy of it.
    colors = vertex_colors(path) if is_gltf(path) or not has_image else None
    if colors is None or not np.ptp(colors, axis=0).any():
        varied = len({paint._replace(gltf=None) for paint in paints}) > 1
        return painted(path, layout, paints) if has_image or varied else None
    tinted = is_gltf(path)
    paints = [paint if tinted and paint != UNPAINTED else Paint() for paint in paints]
    return painted(path, layout, paints)._replace(corner_colors=colors[shape.faces])


def _companions(given: ShapeLike, layout: Layout) -> list[Path]:
    """The files that a mesh refers to, which are not to be replaced even if they go unused."""
    if path := mesh_file_of(given):
        with suppress(InputError), held_warnings():
            return read_paints(path, layout)[1]
    return []


def check_textured(outputs: OutputFolder, name: str, image_count: int) -> None:
    """Refuse now a textured mesh whose files could not all be written."""
    path = outputs.folder / name
    if path.suffix.lower() != ".obj":
        return outputs.check(name)
    for file in signed_files(path, image_count):
        outputs.adopt(file.name, keep_a_copy=file.suffix == ".mtl")
    outputs.check(*(file.name for file in obj_files(path, image_count)))


def _for_obj(look: Appearance, path: Path, source: str) -> Appearance:
    extensions = {name for each in look.materials if each.gltf for name in each.gltf.extensions}
    if names := ", ".join(sorted(extensions)):
        warn(f"{path}: cannot hold {names}, which the materials of {source} have. Write a .glb.")
    return look.without_extensions()


def _warn_of_lost_tangents(
    path: Path, scene: Scene | None, carried: Appearance, source: Shape, look: Appearance
) -> None:
    """Only a glTF mesh that has normals can have tangents."""
    if carried.layout.tangents is None or (
        scene and all("NORMAL" in p.attributes for p in scene.pieces)
    ):
        return
    if tangent_departure(source, look.layout) > NOTABLE_DEPARTURE:
        warn(
            f"{path}: cannot hold the tangents that the normal map of {source.name} needs. Unwrap "
            "the target, so that the map is baked, or write a .glb of a target with normals."
        )


def _write(
    outputs: OutputFolder,
    name: str,
    given: ShapeLike,
    shape: Shape,
    look: Appearance,
    scene: Scene | None,
    *,
    new_uvs: bool = True,
) -> None:
    """As a GLB of the `scene`, or without one as an OBJ."""
    if scene is None:
        warn_of_flattening(given, path := outputs.folder / name)
        for file, content in textured_obj(path, shape, smooth_normals(shape), look).items():
            outputs.write(file.name, content)
        return
    if new_uvs:
        warn_of_unknown_extensions(scene, "its new UVs and materials")
    with schema_errors(shape.name):
        paint_scene(scene, look, new_uvs=new_uvs)
        scene.write(outputs.draft(name), shape.space)
