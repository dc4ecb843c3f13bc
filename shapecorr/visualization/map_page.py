"""The viewer: a map between two shapes, with all that is known about it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.correspondence import Correspondence
from shapecorr.correspondence.caveats import peculiarities
from shapecorr.formats.tables.pins import COLUMNS
from shapecorr.geometry.triangles import vertex_areas
from shapecorr.visualization.exhibits import Exhibit
from shapecorr.visualization.page import Json, packed, packed_shape, page, part
from shapecorr.visualization.paints import NO_MATCH, box_around, palette
from shapecorr.visualization.skins import texel_count, texels

STEPS = 2**15  # to a shape's radius: 0.03 mm on a person
SHADES, ERROR_STEPS = 100, 2**11  # of confidence; and of expected error, to the radius
COLOR_STEPS = 63
# How an ambiguous map's reason names a place. The page marks it, for lack of vertex numbers.
SETTLING_PIN = re.compile(r"pin vertex (\d+) of .*, at \((\S+), (\S+), (\S+)\)", re.DOTALL)


class ShownPins(NamedTuple):
    rows: FloatArray  # (p, 6), in the files' coordinates
    strained: Sequence[int]
    are_idle: bool  # they were given beside a saved map
    command: str  # that applies new ones; empty if there is none


def map_page(
    pair: tuple[Exhibit, Exhibit], mapping: Correspondence, paint: str, pins: ShownPins
) -> str:
    source, target = pair
    notes = peculiarities(mapping)
    if mapping.partial in ("source", "both"):
        notes[0] += f" The source covers {_covered(target):.0%} of the target."
    count = texel_count(vars(mapping)["shapes"][0])
    scene = {
        "shapes": [_described(source, target, count), _described(target, source, count)],
        "paint": paint,
        "hasConfidence": bool(np.isfinite(source.confidence).any()),
        "mirrored": mapping.mirrored,
        "verdict": _verdict(mapping),
        "reliable": mapping.reliable or not mapping.method,
        "notes": notes,
        "doubts": [*_doubts(mapping)],
        "pins": pins.rows.tolist(),
        "pinColumns": COLUMNS,
        "strainedPins": pins.strained,
        "pinsAreIdle": pins.are_idle,
        "command": pins.command,
        "palette": palette(box_around(target.points), NO_MATCH),
    }
    return page(part("viewer.html"), scene, ("sides.js", "pins.js", "main.js"))


def _covered(exhibit: Exhibit) -> float:
    areas = vertex_areas(exhibit.points, exhibit.faces) if len(exhibit.faces) else None
    return float(np.average(np.isfinite(exhibit.twins[:, 0]), weights=areas))


def _verdict(mapping: Correspondence) -> str:
    if not mapping.method:
        return "This map could not be judged."
    if not mapping.reliable:
        marked = SETTLING_PIN.sub('pin the point that is marked "?"', mapping.reason)
        return f"Unreliable: {mapping.reason if _settling_vertex(mapping) is None else marked}"
    error = mapping.summary().expected_error
    size = f" Expected error: {_rounded(error)}, in the target's units." if error else ""
    return f"Reliable: {mapping.reason}{size}"


def _doubts(mapping: Correspondence) -> Iterator[Json]:
    source = vars(mapping)["shapes"][0]

    def doubt(label: str, vertex: int, note: str) -> Json:
        ends = [source.vertices[vertex].tolist(), mapping.points[vertex].tolist()]
        return {"label": label, "note": note, "ends": ends}

    if (vertex := _settling_vertex(mapping)) is not None:
        yield doubt("?", vertex, "The maps differ most here. The target shows this one's choice.")
    for region in mapping.doubtful_regions:
        note = (
            f"Doubtful region {region.number}: {region.share:.1%} of the vertices may be off by "
            f"{_rounded(region.expected_error)}, in the target's units. A pin there would help."
        )
        yield doubt(f"?{region.number}", region.vertex, note)


def _settling_vertex(mapping: Correspondence) -> int | None:
    """None too if it is another shape's, as in the reason that an inverted map has kept."""
    vertices, named = vars(mapping)["shapes"][0].vertices, SETTLING_PIN.search(mapping.reason)
    if not named or (vertex := int(named[1])) >= len(vertices) or mapping.vertex_map[vertex] < 0:
        return None
    is_here = np.allclose(vertices[vertex], np.array(named.groups()[1:], float), rtol=0.01)
    return vertex if is_here else None


def _rounded(length: float) -> str:
    return np.format_float_positional(length, 2, fractional=False, trim="-")


def _described(exhibit: Exhibit, other: Exhibit, count: int) -> Json:
    shape, order, face_order = packed_shape(exhibit.points, exhibit.faces, STEPS)
    to_file = np.eye(4)
    to_file[:3, :3] = exhibit.to_file.scale * exhibit.to_file.rotation
    to_file[:3, 3] = exhibit.to_file.shift
    errors = (exhibit.expected_error[order, None] / other.to_file.scale).clip(max=10)
    return shape | {
        "name": exhibit.name,
        "toFile": to_file.T.ravel().tolist(),
        "twins": packed(exhibit.twins[order], STEPS),
        "matched": packed(np.isfinite(exhibit.twins[order, :1]).astype(int), 1),
        "confidence": packed(exhibit.confidence[order, None], SHADES),
        "error": packed(errors, ERROR_STEPS),
        "skin": _skin(exhibit, face_order, count),
    }


def _skin(exhibit: Exhibit, face_order: IntArray, count: int) -> Json | None:
    if not exhibit.skin:
        return None
    faces = exhibit.faces[face_order] if len(exhibit.faces) else exhibit.faces
    cuts, places = texels(exhibit.points, faces, count)
    colors = exhibit.skin(places._replace(faces=face_order[places.faces]))
    return {"cuts": packed(cuts[:, None], 1), "colors": packed(colors, COLOR_STEPS)}
