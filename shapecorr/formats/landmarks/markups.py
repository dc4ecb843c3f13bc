"""3D Slicer's .mrk.json."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from shapecorr.errors import InputError, warn
from shapecorr.formats.landmarks.base import NOWHERE, LandmarkFile, Placed, position
from shapecorr.formats.landmarks.spaces import named_space

SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/"
    "Modules/Loadable/Markups/Resources/Schema/markups-schema-v1.0.3.json#"
)
# The rest, such as measurements and orientations, is true of the template alone.
KEPT_OF_LIST = ("type", "coordinateUnits", "locked", "fixedNumberOfControlPoints", "display")
KEPT_OF_POINT = ("id", "label", "description", "selected", "locked", "visibility")


@dataclass(frozen=True, eq=False)
class Markups(LandmarkFile):
    markup: dict[str, Any]

    def text_for(self, placed: Placed) -> str:
        entries = []
        for own, point in zip(self.markup["controlPoints"], placed.points, strict=True):
            if np.isfinite(point).all():
                state = {"position": point.tolist(), "positionStatus": "defined"}
            else:  # Slicer asks the user to place an undefined point, and skips a missing one.
                state = {"positionStatus": "missing" if _status(own) == "missing" else "undefined"}
            entries.append(_only(own, KEPT_OF_POINT) | state)
        markup = {"type": "Fiducial", "coordinateSystem": self.space}
        contents = markup | _only(self.markup, KEPT_OF_LIST) | {"controlPoints": entries}
        return json.dumps({"@schema": SCHEMA, "markups": [contents]}, indent=2) + "\n"


def read_markups(lists: Any, name: str) -> Markups:
    """From the value of the file's key "markups"."""
    match lists:
        case [{"controlPoints": [*entries]} as markup, *others] if all(
            isinstance(entry, dict) for entry in entries
        ):
            if others:
                message = f"{name}: holds {len(lists)} lists of points. Only the first is used."
                warn(message)
        case _:
            raise InputError("has no markups[0].controlPoints. Save a point list from 3D Slicer.")
    labels = [str(entry.get("label") or "") for entry in entries]
    points = [_position(entry, count) for count, entry in enumerate(entries, 1)]
    space = named_space(markup.get("coordinateSystem", "LPS"))
    return Markups(labels, np.array(points), space, markup)


def _status(entry: dict[str, Any]) -> str:
    return str(entry.get("positionStatus", "defined")).strip().lower()


def _position(entry: dict[str, Any], count: int) -> list[float]:
    if _status(entry) != "defined" or not (values := entry.get("position")):
        return NOWHERE
    cells = values if isinstance(values, list) else [values]
    return position([str(cell) for cell in cells], f"control point {count}")


def _only(entries: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: entries[key] for key in keys if key in entries}
