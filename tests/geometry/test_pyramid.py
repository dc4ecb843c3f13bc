import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shapecorr.geometry.pyramid import SIZES, pyramid
from shapecorr.geometry.surface import Surface
from tests import shapes


@pytest.fixture(scope="module")
def samples():
    vertices, faces = shapes.creature(resolution=24)
    surface = Surface.of_mesh(vertices, faces)
    surface = Surface.of_mesh((vertices - surface.center) / np.sqrt(surface.areas.sum()), faces)
    return surface.coarsened(surface.sample(SIZES[0]))


def test_levels_keep_to_their_own_samples_and_spacing(samples):
    for level, size in zip(pyramid(samples).levels, SIZES, strict=True):
        assert level.neighbors.max() == size - 1
        assert 0.7 < np.median(np.abs(level.chart[:, 1])) < 1.1
        assert_allclose(
            np.cross(*level.frames[:, :2].swapaxes(0, 1)), samples.normals[:size], atol=1e-5
        )


def test_mirroring_a_pyramid_gives_that_of_the_mirror_image(samples):
    quick, rebuilt = pyramid(samples).mirrored(), pyramid(samples.mirrored())
    assert_array_equal(quick.points, rebuilt.points)
    assert_allclose(quick.bearings, rebuilt.bearings, atol=1e-4)
    for level, expected in zip(quick.levels, rebuilt.levels, strict=True):
        assert_array_equal(level.neighbors, expected.neighbors)
        assert_allclose(level.chart, expected.chart, atol=1e-4)
        assert_allclose(level.frames, expected.frames, atol=1e-4)
