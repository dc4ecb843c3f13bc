from dataclasses import replace

import numpy as np
import pytest

from shapecorr import Shape
from shapecorr.correspondence import of_vertex_map, placed
from shapecorr.visualization.exhibits import exhibits
from tests import shapes


def shown(source, target, vertex_map, **facts):
    ends = Shape(*source), Shape(*target)
    return exhibits(*ends, replace(placed(of_vertex_map(vertex_map), *ends, "map"), **facts))


@pytest.mark.parametrize("side", [1, -1])
def test_a_moved_copy_faces_the_same_way_and_leads_back_to_its_file(side):
    mesh = shapes.creature(0, 6)
    copy, order = shapes.shuffled(shapes.moved((mesh.vertices * side, mesh.faces)))
    source, target = shown(mesh, copy, order, mirrored=side < 0)
    for each in source, target:
        assert np.allclose(each.twins, each.points * [side, 1, 1])
    assert np.allclose(np.sort(target.to_file(target.points), 0), np.sort(copy.vertices, 0))


def test_copies_strays_and_missing_vertices_are_left_out():
    vertices, faces = shapes.creature(0, 6)
    junk = np.array([[np.nan, 0, 0], [1e6, 0, 0], [0, 0, 0]])
    soup = np.vstack([vertices[faces.ravel()], junk])
    corners = np.arange(len(soup)).reshape(-1, 3)
    source, _ = shown((soup, corners), (vertices, faces), np.r_[faces.ravel(), -1, -1, -1])
    assert (len(source.points), len(source.faces)) == (len(vertices), len(faces))
    assert np.allclose(source.twins, source.points)


def test_a_map_without_matches_is_shown_too():
    mesh = shapes.creature(0, 4)
    for each in shown(mesh, mesh, np.full(len(mesh.vertices), -1)):
        assert np.isnan(each.twins).all() and np.isfinite(each.points).all()


def test_what_the_map_does_not_reach_has_no_match():
    mesh = shapes.plane(21)
    halved = np.arange(21 * 21) // 42 * 21 + np.arange(21 * 21) % 21  # x becomes x / 2
    _, target = shown(mesh, mesh, halved, method="rigid")
    x, bare = target.to_file(target.points)[:, 0], np.isnan(target.twins[:, 0])
    assert bare[x > 0.62].all() and not bare[x < 0.52].any()
