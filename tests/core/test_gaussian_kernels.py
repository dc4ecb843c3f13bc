import math

import pytest
import torch
from torch.testing import assert_close

from shapecorr.core import GaussianKernels


@pytest.fixture
def polar():
    """Six kernels of different widths on (rho, theta)."""
    torch.manual_seed(0)
    kernels = GaussianKernels(2, 6, angular=[1])
    kernels.log_sigma.data += 0.3 * torch.randn(6, 2)
    return kernels


def test_weights_are_gaussians_of_the_difference_or_the_chord(polar):
    pseudo = torch.rand(40, 2, dtype=torch.float64) * torch.tensor([1, 2 * math.pi])
    difference = pseudo[:, None] - polar.double().mean
    difference[..., 1] = 2 * torch.sin(difference[..., 1] / 2)
    expected = torch.exp(-0.5 * (difference / polar.log_sigma.exp()).square().sum(dim=2))
    assert_close(polar(pseudo), expected)


def test_angles_wrap(polar):
    pseudo, turn = torch.rand(40, 2, dtype=torch.float64), torch.tensor([0, math.tau], dtype=float)
    assert_close(polar.double()(pseudo + turn), polar(pseudo))
    assert_close(polar(pseudo - 3 * turn), polar(pseudo))


def test_a_kernel_on_the_cut_sees_both_sides_alike(polar):
    polar.mean.data[0] = torch.tensor([0.5, math.pi])
    left, right = polar(torch.tensor([[0.5, math.pi - 0.1], [0.5, 0.1 - math.pi]]))[:, 0]
    assert_close(left, right)
    assert left > 0.9


def test_coordinates_far_from_zero_keep_their_precision():
    torch.manual_seed(0)
    kernels, pseudo = GaussianKernels(2, 6), torch.rand(40, 2)
    near = kernels(pseudo)
    kernels.mean.data += 500
    assert_close(kernels(pseudo + 500), near, atol=1e-3, rtol=0)


def test_mixed_precision_leaves_the_weights_alone(polar):
    pseudo = torch.rand(40, 2)
    with torch.autocast("cpu", torch.bfloat16):
        weights = polar(pseudo)
    assert torch.equal(weights, polar(pseudo))
