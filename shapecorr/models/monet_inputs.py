"""What the paper's network sees of a mesh: SHOT and a polar patch at each of its own vertices."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from shapecorr.datasets.cache import cached
from shapecorr.errors import InputError
from shapecorr.formats.tensors import Arrays
from shapecorr.geometry.cleaning import Cleaned
from shapecorr.geometry.polar import polar_patches
from shapecorr.geometry.shot import CELLS, shot
from shapecorr.geometry.surface import Surface

SHOT_BINS = 17
DESCRIPTOR_SIZE = CELLS * SHOT_BINS
# Beyond this a ball holds more points than its histograms need, and the cost would be quadratic.
MOST_SUPPORT_POINTS = 20_000


class Recipe(NamedTuple):
    """Stored with a model. A change to what these settings compute needs a new `version`."""

    version: int = 1
    shot_radius: float = 0.06  # of sqrt(area)
    neighbors: int = 24
    potential_samples: int = 64


class VertexInputs(NamedTuple):
    descriptors: Tensor  # (n, 544)
    neighbors: Tensor  # (n, k)
    pseudo: Tensor  # (n, k, 2), rho as a share of the patch's radius, and theta


def stored_features(cleaned: Cleaned, recipe: Recipe) -> Arrays:
    """Computed once for each shape and recipe, and then read from the cache."""
    if len(cleaned.shape.faces) == 0:
        raise InputError(
            f"{cleaned.shape.name}: is a point cloud, and a 'monet' model needs triangles. "
            "Match without --model, or with a 'multiscale' model."
        )
    return cached(
        f"vertex features {tuple(recipe)} {cleaned.shape.fingerprint} {len(cleaned.surface)}",
        lambda: vertex_features(cleaned.surface, recipe),
    )


def vertex_features(surface: Surface, recipe: Recipe) -> Arrays:
    support = surface
    if len(surface) > MOST_SUPPORT_POINTS:
        support = surface.coarsened(surface.sample(MOST_SUPPORT_POINTS))
    descriptors = shot(
        support.points, support.normals, recipe.shot_radius, bins=SHOT_BINS, centers=surface.points
    )
    potential = surface.mean_distance(recipe.potential_samples)
    patches = polar_patches(surface, recipe.neighbors, potential)
    rho = patches.rho / patches.rho[:, -1:].clip(1e-12)
    return {
        # Square roots keep a histogram's few full bins from drowning the rest.
        "descriptors": np.rint(255 * np.sqrt(descriptors)).astype(np.uint8),
        "neighbors": patches.neighbors.astype(np.int32),
        "pseudo": np.stack([rho, patches.theta], axis=2).astype(np.float16),
    }


def as_inputs(arrays: Arrays, device: torch.device) -> VertexInputs:
    descriptors, neighbors, pseudo = (
        torch.from_numpy(arrays[name]).to(device) for name in VertexInputs._fields
    )
    return VertexInputs(descriptors.float().div_(32), neighbors.long(), pseudo.float())
