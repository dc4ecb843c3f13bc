"""One character's rig on another body."""

from pathlib import Path
from typing import Unpack

import numpy as np

from shapecorr.errors import InputError, warn
from shapecorr.formats.meshes.gltf_document import schema_errors
from shapecorr.formats.output import PathLike
from shapecorr.formats.output_folder import DefaultName, OutputFile
from shapecorr.formats.scenes.gltf_binding import bind, moves_skeleton
from shapecorr.formats.scenes.gltf_rig import morph_names, read_rig, skeleton_nodes
from shapecorr.formats.scenes.rig import Rig
from shapecorr.formats.scenes.scene import Scene, is_gltf
from shapecorr.inputs import ShapeLike, as_pins, as_shape
from shapecorr.matching.given import MapLike
from shapecorr.shape import Shape
from shapecorr.transfer.rigging.carrying import carried_rig
from shapecorr.workflows.backward_map import Coverage, backward_map, coverage
from shapecorr.workflows.given_map import files_named, mesh_file_of
from shapecorr.workflows.options import MatchOptions, check_options
from shapecorr.workflows.scenes import check_rig, warn_of_unknown_extensions, whole_scene

MIRRORED = "is matched as a mirror image, on which no animation could play. Match with --mirror no."


class Rigged(Coverage):
    output: Path
    joints: list[str]
    morph_targets: list[str]
    animations: list[str]
    borrowed: int  # the vertices that took their weights from where they are attached


def transfer_rig(
    source: PathLike,
    target: ShapeLike,
    *,
    output: PathLike | None = None,
    map: MapLike | None = None,
    **options: Unpack[MatchOptions],
) -> Rigged:
    """Write `target` with the skeleton, skin weights, morph targets and animations of `source`.

    The target keeps its frame, units, pose, parts and materials.

    Args:
        source: a skinned .glb, .gltf or .vrm file.
        target: as in `match`, but a mesh. Only a path brings its materials along.
        output: a .glb; by default TARGET_rigged.glb in the current folder.
        map: a map between the two, in either direction, in place of matching them.
        options: as in `match`, except that no mirror is tried. Pins have the source's point first.

    Raises:
        InputError: a file, shape or option cannot be used.
    """
    check_options(options, map)
    reading = options.get("intrinsics"), options.get("label")
    a, b = as_shape(source, "the source", *reading), as_shape(target, "the target", *reading)
    path = Path(output := output or DefaultName(f"{Path(b.name).stem}_rigged.glb"))
    if path.suffix.lower() != ".glb":
        raise InputError(f"{path}: a rigged mesh is a .glb. Use that suffix.")
    outputs = OutputFile(output, files_named(source, target, map, *options.values()))
    rig = _skinned_rig(source, a)
    if len(b.faces) == 0:
        raise InputError(f"{b.name}: is a point cloud, and a skin needs faces. Mesh it first.")
    scene = whole_scene(target, b)

    if options.get("mirror") == "yes":
        raise InputError(f"{b.name}: {MIRRORED}")
    if map is None and options.get("mirror", "auto") == "auto":
        options["mirror"] = "no"
    mapping = backward_map(a, b, map, **options)
    if mapping.mirrored:
        raise InputError(f"{b.name}: {MIRRORED}")
    rig = rig._replace(morphs=[morph for morph in rig.morphs if morph.offsets.nnz])
    with schema_errors(a.name):
        rig, borrowed = carried_rig(rig, a, b, mapping, as_pins(options.get("pins")).rows)
    with outputs, schema_errors(b.name):
        _warn_of_losses(scene, b, rig)
        animations = bind(scene, b.vertices, rig)
        scene.write(outputs.draft(outputs.name), b.space)
    return Rigged(
        output=path,
        joints=np.compress(rig.skeleton.is_joint, rig.skeleton.names).tolist(),
        morph_targets=[*dict.fromkeys(morph.name for morph in rig.morphs if morph.offsets.nnz)],
        animations=animations,
        borrowed=int(borrowed.sum()),
        **coverage(mapping),
    )


def _skinned_rig(given: PathLike, shape: Shape) -> Rig:
    if (path := mesh_file_of(given)) and is_gltf(path):
        scene = Scene.read(path)
        with schema_errors(shape.name):
            skinned = any("skin" in scene.nodes[piece.node] for piece in scene.pieces)
            if skinned and (rig := read_rig(scene, len(shape.vertices))):
                check_rig(rig, shape)
                return rig
    raise InputError(
        f"{shape.name}: has no skin. Name the rigged character first, as a .glb or .gltf that was "
        "exported with its armature and skinning."
    )


def _warn_of_losses(scene: Scene, shape: Shape, rig: Rig) -> None:
    if skeleton := skeleton_nodes(scene):
        animations = scene.document.json.get("animations", [])
        lost = ", animations" * any(moves_skeleton(each, skeleton) for each in animations)
        warn(f"{shape.name}: the new rig takes the place of its skeleton{lost}.")
        warn_of_unknown_extensions(scene, "the new skeleton")
    moving = dict.fromkeys(morph.name for morph in rig.morphs if morph.offsets.nnz)
    if idle := [morph.name for morph in rig.morphs if morph.name not in moving]:
        names = ", ".join(idle[:10])
        warn(f"the morph targets {names} move nothing of {shape.name}, and are dropped.")
    own = {name for pieces in scene.parts() for name in morph_names(scene.mesh(pieces[0].node))}
    if both := [name for name in moving if name in own]:
        warn(
            f"{shape.name}: keeps its own morph targets {', '.join(both[:10])}, and the "
            "animations drive those. Rename them to get the source's too."
        )
