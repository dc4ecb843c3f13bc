"""A template, deformed to lie on a scan."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.correspondence import GIVEN, Correspondence
from shapecorr.correspondence.caveats import DoubtfulRegion
from shapecorr.correspondence.surface_map import closest_map
from shapecorr.errors import InputError, ShapecorrWarning
from shapecorr.formats.meshes.files import load
from shapecorr.formats.meshes.gltf_document import schema_errors
from shapecorr.formats.meshes.obj_rewriting import MovableObj
from shapecorr.formats.meshes.writing import check_mesh_suffix, write_mesh
from shapecorr.formats.output import PathLike, check_output, write_whole
from shapecorr.formats.scenes.gltf_rig import bind, read_rig
from shapecorr.formats.scenes.obj_belongings import belongings_to_copy, copy_belongings
from shapecorr.formats.scenes.rig import Rig
from shapecorr.formats.scenes.scene import Scene
from shapecorr.geometry.repair.cleaning import Cleaned, clean
from shapecorr.inputs import ShapeLike, as_pins, as_shape
from shapecorr.matching.given import MapLike
from shapecorr.matching.pins import place_pins
from shapecorr.matching.prepared import Prepared
from shapecorr.record import Record
from shapecorr.shape import Shape
from shapecorr.transfer.local_turns import local_turns
from shapecorr.transfer.registration.deformation import deform
from shapecorr.transfer.registration.face_pins import face_pins
from shapecorr.transfer.rigging.carrying import deformed_rig
from shapecorr.workflows.given_map import files_named, map_between
from shapecorr.workflows.options import MatchOptions, check_options
from shapecorr.workflows.part_choice import PartChoice
from shapecorr.workflows.scenes import check_rig, warn_of_flattening, warn_of_strays, whole_scene
from shapecorr.workflows.transfer_texture import checked_files, has_texture, transfer_texture

# Each round of the fit factorises a matrix over the template, whose memory outgrows its size.
MOST_TEMPLATE_POINTS = 1_000_000


class Registered(Record):
    positions: FloatArray  # (n, 3), the template's vertices in the scan's frame and units
    distances: FloatArray  # (n,), from each to the scan; NaN where it has no surface for one
    output: Path | None
    textured: list[Path]
    vertices: int
    on_scan: int
    mean_distance: float | None  # of the vertices on the scan
    triangles: int
    folded: int
    mirrored: bool
    reliable: bool | None  # None if the map could not be judged
    doubtful_regions: list[DoubtfulRegion]


def register(
    template: ShapeLike,
    scan: ShapeLike,
    *,
    output: PathLike | None = None,
    texture: bool = False,
    map: MapLike | None = None,
    **options: Unpack[MatchOptions],
) -> Registered:
    """Deform `template` onto `scan`. Where the scan has no surface, the template keeps its shape.

    Args:
        template, scan: as in `match`.
        output: an .obj, .ply, .off or .glb file. From an OBJ file to an OBJ file, only positions
            and normals change. A GLB keeps the template's parts, materials and morph targets, and
            its rig is fitted too. By default nothing is written.
        texture: also write OUTPUT_textured.obj, or .glb beside a GLB: the fitted mesh with the
            colours of the scan beneath it, as `transfer_texture` writes it.
        map: a map from the template to the scan, in place of matching them.
        options: as in `match`. The fit honours `pins`, whether or not `map` does.

    Raises:
        InputError: a file, shape or option cannot be used.
    """
    check_options(options, map)
    camera = options.get("intrinsics")
    inputs = files_named(template, scan, map, *options.values())
    if output is not None:
        if Path(output).suffix.lower() != ".glb":
            check_mesh_suffix(output)
        output = check_output(output, inputs)
    shape, target = as_shape(template, "the template", camera), as_shape(scan, "the scan", camera)
    chosen = PartChoice.of(options).among(shape, target)
    if texture:
        if output is None:
            raise InputError("a texture needs an output to be written beside.")
        for each in shape, target:
            if not len(each.faces):
                raise InputError(f"{each.name}: is a point cloud, and a texture needs faces.")
        checked_files(_textured_path(output), 1, inputs)
        _require_texture(scan, target)
    write = _writer(template, shape, output, target.space) if output else None
    rest, surface = _cleaned_template(chosen[0]), clean(chosen[1])
    pins = as_pins(options.get("pins"))
    if map is not None and len(pins.rows):  # no match will check them
        place_pins(*pins, Prepared(clean(shape)), Prepared(surface))
    mapping = map_between(shape, target, map, **options)

    rows = pins.rows
    if mapping.method not in ("", GIVEN):  # another program's map is used as it is
        rows = np.vstack([rows, face_pins(clean(chosen[0]), surface, mapping, rows)])
    positions, distances, folded = deform(rest, surface, mapping, rows)

    if write:
        write(positions, mapping.mirrored)
    if mapping.mirrored and len(shape.faces):
        message = (
            f"{target.name} is a mirror image of {shape.name}, so the fitted mesh's faces, which "
            "keep their corners' order, wind the other way. Flip them to turn it outside out."
        )
        warnings.warn(message, ShapecorrWarning, stacklevel=2)
    on_scan, textured = np.isfinite(distances), []
    if texture and output:
        beneath = _map_beneath(load(output), positions, on_scan, target)
        baked = transfer_texture(scan, output, output=_textured_path(output), map=beneath)
        textured = baked.files
    measured = distances[on_scan]
    return Registered(
        positions=positions,
        distances=distances,
        output=output,
        textured=textured,
        vertices=len(positions),
        on_scan=len(measured),
        mean_distance=float(measured.mean()) if len(measured) else None,
        triangles=len(shape.faces),
        folded=folded,
        mirrored=mapping.mirrored,
        reliable=mapping.reliable if mapping.method else None,
        doubtful_regions=mapping.doubtful_regions,
    )


def _map_beneath(
    written: Shape, positions: FloatArray, on_scan: BoolArray, scan: Shape
) -> Correspondence:
    """Vertices are known by their places, since a GLB splits and renumbers them at UV seams."""
    fitted = KDTree(np.nan_to_num(positions)).query(np.nan_to_num(written.vertices))[1]
    return replace(closest_map(written, scan, on_scan[fitted]), method=GIVEN, reliable=True)


def _require_texture(scan: ShapeLike, shape: Shape) -> None:
    try:
        found = has_texture(scan, shape)
    except InputError as error:
        raise InputError(str(error).replace("pass --checker", "drop --texture")) from None
    if not found:
        raise InputError(
            f"{shape.name}: has no texture to bake. Drop --texture; "
            "'transfer attributes' carries vertex colours."
        )


def _textured_path(output: Path) -> Path:
    suffix = ".glb" if output.suffix.lower() == ".glb" else ".obj"
    return output.with_name(f"{output.stem}_textured{suffix}")


def _writer(
    template: ShapeLike, shape: Shape, output: Path, space: str
) -> Callable[[FloatArray, bool], None]:
    """Takes the positions, and whether they are mirrored. What could stop it is found now."""
    if output.suffix.lower() == ".glb":
        scene = whole_scene(template, shape)
        with schema_errors(shape.name):
            if rig := read_rig(scene, len(shape.vertices)):
                check_rig(rig, shape)
        return partial(_write_scene, scene, rig, shape, output, space)
    warn_of_flattening(template, output)
    suffixes = [path.suffix.lower() for path in files_named(template, output)]
    if suffixes != [".obj", ".obj"] or len(shape.faces) == 0:
        return lambda positions, _: write_mesh(output, positions, shape.faces, space)
    obj = MovableObj(Path(template), shape)
    copies = belongings_to_copy(Path(template), output.parent)

    def write(positions: FloatArray, mirrored: bool) -> None:
        copy_belongings(copies)
        write_whole(output, obj.moved(positions, mirrored=mirrored, space=space))

    return write


def _write_scene(
    scene: Scene,
    rig: Rig | None,
    template: Shape,
    path: Path,
    space: str,
    positions: FloatArray,
    mirrored: bool,
) -> None:
    fitted = Shape(positions, template.faces)
    turns = local_turns(template, positions, mirrored) if len(template.faces) else None
    with schema_errors(template.name):
        if rig:
            warn_of_strays(scene, rig, template)
            if mirrored:
                message = f"{path}: is a mirror image, on which the animations will not play right."
                warnings.warn(message, ShapecorrWarning, stacklevel=3)
            bind(scene, positions, deformed_rig(rig, template, fitted), turns)
        else:
            for piece in scene.pieces:
                own = np.eye(3) if turns is None else turns[piece.vertices]
                piece.move(positions[piece.vertices], own, piece.matrices)
        scene.write(path, space)


def _cleaned_template(shape: Shape) -> Cleaned:
    cleaned = clean(shape, split=False)
    if len(cleaned.surface) > MOST_TEMPLATE_POINTS:
        raise InputError(
            f"{shape.name}: has {len(cleaned.surface):,} vertices, where a template may have "
            f"{MOST_TEMPLATE_POINTS:,}. Name the template before the scan, or decimate it."
        )
    return cleaned
