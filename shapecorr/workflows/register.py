"""A template, deformed to lie on a scan, or on each of a folder."""

import os
from pathlib import Path
from typing import Unpack

import numpy as np

from shapecorr.errors import InputError
from shapecorr.formats.output import PathLike
from shapecorr.formats.output_folder import OutputFile
from shapecorr.inputs import ShapeLike, as_shape
from shapecorr.matching.given import MapLike
from shapecorr.progress import Progress, silent
from shapecorr.workflows.batch import Batch
from shapecorr.workflows.fitted_mesh import (
    check_fitted_suffix,
    check_texture,
    fitted_writer,
    write_textured,
)
from shapecorr.workflows.given_map import files_named, map_between
from shapecorr.workflows.options import MatchOptions, check_options
from shapecorr.workflows.register_folder import RegisteredFolder, register_folder
from shapecorr.workflows.scan_mask import MaskLike, painted_out
from shapecorr.workflows.template_fitter import Registered, TemplateFitter


def register(
    template: ShapeLike,
    scan: ShapeLike,
    *,
    output: PathLike | None = None,
    texture: bool = False,
    map: MapLike | None = None,
    mask: MaskLike | None = None,
    sequence: bool = False,
    fps: float = 30,
    workers: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Unpack[MatchOptions],
) -> Registered | RegisteredFolder:
    """Deform `template` onto `scan`. Where the scan has no surface, the template keeps its shape.

    A folder of scans gives a file for each, and a row in the result's `scans`. Fits that an earlier
    run made from the same files and options are kept. One bad file costs one row.

    Args:
        template, scan: as in `match`. `scan` may also be a folder.
        output: an .obj, .ply, .off or .glb file. From an OBJ file to an OBJ file, only positions
            and normals change. A GLB keeps the template's parts, materials and morph targets, and
            its rig is fitted too. By default nothing is written. For a folder of scans it is a
            folder, by default "fitted".
        texture: also write OUTPUT_textured.obj, or .glb beside a GLB: the fitted mesh with the
            colours of the scan beneath it, as `transfer_texture` writes it.
        map: a map from the template to the scan, in place of matching them.
        mask: what of one scan to follow: a copy that is painted black elsewhere, or a number for
            each vertex with 0 elsewhere. By default a head's hair and collar are left out.
        sequence: the folder holds the frames of one motion. The template is tracked through them,
            and sequence.glb plays them. `map`, `pins` and `initial` then lead to the first frame.
        fps: the frames in a second of sequence.glb.
        workers, scheduler: as in `match_many`, for a folder that is no sequence.
        options: as in `match`. The fit honours `pins`, whether or not `map` does.

    Raises:
        InputError: a file, shape or option cannot be used.
    """
    check_options(options, map)
    batch = Batch(workers, scheduler)
    if isinstance(scan, str | os.PathLike) and os.path.isdir(scan):  # noqa: PTH112, as Path's raises
        if mask is not None:
            raise InputError(f"{scan}: is a folder, and a mask is for one scan. Name that scan.")
        folder, rate = "fitted" if output is None else output, fps if sequence else None
        return register_folder(
            template, Path(scan), folder, texture, map, rate, batch, progress, options
        )
    if sequence or scheduler:
        option = "--sequence" if sequence else "--scheduler"
        name = next(iter(files_named(scan)), "the scan")
        raise InputError(f"{name}: is no folder, which {option} needs. Name a folder of scans.")
    return _register_one(template, scan, output, texture, map, mask, options)


def _register_one(
    template: ShapeLike,
    scan: ShapeLike,
    output: PathLike | None,
    texture: bool,
    given: MapLike | None,
    mask: MaskLike | None,
    options: MatchOptions,
) -> Registered:
    reading = options.get("intrinsics"), options.get("label")
    outputs = None
    if output is not None:
        check_fitted_suffix(output)
        outputs = OutputFile(output, files_named(template, scan, given, mask, *options.values()))
    elif texture:
        raise InputError("a texture needs an output to be written beside.")
    shape = as_shape(template, "the template", *reading)
    target = as_shape(scan, "the scan", *reading)
    if outputs:
        if texture:
            check_texture(shape, scan, target, outputs, outputs.name)
        write = fitted_writer(template, shape, outputs.path, target.space)
    left_out = None if mask is None else painted_out(mask, target)
    fitter = TemplateFitter(shape, options)
    pins = fitter.pins(surface := fitter.cleaned(target), given)

    fit = fitter.fit(surface, map_between(shape, target, given, **options), pins, left_out=left_out)

    fitter.warn_if_mirrored(fit, target)
    if outputs:
        with outputs:
            write(outputs.draft(outputs.name), fit.positions, fit.mirrored)
        fit.output, on_scan = outputs.path, np.isfinite(fit.distances)
        if texture:
            fit.textured = write_textured(outputs.path, fit.positions, on_scan, scan, target)
    return fit
