import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from shapecorr import InputError, load
from shapecorr.geometry.graph import components
from shapecorr.geometry.triangles import area_vectors, halfedges

LENS = {"fx": 100, "fy": 50, "cx": 2, "cy": 1}
STEP = np.array([[2000] * 3 + [3000] * 2] * 4, np.uint16)


@pytest.fixture
def image(tmp_path):
    Image.fromarray(STEP).save(tmp_path / "depth.png")
    return tmp_path / "depth.png"


def test_pixels_become_points_and_a_jump_breaks_the_mesh(image):
    view = load(image, intrinsics=(100, 50, 2, 1))
    assert_allclose(view.vertices[[0, 19]], [[-0.04, -0.04, 2], [0.06, 0.12, 3]])
    assert len(view.faces) == 2 * 3 * 3
    assert_array_equal(components(20, halfedges(view.faces)), STEP.ravel() == 3000)
    assert (area_vectors(view.vertices, view.faces)[:, 2] < 0).all()


@pytest.mark.parametrize("corner", [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_three_pixels_make_a_triangle(image, corner):
    pixels = np.full((2, 2), 900, np.uint16)
    pixels[corner] = 0
    Image.fromarray(pixels).save(image)
    view = load(image, intrinsics="100,100,0,0")
    assert (len(view.vertices), len(view.faces)) == (3, 1)
    assert area_vectors(view.vertices, view.faces)[0, 2] < 0


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("depth.camera.json", LENS),
        ("depth.json", {name.upper(): value for name, value in LENS.items()}),
        ("camera.json", {"width": 5, "intrinsic_matrix": [100, 0, 0, 0, 50, 0, 2, 1, 1]}),
        ("intrinsics.json", {"intrinsic_matrix": [[100, 0, 2], [0, 50, 1], [0, 0, 1]]}),
    ],
)
def test_the_camera_is_found_beside_the_image(image, name, facts):
    image.with_name(name).write_text(json.dumps(facts | {"depth_scale": 500}))
    assert_allclose(load(image).vertices, 2 * load(image, intrinsics="100, 50, 2, 1").vertices)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "needs its camera's intrinsics"),
        ("[1, 2]", "is no camera"),
        ('{"fx": 1', "is not JSON .* line 1 column 9"),
        (json.dumps(LENS | {"fx": 0}), "is no camera"),
        (json.dumps(LENS | {"cx": float("nan")}), "is no camera"),
        (json.dumps(LENS | {"width": 640}), "another size than 5 x 4"),
    ],
)
def test_a_missing_or_wrong_camera_is_named(image, text, cause):
    if text:
        image.with_name("camera.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        load(image)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [(STEP.astype(np.uint8), "not a 16-bit"), (0 * STEP, "empty view"), (STEP[:1], "no three")],
)
def test_an_image_without_a_surface_is_refused(image, pixels, cause):
    Image.fromarray(pixels).save(image)
    with pytest.raises(InputError, match=cause):
        load(image, intrinsics=(100, 50, 2, 1))


def test_a_truncated_image_is_refused(image):
    image.write_bytes(image.read_bytes()[:50])
    with pytest.raises(InputError, match="is damaged"):
        load(image, intrinsics=(100, 50, 2, 1))
