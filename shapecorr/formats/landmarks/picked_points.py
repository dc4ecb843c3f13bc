"""MeshLab's .pp."""

from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np

from shapecorr.errors import InputError
from shapecorr.formats.landmarks.base import NOWHERE, LandmarkFile, Placed, position, written


@dataclass(frozen=True, eq=False)
class PickedPoints(LandmarkFile):
    def text_for(self, placed: Placed) -> str:
        root = ElementTree.Element("PickedPoints")
        for label, point in zip(self.labels, placed.points, strict=True):
            place = dict(zip("xyz", written(point, "0"), strict=True))
            active = str(int(np.isfinite(point).all()))
            ElementTree.SubElement(root, "point", place, active=active, name=label)
        ElementTree.indent(root, " ")
        return f"<!DOCTYPE PickedPoints>\n{ElementTree.tostring(root, 'unicode')}\n"


def read_picked_points(text: str) -> PickedPoints:
    try:
        elements = list(ElementTree.fromstring(text.lstrip()).iter("point"))
    except ElementTree.ParseError as error:
        raise InputError(f"is not whole XML ({error}). Save it again from MeshLab.") from None
    points = [
        NOWHERE
        if element.get("active", "1").strip() == "0"
        else position([element.get(axis, "?").strip() for axis in "xyz"], f"point {count}")
        for count, element in enumerate(elements, 1)
    ]
    return PickedPoints([element.get("name", "") for element in elements], np.array(points), "")
