"""The viewer: a map between two shapes, with all that is known about it."""

from collections.abc import Sequence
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


class ShownPins(NamedTuple):
    rows: FloatArray  # (p, 6), in the files' coordinates
    strained: Sequence[int]
    are_idle: bool  # they were given beside a saved map
    command: str  # that applies new ones; empty if there is none


def map_page(
    pair: tuple[Exhibit, Exhibit], mapping: Correspondence, paint: str, pins: ShownPins
) -> str:
    source, target = pair
    verdict = f"{'Reliable' if mapping.reliable else 'Unreliable'}: {mapping.reason}"
    notes = peculiarities(mapping)
    if mapping.partial in ("source", "both"):
        notes[0] += f" The source covers {_covered(target):.0%} of the target."
    count = texel_count(vars(mapping)["shapes"][0])
    scene = {
        "shapes": [_described(source, target, count), _described(target, source, count)],
        "paint": paint,
        "hasConfidence": bool(np.isfinite(source.confidence).any()),
        "mirrored": mapping.mirrored,
        "verdict": verdict if mapping.method else "",
        "notes": notes,
        "doubts": _doubts(mapping),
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


def _doubts(mapping: Correspondence) -> list[Json]:
    source = vars(mapping)["shapes"][0]
    return [
        {
            "label": f"?{region.number}",
            "note": f"Doubtful region {region.number}: {region.share:.1%} of the vertices may be "
            f"off by {region.expected_error:.2g}, in the target's units. A pin there would help.",
            "ends": [source.vertices[region.vertex].tolist(), region.position],
        }
        for region in mapping.doubtful_regions
    ]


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
