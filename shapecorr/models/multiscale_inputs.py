"""What the multiscale network sees of a pyramid. None of it depends on pose in space or scale."""

import cmath
import math
from typing import NamedTuple

import torch
from torch import Tensor

from shapecorr.core import FixedPatches
from shapecorr.geometry.pyramid import Level, Pyramid

# One Gaussian at the centre of a patch and six around it, in units of the level's spacing.
KERNEL_CENTERS = torch.tensor([0, *(cmath.rect(1.35, turn * math.pi / 3) for turn in range(6))])
KERNEL_WIDTH = 0.6
KERNELS = len(KERNEL_CENTERS)
POINT_FEATURES = 7 * KERNELS + 8
PAIR_FEATURES = 14


class LevelInputs(NamedTuple):
    features: Tensor  # (n, POINT_FEATURES)
    patches: FixedPatches
    from_coarser: FixedPatches | None  # interpolates features of the next level


class Inputs(NamedTuple):
    levels: list[LevelInputs]
    pairs: Tensor  # (c, c, PAIR_FEATURES), how each coarsest sample sees each other one


def describe(pyramid: Pyramid, device: torch.device, precision: torch.dtype) -> Inputs:
    coarser_sizes = [*(len(level.neighbors) for level in pyramid.levels[1:]), 0]
    levels = [
        _describe_level(pyramid, level, coarser, device, precision)
        for level, coarser in zip(pyramid.levels, coarser_sizes, strict=True)
    ]
    return Inputs(levels, _describe_pairs(pyramid).to(device, precision))


def _describe_level(
    pyramid: Pyramid, level: Level, coarser: int, device: torch.device, precision: torch.dtype
) -> LevelInputs:
    size = len(level.neighbors)
    neighbors, frames = torch.from_numpy(level.neighbors), torch.from_numpy(level.frames)
    points = torch.from_numpy(pyramid.points[:size])
    x, y = torch.view_as_real(torch.from_numpy(level.chart)).permute(2, 0, 1).contiguous()
    center_x, center_y = torch.view_as_real(KERNEL_CENTERS).T[:, :, None, None]
    squared = (x - center_x).square_().add_((y - center_y).square_())
    weights = squared.mul_(-0.5 / KERNEL_WIDTH**2).clamp_(min=-20).exp_()
    totals = weights.sum(dim=2, keepdim=True)
    # A kernel that hangs over a boundary fades out, where plain normalising would amplify it.
    weights = (weights / (totals + 0.05)).permute(1, 0, 2).contiguous()

    oriented = torch.cat([points, frames[:, 2]], dim=1).index_select(0, neighbors.flatten())
    means = weights @ oriented.view(size, -1, 6)
    offsets = (means[..., :3] - weights.sum(2, keepdim=True) * points[:, None]) * math.sqrt(size)
    local = torch.cat([offsets, 2 * means[..., 3:], -4 * points[:, None]], dim=1) @ frames.mT
    mean_distance = torch.from_numpy(pyramid.mean_distance)
    scalars = [
        6 * (mean_distance[:size] - 0.55),
        (mean_distance[:size] - mean_distance.mean()) / mean_distance.std(),
        3 * torch.from_numpy(level.slope).clamp(max=2) - 1.5,
        (torch.from_numpy(pyramid.areas[:size]) * len(pyramid.areas)).clamp(max=4) - 1,
        4 * points.norm(dim=1) - 1,
    ]
    features = torch.cat([local.flatten(1), totals[..., 0].T - 2, torch.stack(scalars, 1)], dim=1)

    def patches(neighbors: Tensor, weights: Tensor) -> FixedPatches:
        return FixedPatches(neighbors.to(device), weights.to(device, precision))

    from_coarser = None
    if coarser:
        nearness = (neighbors < coarser) / (x * x + y * y + 0.2).square()
        nearness, slots = nearness.topk(4, dim=1)
        shares = nearness / (nearness.sum(dim=1, keepdim=True) + 1e-9)
        from_coarser = patches(neighbors.gather(1, slots).clamp(max=coarser - 1), shares[..., None])
    return LevelInputs(features.to(device, precision), patches(neighbors, weights.mT), from_coarser)


def _describe_pairs(pyramid: Pyramid) -> Tensor:
    distances = torch.from_numpy(pyramid.distances)[..., None]
    points = torch.from_numpy(pyramid.points[: len(distances)])
    frames = torch.from_numpy(pyramid.levels[-1].frames)
    bearings = torch.view_as_real(torch.from_numpy(pyramid.bearings)).clamp(-1.5, 1.5)
    offsets = (points - points[:, None]) @ frames.mT
    gaps = offsets.norm(dim=2, keepdim=True)
    parts = [
        4 * distances - 2,
        3 * torch.exp(-6 * distances),
        4 * gaps - 1.5,
        3 * torch.exp(-8 * gaps),
        1.5 * bearings,
        1.5 * bearings.transpose(0, 1),
        2 * offsets / (gaps + 0.03),
        1.5 * frames[:, 2] @ frames.mT,
    ]
    return torch.cat(parts, dim=2)
