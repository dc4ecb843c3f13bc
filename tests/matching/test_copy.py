import numpy as np
import pytest

from shapecorr import Shape
from shapecorr.matching.stages import Hints
from shapecorr.matching.starts.copy import exact_copy
from tests import shapes
from tests.matching.pairs import CREATURE, MATCHER, prepared


def proposed(source, target):
    ends = (MATCHER.prepare(Shape(*each)) for each in (source, target))
    return [each.maps[0].vertex_map for each in exact_copy(*ends, Hints())]


def test_a_shuffled_moved_and_rounded_copy_is_matched_exactly():
    copy, truth = shapes.shuffled(shapes.moved(CREATURE))
    result = MATCHER.match(prepared("creature"), (copy.vertices.round(5), copy.faces))
    assert (result.method, result.reliable, result.mirrored) == ("copy", True, False)
    np.testing.assert_array_equal(result.vertex_map, truth)


def test_a_symmetric_shape_goes_to_itself_with_its_debris_but_not_its_nan():
    sphere = shapes.icosphere(4)
    vertices = np.vstack([sphere.vertices, [[9, 9, 9], [np.nan, 0, 0]]])
    (found,) = proposed((vertices, sphere.faces), shapes.moved((vertices, sphere.faces)))
    np.testing.assert_array_equal(found, [*range(len(vertices) - 1), -1])


def test_the_copies_of_a_vertex_on_a_seam_are_told_apart():
    vertices, faces = shapes.creature(0, 5)
    soup = vertices[faces].reshape(-1, 3), np.arange(faces.size).reshape(-1, 3)
    copy, truth = shapes.shuffled(shapes.moved(soup))
    np.testing.assert_array_equal(proposed(soup, copy), [truth])
    np.testing.assert_array_equal(proposed(soup, (vertices, faces)), [faces.ravel()])


@pytest.mark.parametrize("change", [(1, 1, 1.01), (-1, 1, 1)])
def test_a_stretched_or_reflected_shape_is_no_copy(change):
    vertices, faces = shapes.creature(0, 5)
    assert proposed((vertices, faces), (vertices * change, faces)) == []
