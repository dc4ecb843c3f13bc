"""A still picture of a map."""

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.visualization.exhibits import Exhibit
from shapecorr.visualization.paints import box_around, painted
from shapecorr.visualization.skins import centers_of
from shapecorr.visualization.still import Picture, render, side_by_side

SIZE = 800


def pair_picture(source: Exhibit, target: Exhibit, paint: str) -> Picture:
    captions = [source.name, target.name]
    if paint == "texture":
        return side_by_side([_in_its_skin(source), _in_its_skin(target)], captions)
    box = box_around(target.points)

    def shader(values: FloatArray) -> FloatArray:
        return painted(paint, values[:, :3], values[:, 3], box)

    pictures = []
    reached = np.where(np.isnan(target.twins), np.nan, target.points)
    for each, places in (source, source.twins), (target, reached):
        values = np.column_stack([places, each.confidence])
        pictures.append(
            render(each.points, each.faces, colors=values, shader=shader, view=np.eye(3), size=SIZE)
        )
    if paint == "confidence":
        ramp = painted(paint, np.zeros((1, 3)), np.linspace(0, 1, SIZE // 3), box)
        bar = np.tile(255 * ramp, (SIZE // 32, 1, 1)).astype(np.uint8)
        pictures.append(np.pad(bar, ((0,), (len(bar),), (0,)), constant_values=255))
        captions.append("confidence, 0 to 1")
    return side_by_side(pictures, captions)


def _in_its_skin(exhibit: Exhibit) -> Picture:
    points, faces, skin = exhibit.points, exhibit.faces, exhibit.skin
    assert skin
    if len(faces):
        return render(points, faces, skin=skin, view=np.eye(3), size=SIZE)
    colors = skin(centers_of(np.arange(len(points))))
    return render(points, faces, colors=colors, view=np.eye(3), size=SIZE)
