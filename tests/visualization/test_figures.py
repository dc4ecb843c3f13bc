import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from shapecorr import Shape
from shapecorr.models.model import VertexModel
from shapecorr.models.vertex_inputs import choose_recipe
from shapecorr.models.vertex_network import VertexNet
from shapecorr.visualization import error_picture, map_picture, weights_figure
from tests import shapes

SQUARE = Shape(*shapes.plane(5))


def middle(errors):
    return error_picture(SQUARE, np.full(25, errors), size=40)[20, 20].astype(int)


def level_sets(arch, change=lambda network: None):
    network = VertexNet(4, arch=arch).requires_grad_(False)
    change(network)
    (axes,) = weights_figure({"$": VertexModel(network, SQUARE, choose_recipe(arch, None))}).axes
    return [each.get_paths()[0].vertices for each in axes.collections]


def test_errors_run_from_white_through_red_and_saturate():
    assert middle(0).min() > 220
    assert middle(5)[0] > 200 > 30 > middle(5)[1]
    assert middle(7.5).max() < 30
    assert (middle(7.5) == middle(60)).all()
    assert middle(np.nan).argmax() == 2


@pytest.mark.parametrize("paint", ["colors", "checker"])
def test_a_true_map_looks_like_the_target_and_a_wrong_one_does_not(paint):
    (vertices, faces), new_index = shapes.shuffled(shapes.plane(5))
    source, true = Shape(vertices, faces), np.argsort(new_index)
    own = map_picture(SQUARE, SQUARE, np.arange(25), paint=paint, size=60).astype(int)
    assert np.abs(map_picture(source, SQUARE, true, paint=paint, size=60) - own).mean() < 1
    assert np.abs(map_picture(source, SQUARE, 24 - true, paint=paint, size=60) - own).mean() > 10


def test_a_gaussian_is_drawn_at_half_its_height():
    def place(network):
        kernels = network.layers[0].patches.weighting
        kernels.mean[0], kernels.log_sigma[0] = torch.tensor([0.5, np.pi / 2]), np.log(0.1)

    x, y = level_sets("monet", place)[0].T
    half = 0.1 * np.sqrt(2 * np.log(2))
    assert_allclose([y.min(), y.max(), x.mean()], [0.5 - half, 0.5 + half, 0], atol=0.01)


def test_every_bin_and_heat_kernel_is_drawn():
    assert len(level_sets("gcnn")) == 24
    longest = level_sets("acnn")[-8:]
    along, across = np.ptp(longest[0], axis=0)
    assert along > 4 * across
    along, across = np.ptp(longest[4], axis=0)[::-1]
    assert along > 2 * across
