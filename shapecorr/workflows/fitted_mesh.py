"""Write a template with new positions, and with the colours of the scan beneath it."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.correspondence import GIVEN, Correspondence
from shapecorr.correspondence.surface_map import closest_map
from shapecorr.errors import InputError, warn
from shapecorr.formats.meshes.files import load
from shapecorr.formats.meshes.gltf_document import schema_errors
from shapecorr.formats.meshes.obj_rewriting import MovableObj
from shapecorr.formats.meshes.writing import check_mesh_suffix, write_mesh
from shapecorr.formats.names import stem_of
from shapecorr.formats.output import PathLike, write_whole
from shapecorr.formats.output_folder import DefaultName, OutputFolder
from shapecorr.formats.scenes.gltf_moving import move_scene
from shapecorr.formats.scenes.gltf_rig import read_rig
from shapecorr.formats.scenes.gltf_sequence import Frame, write_sequence
from shapecorr.formats.scenes.obj_belongings import belongings_to_copy, copy_belongings
from shapecorr.formats.scenes.rig import Rig
from shapecorr.formats.scenes.scene import Scene
from shapecorr.inputs import ShapeLike
from shapecorr.shape import Shape
from shapecorr.transfer.local_turns import local_turns
from shapecorr.transfer.rigging.carrying import deformed_rig
from shapecorr.workflows.given_map import files_named
from shapecorr.workflows.scenes import check_rig, warn_of_flattening, whole_scene
from shapecorr.workflows.transfer_texture import check_textured, has_texture, transfer_texture


def check_fitted_suffix(output: PathLike) -> None:
    if Path(output).suffix.lower() != ".glb":
        check_mesh_suffix(output)


def fitted_writer(
    template: ShapeLike, shape: Shape, output: Path, space: str
) -> Callable[[Path, FloatArray, bool], None]:
    """Takes the draft of `output`, the positions, and whether they are mirrored.

    What could stop it is found now.
    """
    if output.suffix.lower() == ".glb":
        scene = whole_scene(template, shape)
        with schema_errors(shape.name):
            if rig := read_rig(scene, len(shape.vertices)):
                check_rig(rig, shape)
        return partial(_write_scene, scene, rig, shape, output, space)
    warn_of_flattening(template, output)
    suffixes = [path.suffix.lower() for path in files_named(template, output)]
    if suffixes != [".obj", ".obj"] or len(shape.faces) == 0:
        return lambda draft, positions, _: write_mesh(draft, positions, shape.faces, space)
    obj = MovableObj(Path(template), shape)
    copies = belongings_to_copy(Path(template), output.parent)

    def write(draft: Path, positions: FloatArray, mirrored: bool) -> None:
        copy_belongings(copies)
        copies.clear()  # once serves all the fits in a folder
        write_whole(draft, obj.moved(positions, mirrored=mirrored, space=space))

    return write


def _write_scene(
    scene: Scene,
    rig: Rig | None,
    template: Shape,
    path: Path,
    space: str,
    draft: Path,
    positions: FloatArray,
    mirrored: bool,
) -> None:
    turns = _turns(template, positions, mirrored)
    if rig and mirrored:
        warn(f"{path}: is a mirror image, on which the animations will not play right.")
    with schema_errors(template.name):
        rig = rig and deformed_rig(rig, template, Shape(positions, template.faces))
        move_scene(scene := deepcopy(scene), positions, turns, rig)  # it may serve other scans
        scene.write(draft, space)


def write_animation(
    path: Path, template: ShapeLike, shape: Shape, fits: Iterator[tuple[float, Shape, bool]]
) -> None:
    """A GLB that plays the fitted meshes, each at its time in seconds. Some may be mirrored."""
    first = next(fits)
    frames = (
        Frame(stem_of(fit.name), time, fit.vertices, _turns(shape, fit.vertices, mirrored))
        for time, fit, mirrored in chain([first], fits)
    )
    with schema_errors(shape.name):
        write_sequence(path, whole_scene(template, shape), frames, first[1].space)


def _turns(template: Shape, positions: FloatArray, mirrored: bool) -> FloatArray:
    if len(template.faces):
        return local_turns(template, positions, mirrored)
    return np.broadcast_to(np.eye(3), (len(positions), 3, 3))


def check_texture(
    template: Shape, scan: ShapeLike, scan_shape: Shape, outputs: OutputFolder, name: str
) -> None:
    """Find now what could stop `write_textured`."""
    for each in template, scan_shape:
        if not len(each.faces):
            raise InputError(f"{each.name}: is a point cloud, and a texture needs faces.")
    check_textured(outputs, _textured_path(Path(name)).name, 1)
    _require_texture(scan, scan_shape)


def write_textured(
    fitted: Path, positions: FloatArray, on_scan: BoolArray, scan: ShapeLike, scan_shape: Shape
) -> list[Path]:
    """Bake the scan's texture onto the mesh that was written to `fitted`. Returns the new files."""
    beneath = _map_beneath(load(fitted), positions, on_scan, scan_shape)
    return transfer_texture(
        scan, fitted, output=DefaultName(_textured_path(fitted)), map=beneath
    ).files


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
        raise InputError(f"{error} Or drop --texture.") from None
    if not found:
        raise InputError(
            f"{shape.name}: has no texture to bake. Drop --texture; "
            "'transfer attributes' carries vertex colours."
        )


def _textured_path(output: Path) -> Path:
    suffix = ".glb" if output.suffix.lower() == ".glb" else ".obj"
    return output.with_name(f"{output.stem}_textured{suffix}")
