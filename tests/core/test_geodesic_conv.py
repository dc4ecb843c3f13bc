import math

import pytest
import torch
from torch.testing import assert_close

from shapecorr.core import GaussianKernels, GeodesicConv, PatchOperator, PolarBins


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def patches(points=12, count=30):
    """Each starts with its centre, which has no angle."""
    pseudo = torch.rand(points, count, 2, dtype=torch.float64) * torch.tensor([1, 2 * math.pi])
    pseudo[:, 0] = 0
    return torch.randn(points, 3).double(), torch.randint(points, (points, count)), pseudo


def turned(pseudo, angles):
    rho, theta = pseudo.unbind(-1)
    return torch.stack([rho, torch.where(rho > 0, theta + angles, 0)], dim=-1)


@pytest.mark.parametrize("rays", [1, 5, 8])
def test_it_is_the_best_of_all_turns_of_the_template(rays):
    layer, inputs = GeodesicConv(3, 4, rings=2, rays=rays).double(), patches()
    grid = layer.patches(*inputs).unflatten(1, (rays, 2))
    turns = [layer.templates(grid.roll(turn, dims=1).flatten(1)) for turn in range(rays)]
    assert_close(layer(*inputs), torch.stack(turns).amax(dim=0))


@pytest.mark.parametrize("normalize", [False, True])
def test_the_origin_of_the_angle_does_not_matter(normalize):
    layer = GeodesicConv(3, 4, normalize=normalize).double()
    features, neighbors, pseudo = patches(count=400)
    expected = layer(features, neighbors, pseudo)
    whole_rays = torch.randint(-16, 16, (12, 1)).double() * 2 * math.pi / 16
    assert_close(layer(features, neighbors, turned(pseudo, whole_rays)), expected)


def test_between_rays_a_smooth_patch_gives_nearly_the_same():
    layer = GeodesicConv(2, 8, normalize=True)
    rho, theta = torch.rand(4000).sqrt(), 2 * math.pi * torch.rand(4000)
    features = torch.stack([rho * theta.cos(), rho * (2 * theta).sin()], dim=1)
    pseudo = turned(torch.stack([rho, theta], dim=1).expand(20, -1, -1), 7 * torch.rand(20, 1))
    found = layer(features, torch.arange(4000).expand(20, -1), pseudo) - layer.templates.bias
    assert (found.std(dim=0) < 0.05 * found.mean(dim=0)).all()


def test_an_edge_list_gives_what_a_fixed_count_gives():
    layer, (features, neighbors, pseudo) = GeodesicConv(3, 4).double(), patches()
    edges = torch.stack([neighbors.flatten(), torch.arange(12).repeat_interleave(30)])
    assert_close(layer(features, edges, pseudo.flatten(0, 1)), layer(features, neighbors, pseudo))


def test_a_bin_is_one_at_its_centre_and_a_half_at_its_edges():
    step = 2 * math.pi / 8
    pseudo = torch.tensor([[0.625, 3 * step], [0.5, 3 * step], [0.625, 3.5 * step - 2 * math.pi]])
    assert_close(PolarBins(4, 8)(pseudo)[:, 3 * 4 + 2], torch.tensor([1, 0.5, 0.5]))


def test_table_1_s_anisotropic_gaussians_are_a_case_of_the_patch_operator():
    """exp(-u^T R diag(a, 1) R^T u / 2) is MoNet's own Gaussian in a turned frame."""
    (features, neighbors, offsets), anisotropy = patches(), 9.0
    angles = torch.tensor([0.0, 0.4, 2.0]).double()
    turns = torch.stack([angles.cos(), -angles.sin(), angles.sin(), angles.cos()], 1).view(3, 2, 2)
    forms = turns @ torch.diag(torch.tensor([anisotropy, 1]).double()) @ turns.mT
    operator = PatchOperator(lambda u: torch.einsum("...a,jab,...b->...j", u, -forms / 2, u).exp())

    gaussian = GaussianKernels(2, 1).double().requires_grad_(False)
    gaussian.mean.zero_()
    gaussian.log_sigma.copy_(torch.tensor([anisotropy**-0.5, 1]).double().log())
    expected = [(gaussian(offsets @ turn) * features[neighbors]).sum(dim=1) for turn in turns]
    assert_close(operator(features, neighbors, offsets), torch.stack(expected, dim=1))
