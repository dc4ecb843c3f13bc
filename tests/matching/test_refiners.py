import numpy as np

from shapecorr.geometry.repair.cleaning import clean
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.refiners.arap import FIRM, arap
from shapecorr.matching.starts.network import map_by_places
from shapecorr.shape import Shape
from tests import shapes


def test_ends_that_grew_together_are_fitted_apart():
    vertices, faces = shapes.cylinder(around=60, along=13, height=1.2)
    tube = Prepared(clean(Shape(vertices, faces)))
    strip, strip_faces = shapes.plane(40)
    sheet = Prepared(clean(Shape(strip * [2 * np.pi, 1.2, 0], strip_faces)))
    x, y, z = tube.points.T
    unrolled = np.column_stack([np.arctan2(y, x) / tube.cleaned.scale, z, 0 * z])

    fitted = arap(map_by_places(tube, sheet, unrolled, sheet.points), FIRM, None)
    assert np.quantile(np.linalg.norm(fitted.moved - unrolled, axis=1), 0.99) < 0.04
