import numpy as np
import pytest

from shapecorr import InputError, Shape
from shapecorr.evaluation.bridges import bridges
from shapecorr.evaluation.geodesic_error import GeodesicError
from shapecorr.evaluation.metric import ErrorMetric
from tests.shapes import cube, icosphere, joined, moved, plane

# In plane(5), vertex 5i + j lies at (i, j) / 4, and each cell's diagonal runs along (1, 1).
SQUARE = plane(5)
STARTS, ENDS = np.array([0, 0, 0, 4]), np.array([0, 4, 24, 20])
ALONG_EDGES = np.array([0, 1, 2**0.5, 2])
STRAIGHT = np.array([0, 1, 2**0.5, 2**0.5])


def measured(mesh, starts=STARTS, ends=ENDS, **measure):
    return GeodesicError(Shape(*mesh), ErrorMetric(**measure)).between(
        np.array(starts), np.array(ends)
    )


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ({}, 100 * ALONG_EDGES),
        ({"distance": "straightened"}, 100 * STRAIGHT),
        ({"normalize": "diameter"}, 100 * ALONG_EDGES / 2),
        ({"normalize": "diameter", "distance": "straightened"}, 100 * STRAIGHT / 2**0.5),
        ({"normalize": "cm", "unit": "m"}, 300 * ALONG_EDGES),
        ({"normalize": "cm", "unit": "mm"}, 0.3 * ALONG_EDGES),
    ],
)
def test_on_a_square_of_side_three(measure, expected):
    assert measured(moved(SQUARE, scale=3), **measure) == pytest.approx(expected, rel=1e-5)


def test_straightened_paths_follow_great_circles():
    sphere = icosphere(8)
    starts, ends = np.random.default_rng(0).permutation(len(sphere.vertices))[:60].reshape(2, -1)
    arcs = np.arccos(np.sum(sphere.vertices[starts] * sphere.vertices[ends], axis=1).clip(-1, 1))
    found = measured(sphere, starts, ends, distance="straightened", normalize="cm", unit="cm")
    assert found == pytest.approx(arcs, rel=0.01)


def test_seams_are_welded():
    soup = SQUARE.vertices[SQUARE.faces.ravel()], np.arange(SQUARE.faces.size).reshape(-1, 3)
    copy = np.empty(25, int)
    copy[SQUARE.faces.ravel()] = np.arange(SQUARE.faces.size)
    assert measured(soup, copy[STARTS], copy[ENDS]) == pytest.approx(100 * ALONG_EDGES)


@pytest.mark.parametrize("distance", ["edges", "straightened"])
def test_parts_are_joined_where_they_are_nearest(distance):
    apart = joined(SQUARE, (SQUARE.vertices + np.array([4, 5, 0]), SQUARE.faces))
    found = measured(apart, [20], [29], distance=distance, normalize="cm", unit="cm")
    assert found == pytest.approx([1 + 5 + 1])


def test_equal_gaps_still_give_a_tree():
    corners = cube().vertices
    links = bridges(corners, np.arange(8))
    assert len(links) == 7 and len(np.unique(links)) == 8
    assert np.linalg.norm(corners[links[:, 0]] - corners[links[:, 1]], axis=1) == pytest.approx(1)


def test_a_vertex_without_a_position_is_infinitely_far():
    mesh = np.vstack([SQUARE.vertices, [np.nan] * 3]), SQUARE.faces
    assert measured(mesh, [0, 25], [4, 4]) == pytest.approx([100, np.inf])


def test_unfit_targets():
    with pytest.raises(InputError, match="has no surface"):
        GeodesicError(Shape(SQUARE.vertices))
    fin = np.vstack([SQUARE.vertices, [0, 0, 1]]), np.vstack([SQUARE.faces, [0, 6, 25]])
    with pytest.raises(InputError, match="Use --distance edges"):
        measured(fin, distance="straightened")
