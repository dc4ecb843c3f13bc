import numpy as np

from shapecorr.formats.polygons import spans, split_into_fans


def test_spans_count_from_each_start():
    assert spans(np.array([10, 15, 20]), np.array([2, 0, 3]), 4).tolist() == [10, 14, 20, 24, 28]


def test_mixed_polygons_become_fans_in_order():
    faces = split_into_fans(np.arange(12), np.array([4, 3, 5]))
    assert faces.tolist() == [[0, 1, 2], [0, 2, 3], [4, 5, 6], [7, 8, 9], [7, 9, 10], [7, 10, 11]]


def test_points_and_edges_give_no_triangles():
    assert split_into_fans(np.arange(6), np.array([1, 0, 2, 3])).tolist() == [[3, 4, 5]]
