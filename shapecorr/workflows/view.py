"""From two shapes to a page or a picture that shows the map between them."""

from pathlib import Path
from typing import Unpack

import numpy as np

from shapecorr.correspondence import MapSummary
from shapecorr.errors import InputError, held_warnings, warn
from shapecorr.formats.names import stem_of
from shapecorr.formats.output import PathLike
from shapecorr.formats.output_folder import DefaultName, OutputFile
from shapecorr.inputs import ShapeLike, as_pins, as_shape, check_choice
from shapecorr.matching.given import MapLike
from shapecorr.matching.strain import StrainedPins
from shapecorr.visualization.exhibits import exhibits
from shapecorr.visualization.map_page import ShownPins, map_page
from shapecorr.visualization.paints import PAINTS
from shapecorr.visualization.pair_picture import pair_picture
from shapecorr.visualization.skins import own_skin
from shapecorr.visualization.still import png_bytes
from shapecorr.workflows.given_map import files_named, map_between
from shapecorr.workflows.options import MatchOptions, check_options
from shapecorr.workflows.view_command import rerun_command

SUFFIXES = ".html", ".htm", ".png"


class Viewed(MapSummary):
    output: Path


def view(
    source: ShapeLike,
    target: ShapeLike,
    *,
    output: PathLike | None = None,
    paint: str = "colors",
    map: MapLike | None = None,
    **options: Unpack[MatchOptions],
) -> Viewed:
    """Show the map from `source` to `target`, as a page that works offline or as a picture.

    Args:
        source, target: as in `match`.
        output: a .html or .png file; by default SOURCE__TARGET.html.
        paint: what a picture shows, and a page at first: "colors", "checker", "confidence", or
            "texture" for the source's own texture or vertex colours.
        map: a saved map or a result of `match`, in place of matching again.
        options: as in `match`. The page lists `pins`, so that more can be added to them.

    Raises:
        InputError: a file, shape or option cannot be used.
    """
    check_options(options, map)
    reading = options.get("intrinsics"), options.get("label")
    check_choice("paint", paint, PAINTS)
    shapes = as_shape(source, "source", *reading), as_shape(target, "target", *reading)
    command = rerun_command(shapes, {**options, "paint": paint, "output": output or None})
    output = output or DefaultName("__".join(stem_of(shape.name) for shape in shapes) + ".html")
    if (suffix := Path(output).suffix.lower()) not in SUFFIXES:
        raise InputError(f"{output}: name a .html file for a page, or a .png file for a picture.")
    outputs = OutputFile(output, files_named(source, target, map, *options.values()))
    pins = as_pins(options.get("pins")).rows
    skin = own_skin(shapes[0]) if paint == "texture" or suffix != ".png" else None
    if paint == "texture" and not skin:
        raise InputError(
            f"{shapes[0].name}: has no texture or vertex colours to show. Use another paint, or "
            "name the coloured shape first."
        )

    with held_warnings(show=True) as heard:
        mapping = map_between(*shapes, map, **options)
    if are_idle := map is not None and len(pins) > 0:
        warn("the pins are shown, but do not change a saved map. Drop --map to apply them.")
    if paint == "confidence" and np.isnan(mapping.confidence).all():
        raise InputError(
            "this map could not be judged, and holds no confidence. Use another paint."
        )
    pair = exhibits(*shapes, mapping, skin)
    if suffix == ".png":
        outputs.write_all({outputs.name: png_bytes(pair_picture(*pair, paint))})
    else:
        strained = [pin for each in heard if isinstance(each, StrainedPins) for pin in each.pins]
        page = map_page(pair, mapping, paint, ShownPins(pins, strained, are_idle, command))
        outputs.write_all({outputs.name: page})
    return Viewed(output=outputs.path, **mapping.summary())
