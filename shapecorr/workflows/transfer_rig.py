"""One character's rig on another body."""

from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np

from shapecorr.errors import InputError, warn
from shapecorr.formats.meshes.gltf_document import schema_errors
from shapecorr.formats.output import PathLike
from shapecorr.formats.scenes.gltf_binding import bind, moves_skeleton, rebind
from shapecorr.formats.scenes.gltf_rig import read_rig, skeleton_nodes
from shapecorr.formats.scenes.rig import Rig
from shapecorr.formats.scenes.scene import Scene, is_gltf
from shapecorr.inputs import ShapeLike, as_pins, as_shape
from shapecorr.matching.given import MapLike
from shapecorr.shape import Shape
from shapecorr.transfer.rigging.carrying import carried_rig
from shapecorr.transfer.rigging.checks import RigFaults, review_of_rig, review_of_weights
from shapecorr.transfer.rigging.own_skeleton import LEAST_PAIRED, OwnSkeleton
from shapecorr.visualization.still import png_bytes
from shapecorr.workflows.backward_map import Coverage, backward_map, coverage
from shapecorr.workflows.carried_morphs import MorphJob
from shapecorr.workflows.given_joints import JointsLike, given_joints
from shapecorr.workflows.given_map import mesh_file_of
from shapecorr.workflows.options import MatchOptions, check_options
from shapecorr.workflows.part_choice import PartChoice
from shapecorr.workflows.rig_report import preview, warn_of_faults
from shapecorr.workflows.scenes import (
    check_rig,
    glb_with_preview,
    warn_of_unknown_extensions,
    whole_scene,
)

MIRRORED = "is matched as a mirror image, on which no animation could play. Match with --mirror no."
ABOUT_TURN = np.diag([-1, 1, -1])


class Rigged(Coverage):
    output: Path
    preview: Path
    joints: list[str]
    morph_targets: list[str]
    animations: list[str]
    borrowed: int  # the vertices that took their weights from their surroundings
    paired_by_place: dict[str, str]  # with `weights_only`, from the source's joints to the target's
    faults: RigFaults


def transfer_rig(
    source: PathLike,
    target: ShapeLike,
    *,
    output: PathLike | None = None,
    map: MapLike | None = None,
    joints: JointsLike | None = None,
    weights_only: bool = False,
    **options: Unpack[MatchOptions],
) -> Rigged:
    """Write `target` with the skeleton, skin weights, morph targets and animations of `source`.

    The target keeps its frame, units, pose, parts and materials. The result is checked, and each
    fault is warned of by the joint's name.

    Args:
        source: a skinned .glb, .gltf or .vrm file.
        target: as in `match`, but a mesh. Only a path brings its materials along.
        output: a .glb; by default TARGET_rigged.glb in the current folder. OUTPUT_preview.png
            is written beside it.
        map: a map between the two, in either direction, in place of matching them.
        joints: exact places for some joints, in the target's frame: a landmark file whose labels
            are the source's joint names, or a dictionary from those names to points.
        weights_only: keep the target's own skeleton and animations, and give it only weights. Its
            joints are paired with the source's by name, and the rest by place.
        options: as in `match`, except that no mirror is tried. Pins have the source's point first.

    Raises:
        InputError: a file, shape or option cannot be used.
    """
    check_options(options, map)
    reading = options.get("intrinsics"), options.get("label")
    a, b = as_shape(source, "the source", *reading), as_shape(target, "the target", *reading)
    inputs = source, target, map, joints, *options.values()
    outputs, picture = glb_with_preview(output, b, "rigged", inputs)
    path = outputs.path
    rig = _skinned_rig(source, a)
    if len(b.faces) == 0:
        raise InputError(f"{b.name}: is a point cloud, and a skin needs faces. Mesh it first.")
    scene = whole_scene(target, b)
    if weights_only and joints is not None:
        raise InputError(
            "--weights-only keeps the target's joints, and --joints moves them. Drop one."
        )
    own = _own_skeleton(scene, b, rig) if weights_only else None
    fixed = given_joints(joints, rig.skeleton.names, a, b)

    if options.get("mirror") == "yes":
        raise InputError(f"{b.name}: {MIRRORED}")
    if map is None and options.get("mirror", "auto") == "auto":
        options["mirror"] = "no"
    mapping = backward_map(a, b, map, **options)
    if mapping.mirrored:
        raise InputError(f"{b.name}: {MIRRORED}")
    job = MorphJob([] if own else rig.morphs, a, b, map is not None, options)
    carry = partial(carried_rig, rig, a, b, mapping, as_pins(options.get("pins")).rows)
    with schema_errors(a.name):
        carried = carry(own.places if own else fixed)
        if own and own.share_of(rig) < 1:
            own = own.paired_by_place(carried)
            if own.share_of(rig) < LEAST_PAIRED:
                raise InputError(
                    f"{b.name}: its joints have neither the names nor the places of those of "
                    f"{a.name}. Rename them, or drop --weights-only to get the source's skeleton."
                )
            carried = carry(own.places)
        if own:
            left_out = PartChoice.of(options)(b).ignored
            review = review_of_weights(own.reweighted(carried.rig, left_out), own, carried)
        else:
            review = review_of_rig(carried, rig)
    new, frame = review.player.rig, carried.rig.skeleton.placements[0, :3, :3]
    with outputs, schema_errors(b.name):
        if own:
            animations = []
            rebind(scene, b.vertices, new, own.nodes)
        else:
            _warn_of_losses(scene, b)
            mesh, originals, morphs = job(lambda: mapping, scene)
            new = new._replace(weights=new.weights[originals], morphs=[m.morph for m in morphs])
            animations = bind(scene, mesh.vertices, new)
        scene.write(outputs.draft(outputs.name), b.space)
        outputs.write(picture, png_bytes(preview(review, frame)))
    if (file := mesh_file_of(target)) and is_gltf(file) and np.allclose(frame, ABOUT_TURN):
        warn(
            f"{path}: is rigged facing the other way than {a.name}, though glTF characters all "
            "face one way. If the preview's front shows its back, give a few pins."
        )
    warn_of_faults(review.faults, str(path))
    return Rigged(
        output=path,
        preview=path.with_name(picture),
        joints=np.compress(new.skeleton.is_joint, new.skeleton.names).tolist(),
        morph_targets=[] if own else [*dict.fromkeys(each.name for each in new.morphs)],
        animations=animations,
        borrowed=int(carried.inpainted.sum()),
        paired_by_place=own.renamed(rig) if own else {},
        faults=review.faults,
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


def _own_skeleton(scene: Scene, target: Shape, rig: Rig) -> OwnSkeleton:
    with schema_errors(target.name):
        own = OwnSkeleton.of(scene, len(target.vertices), rig)
    if own is None:
        raise InputError(
            f"{target.name}: has no skeleton. Drop --weights-only to get that of the source."
        )
    check_rig(own.rig, target)
    return own


def _warn_of_losses(scene: Scene, shape: Shape) -> None:
    if skeleton := skeleton_nodes(scene):
        animations = scene.document.json.get("animations", [])
        lost = ", animations" * any(moves_skeleton(each, skeleton) for each in animations)
        warn(
            f"{shape.name}: the new rig takes the place of its skeleton{lost}. "
            "To keep it, use --weights-only."
        )
        warn_of_unknown_extensions(scene, "the new skeleton")
