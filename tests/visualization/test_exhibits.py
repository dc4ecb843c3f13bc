from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from shapecorr import Shape, load
from shapecorr.correspondence import of_vertex_map, placed
from shapecorr.visualization.exhibits import exhibits
from shapecorr.visualization.paints import NO_MATCH
from shapecorr.visualization.skins import own_skin, texels
from tests import shapes

ASSETS = Path(__file__).parents[2] / "assets"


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


@pytest.mark.parametrize(("reliable", "partial"), [(False, ""), (True, "source"), (True, "")])
def test_what_the_map_does_not_reach_has_no_match_unless_it_is_whole_and_reliable(
    reliable, partial
):
    mesh = shapes.plane(21)
    halved = np.arange(21 * 21) // 42 * 21 + np.arange(21 * 21) % 21  # x becomes x / 2
    _, target = shown(mesh, mesh, halved, method="given", reliable=reliable, partial=partial)
    x, bare = target.to_file(target.points)[:, 0], np.isnan(target.twins[:, 0])
    assert (bare[x > 0.62] == bool(partial or not reliable)).all() and not bare[x < 0.52].any()


@pytest.mark.parametrize("axes", [[0, 1, 2], [2, 0, 1]])
def test_people_stay_upright_whatever_they_stretch_out(axes):
    """With their hands up, they would stand better on those. The second one leans as well."""
    body = load(ASSETS / "body_a.ply")
    vertices = body.vertices - body.vertices.mean(axis=0)
    height = vertices[:, 1:2] / vertices[:, 1].max()
    vertices = vertices * (1 + height.clip(0) ** 2 * [1, 0, 3]) * [0.5, 1, 0.5]
    bent = vertices + height.clip(0) ** 2 * [0.4, 0, 0]
    meshes = ((each[:, axes], body.faces) for each in (vertices, bent))
    for each in shown(*meshes, np.arange(len(vertices))):
        assert np.allclose(each.to_file.rotation[:, 1], np.eye(3)[axes.index(1)])


@pytest.mark.parametrize("clouds", [(0, 0), (1, 0), (0, 1), (1, 1)])
def test_the_sources_colours_reach_the_target_where_it_has_a_match(clouds):
    vertices, faces = shapes.icosphere(8)
    source = Shape(vertices, None if clouds[0] else faces, colors=255 * (vertices + 1) / 2)
    copy, order = shapes.shuffled((5 * vertices, faces))
    target = Shape(copy.vertices, None if clouds[1] else copy.faces)
    mapping = placed(of_vertex_map(np.where(vertices[:, 0] > 0, order, -1)), source, target, "")
    _, theirs = exhibits(source, target, mapping, own_skin(source))
    _, places = texels(theirs.points, theirs.faces, 5000)
    at = theirs.points[places.faces] if clouds[1] else places.interpolate(*theirs[1:3])
    on_sphere, colors = theirs.to_file(at) / 5, theirs.skin(places)
    near, far = on_sphere[:, 0] > 0.2, on_sphere[:, 0] < -0.5
    assert np.abs(colors - (on_sphere + 1) / 2)[near].max() < (0.06 if clouds[0] else 0.002)
    assert (colors[far] == NO_MATCH).all()
