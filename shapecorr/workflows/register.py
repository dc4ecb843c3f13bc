"""A template, deformed to lie on a scan."""

from pathlib import Path
from typing import Unpack

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.correspondence import GIVEN
from shapecorr.correspondence.caveats import DoubtfulRegion
from shapecorr.errors import InputError, warn
from shapecorr.formats.output import PathLike
from shapecorr.formats.output_folder import OutputFile
from shapecorr.geometry.repair.cleaning import Cleaned, clean
from shapecorr.inputs import ShapeLike, as_pins, as_shape
from shapecorr.matching.given import MapLike
from shapecorr.matching.pins import place_pins
from shapecorr.matching.prepared import Prepared
from shapecorr.record import Record
from shapecorr.shape import Shape
from shapecorr.transfer.registration.deformation import deform
from shapecorr.transfer.registration.face_pins import face_pins
from shapecorr.workflows.fitted_mesh import (
    check_fitted_suffix,
    check_texture,
    fitted_writer,
    write_textured,
)
from shapecorr.workflows.given_map import files_named, map_between
from shapecorr.workflows.options import MatchOptions, check_options
from shapecorr.workflows.part_choice import PartChoice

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
    reading = options.get("intrinsics"), options.get("label")
    inputs = files_named(template, scan, map, *options.values())
    if output is not None:
        check_fitted_suffix(output)
    outputs = None if output is None else OutputFile(output, inputs)
    output = outputs.path if outputs else None
    shape, target = (
        as_shape(template, "the template", *reading),
        as_shape(scan, "the scan", *reading),
    )
    chosen = PartChoice.of(options).among(shape, target)
    if texture and output is None:
        raise InputError("a texture needs an output to be written beside.")
    if texture and outputs:
        check_texture(shape, scan, target, outputs, outputs.name)
    write = fitted_writer(template, shape, output, target.space) if output else None
    rest, surface = _cleaned_template(chosen[0]), clean(chosen[1])
    pins = as_pins(options.get("pins"))
    if map is not None and len(pins.rows):  # no match will check them
        place_pins(*pins, Prepared(clean(shape)), Prepared(surface))
    mapping = map_between(shape, target, map, **options)

    rows = pins.rows
    if mapping.method not in ("", GIVEN):  # another program's map is used as it is
        rows = np.vstack([rows, face_pins(clean(chosen[0]), surface, mapping, rows)])
    positions, distances, folded = deform(rest, surface, mapping, rows)

    if write and outputs:
        with outputs:
            write(outputs.draft(outputs.name), positions, mapping.mirrored)
    if mapping.mirrored and len(shape.faces):
        message = (
            f"{target.name} is a mirror image of {shape.name}, so the fitted mesh's faces, which "
            "keep their corners' order, wind the other way. Flip them to turn it outside out."
        )
        warn(message)
    on_scan, textured = np.isfinite(distances), []
    if texture and output:
        textured = write_textured(output, positions, on_scan, scan, target)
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


def _cleaned_template(shape: Shape) -> Cleaned:
    cleaned = clean(shape, split=False)
    if len(cleaned.surface) > MOST_TEMPLATE_POINTS:
        raise InputError(
            f"{shape.name}: has {len(cleaned.surface):,} vertices, where a template may have "
            f"{MOST_TEMPLATE_POINTS:,}. Name the template before the scan, or decimate it."
        )
    return cleaned
