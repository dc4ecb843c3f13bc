"""One mesh's morph targets on another."""

from functools import cache
from pathlib import Path
from typing import Unpack

from shapecorr.correspondence import Correspondence
from shapecorr.correspondence.caveats import DoubtfulRegion
from shapecorr.errors import InputError
from shapecorr.formats.meshes.gltf_document import schema_errors
from shapecorr.formats.output import PathLike
from shapecorr.formats.scenes.gltf_morphs import add_animations
from shapecorr.formats.scenes.gltf_rig import read_clips, read_morphs
from shapecorr.formats.scenes.rig import Clip, Morph
from shapecorr.formats.scenes.scene import Scene, is_gltf
from shapecorr.inputs import ShapeLike, as_shape
from shapecorr.matching.given import MapLike
from shapecorr.record import Record
from shapecorr.shape import Shape
from shapecorr.visualization.still import png_bytes
from shapecorr.workflows.backward_map import backward_map, coverage
from shapecorr.workflows.carried_morphs import MorphCheck, MorphJob, check_of
from shapecorr.workflows.given_map import mesh_file_of, refuse_idle_options
from shapecorr.workflows.morph_preview import preview
from shapecorr.workflows.options import MatchOptions, check_options
from shapecorr.workflows.scenes import glb_with_preview, warn_of_unknown_extensions, whole_scene


class Morphed(Record):
    output: Path
    preview: Path
    morph_targets: list[str]
    animations: list[str]
    checks: list[MorphCheck]  # one for each morph target
    faces_matched: bool  # whether expressions went by the lips and lids of two faces
    vertices: int  # of the target
    added_vertices: int  # along the seam of lips that had to be cut apart
    reliable: bool | None  # None if no map was needed, or it could not be judged
    doubtful_regions: list[DoubtfulRegion]


def transfer_morphs(
    source: PathLike,
    target: ShapeLike,
    *,
    output: PathLike | None = None,
    map: MapLike | None = None,
    **options: Unpack[MatchOptions],
) -> Morphed:
    """Write `target` with the morph targets of `source`, and the animations that drive them.

    The target keeps its own rig, materials and morph targets. Between two faces, a blink shuts the
    eye, an open jaw parts the lips, and eyeballs and teeth move rigidly.

    Args:
        source: a .glb, .gltf or .vrm file with morph targets. It needs no skin.
        target: as in `match`, but a mesh. Only a path brings its materials along.
        output: a .glb; by default TARGET_morphs.glb in the current folder. OUTPUT_preview.png
            beside it shows a few of the morph targets, the faulty ones first.
        map: a map between the two, in either direction, in place of matching them.
        options: as in `match`, except that `mirror` is "no" unless it is "yes". Pins have the
            source's point first.

    Raises:
        InputError: a file, shape or option cannot be used, or the source has only expressions and
            the target no face.
    """
    check_options(options, map)
    refuse_idle_options(map, options)
    reading = options.get("intrinsics"), options.get("label")
    a, b = as_shape(source, "the source", *reading), as_shape(target, "the target", *reading)
    inputs = source, target, map, *options.values()
    outputs, picture = glb_with_preview(output, b, "morphs", inputs)
    path = outputs.path
    morphs, clips = _morphs_of(source, a)
    for shape in a, b:
        if len(shape.faces) == 0:
            raise InputError(
                f"{shape.name}: is a point cloud, and has no surface to deform. Mesh it first."
            )
    scene = whole_scene(target, b)
    if map is None and options.get("mirror", "auto") == "auto":
        options["mirror"] = "no"

    @cache
    def backward() -> Correspondence:
        return backward_map(a, b, map, **options)

    if map is not None and backward().mirrored:
        options["mirror"] = "yes"
    job = MorphJob(morphs, a, b, map is not None, options)
    job.require_something()
    with outputs, schema_errors(b.name):
        carried = job(backward, scene)
        if not carried.morphs:
            raise InputError(
                f"{b.name}: has none of the parts that the morph targets of {a.name} move. "
                "Check the two, or give pins."
            )
        animations = add_animations(scene, [each.morph for each in carried.morphs], clips, [])
        warn_of_unknown_extensions(scene, "the new morph targets")
        scene.write(outputs.draft(outputs.name), b.space)
        outputs.write(picture, png_bytes(preview(carried, job.faces and job.faces[1])))
    verdict = coverage(backward()) if backward.cache_info().currsize else None
    return Morphed(
        output=path,
        preview=path.with_name(picture),
        morph_targets=[*dict.fromkeys(each.morph.name for each in carried.morphs)],
        animations=animations,
        checks=[check_of(each) for each in carried.morphs],
        faces_matched=job.faces is not None,
        vertices=len(b.vertices),
        added_vertices=len(carried.originals) - len(b.vertices),
        reliable=verdict.reliable if verdict else None,
        doubtful_regions=verdict.doubtful_regions if verdict else [],
    )


def _morphs_of(given: PathLike, shape: Shape) -> tuple[list[Morph], list[Clip]]:
    if (path := mesh_file_of(given)) and is_gltf(path):
        scene = Scene.read(path)
        with schema_errors(shape.name):
            morphs = read_morphs(scene, len(shape.vertices))
            if any(morph.offsets.nnz for morph in morphs):
                return morphs, read_clips(scene, {})
    raise InputError(
        f"{shape.name}: has no morph targets that move it. Name the mesh that has them first, as a "
        ".glb or .gltf that was exported with its shape keys."
    )
