import numpy as np
import pytest

from shapecorr.visualization.still import render, side_by_side
from shapecorr.visualization.viewpoint import default_view, view_from
from tests import shapes

FRONT = view_from([0, 0, 1])
RED, GREEN, BLUE = np.eye(3)


def strongest(picture, x, y):
    """The brightest channel at shares of the width and height, from the bottom left."""
    return picture[int((1 - y) * len(picture)), int(x * picture.shape[1])].argmax()


@pytest.mark.parametrize("cloud", [False, True])
def test_a_sphere_is_a_disc_that_shows_its_near_side(cloud):
    vertices, faces = shapes.icosphere(16)
    colors = np.where(vertices[:, 2:] > -0.2, GREEN, RED)
    picture = render(vertices, faces[: 0 if cloud else None], colors=colors, view=FRONT, size=100)
    covered = 1 - picture[..., 2] / 255  # only the ground has blue
    assert np.sqrt((covered > 0.5).sum() / np.pi) == pytest.approx(46, abs=3 if cloud else 0.3)
    assert (picture[25:75, 25:75].argmax(axis=2) == 1).all()
    assert ((covered > 0.25) & (covered < 0.75)).sum() > 50  # a smooth outline


def test_a_texture_has_its_origin_at_the_bottom_left():
    vertices, faces = shapes.plane(3)
    texture = np.array([[RED, GREEN], [BLUE, RED]])
    picture = render(vertices, faces, uvs=vertices[faces, :2], texture=texture, view=FRONT, size=40)
    assert [strongest(picture, x, y) for y in (0.75, 0.25) for x in (0.25, 0.75)] == [0, 1, 2, 0]


def test_winding_units_and_missing_vertices_change_nothing():
    vertices, faces = shapes.creature(1, 6)
    damaged = np.vstack([1000 * vertices + 1e7, [np.nan] * 3])
    inward = np.vstack([faces[:, ::-1], [0, 1, len(vertices)]])
    changes = render(damaged, inward, size=60).astype(int) - render(vertices, faces, size=60)
    assert np.abs(changes).mean() < 0.1


def test_a_hidden_marker_is_faint():
    markers = np.array([[0.25, 0.5, 0], [0.75, 0.5, -1]])
    picture = render(*shapes.plane(2), markers=markers, marker_radius=0.1, view=FRONT, size=50)
    red, green, _ = picture[25, [13, 25, 36]].T.astype(int)
    near, bare, hidden = red - green
    assert near > 2 * hidden > 4 * bare


def test_the_default_view_is_of_the_broad_side_and_upright():
    vertices, faces = shapes.icosphere(4)
    assert np.allclose(default_view(vertices * [2, 3, 1], faces), np.eye(3))
    assert np.allclose(default_view(vertices * [2, 1, 3], faces)[1:], [[0, 0, 1], [0, -1, 0]])
    turned, _ = shapes.moved((vertices * [2, 3, 1], faces), seed=3, scale=1)
    depth = np.ptp(turned @ default_view(turned, faces)[2])
    assert depth == pytest.approx(2, abs=0.05)


def test_a_scan_of_one_side_is_seen_from_that_side():
    vertices, faces = shapes.plane(3)
    assert np.allclose(default_view(vertices * [1, 2, 1], faces[:, ::-1])[2], [0, 0, -1])


def test_pictures_of_unlike_heights_are_centred_in_a_row():
    sheet = side_by_side([np.zeros((4, 2, 3), np.uint8), np.zeros((2, 1, 3), np.uint8)])
    assert sheet[..., 0].tolist() == [[0, 0, 255], [0, 0, 0], [0, 0, 0], [0, 0, 255]]
