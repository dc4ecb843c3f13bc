"""The inputs of the paper's networks: a descriptor and a patch at each vertex, or each sample."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.datasets.cache import cached
from shapecorr.errors import InputError
from shapecorr.formats.tensors import Arrays
from shapecorr.geometry.geodesics import Sampling
from shapecorr.geometry.repair.cleaning import Cleaned, clean
from shapecorr.geometry.shot import CELLS, surface_shot
from shapecorr.geometry.surface import Surface
from shapecorr.models.devices import on_device
from shapecorr.models.vertex_patches import (
    heat_patches,
    pixel_patches,
    ring_patches,
    spread_polar_patches,
    triangulated,
)
from shapecorr.range_map import RangeMap
from shapecorr.shape import Shape
from shapecorr.version import __version__

SHOT_BINS = 17
SHOT_SIZE = CELLS * SHOT_BINS
LEVELS = 32  # of a stored descriptor, for each unit that the network sees
DEPTH_STEP = 0.1  # one such unit, as a share of the recipe's
VIEW_LABELS = 1024
VIEW_SIZES = 0.02, 2.0  # the least and most sqrt(area) that a view can have, in the same shares


class Recipe(NamedTuple):
    """Stored with a model. A change to what these settings compute needs a new `version`."""

    version: int = 3  # 2 added rings and interleaved lattices, and 3 added resamplings
    shot_radius: float = 0.06  # of `unit`
    neighbors: int = 24
    potential_samples: int = 64
    descriptor: str = "shot"  # or "depth"
    patch: str = "polar"  # or "heat" or "pixels"; models of version 2 may have "ring"
    patch_radius: float = 0.0  # of `unit`; with 0, a patch is the nearest vertices
    # A view's area says little about the size of the whole, so for range maps this is the
    # reference's sqrt(area) in the files' own unit. Otherwise it is each shape's own.
    unit: float | None = None
    samples: int = 2048  # of a resampling
    # How densely vertices lie is a clue to their names. Even samples need a wider view.
    sample_shot_radius: float = 0.15
    sample_neighbors: int = 24


class VertexInputs(NamedTuple):
    descriptors: Tensor  # (n, 544) or (n, 1)
    neighbors: Tensor  # (n, k)
    pseudo: Tensor  # (n, k, d), as `vertex_patches` describes


def choose_recipe(arch: str, unit: float | None) -> Recipe:
    """For whole meshes, or with a `unit` for range maps."""
    recipe = Recipe(neighbors=12)
    if unit is not None:
        recipe = Recipe(shot_radius=0.12, patch_radius=0.13, unit=unit)
    if arch == "acnn":
        neighbors = recipe.neighbors if unit is None else 48
        return recipe._replace(patch="heat", neighbors=neighbors, patch_radius=0.0)
    if arch in ("cnn-shot", "cnn-depth"):
        return recipe._replace(patch="pixels", descriptor=arch.removeprefix("cnn-"))
    return recipe


def label_sampling(reference: Surface, recipe: Recipe) -> Sampling:
    """The points that are labels: all, or an even few for views, whose pixels are no vertices."""
    if recipe.unit is None:
        return Sampling(np.arange(len(reference)), np.arange(len(reference)))
    return reference.sample(VIEW_LABELS)


def stored_features(shape: Shape, recipe: Recipe) -> Arrays:
    """Of the cleaned mesh, with its "own_point". They are computed once, and then cached."""

    def compute() -> Arrays:
        cleaned = clean(shape, split=False)
        _check_kind(cleaned, recipe)
        own_point = {"own_point": cleaned.own_point.astype(np.int32)}
        return own_point | descriptors(cleaned, recipe) | patches(cleaned, recipe)

    return cached(features_key(shape, recipe), compute)


def features_key(shape: Shape, recipe: Recipe) -> str:
    return repr((__version__, recipe, type(shape).__name__, shape.fingerprint))


def sample_features(samples: Surface, recipe: Recipe) -> Arrays:
    """Of even samples of a surface. Nothing in them depends on how it was triangulated."""
    if recipe.patch == "heat":
        found = heat_patches(triangulated(samples), recipe.sample_neighbors)
    else:
        potential = _potential(samples, recipe)
        found = spread_polar_patches(samples, recipe.sample_neighbors, 0.0, potential, True)
    return _compact_shot(samples, recipe.sample_shot_radius) | _compact_patches(*found)


def descriptors(cleaned: Cleaned, recipe: Recipe) -> Arrays:
    surface, unit = cleaned.surface, _unit(cleaned, recipe)
    if recipe.descriptor == "depth":
        depths = (surface.points[:, 2:] - np.median(surface.points[:, 2])) / (DEPTH_STEP * unit)
        return {"descriptors": (LEVELS * depths).astype(np.float16)}
    return _compact_shot(surface, recipe.shot_radius * unit)


def patches(cleaned: Cleaned, recipe: Recipe) -> Arrays:
    surface, radius = cleaned.surface, recipe.patch_radius * _unit(cleaned, recipe)
    if recipe.patch == "pixels":
        found = pixel_patches(cleaned, radius)
    elif recipe.patch == "heat":
        found = heat_patches(surface, recipe.neighbors)
    elif recipe.patch == "ring":
        found = ring_patches(surface, recipe.neighbors, _potential(surface, recipe))
    else:
        potential, interleaved = _potential(surface, recipe), recipe.version > 1
        found = spread_polar_patches(surface, recipe.neighbors, radius, potential, interleaved)
    return _compact_patches(*found)


def receptive_field(arrays: Arrays, rows: IntArray, layers: int) -> tuple[Arrays, IntArray]:
    """Only the points that reach `rows` through so many layers, and where `rows` are among them."""
    neighbors = arrays["neighbors"]
    needed = np.isin(np.arange(len(neighbors)), rows)
    for _ in range(layers):
        needed[neighbors[needed]] = True
    # The outermost points get wrong neighbours, but only their descriptors count.
    place = (np.cumsum(needed) - 1).clip(0)
    field = {name: arrays[name][needed] for name in VertexInputs._fields}
    return field | {"neighbors": place[field["neighbors"]]}, place[rows]


def as_inputs(arrays: Arrays, device: torch.device) -> VertexInputs:
    levels, neighbors, pseudo = (on_device(arrays[name], device) for name in VertexInputs._fields)
    return VertexInputs(levels.float().div_(LEVELS), neighbors.long(), pseudo.float())


def refuse_depth_image(shape: Shape) -> None:
    if isinstance(shape, RangeMap):
        raise InputError(
            f"{shape.name}: is a depth image, and this model was trained on whole meshes. "
            "Match without --model, or train one on the output of 'shapecorr rangemaps'."
        )


def _compact_shot(surface: Surface, radius: float) -> Arrays:
    # Square roots keep a histogram's few full bins from drowning the rest.
    roots = np.sqrt(surface_shot(surface, radius, SHOT_BINS))
    return {"descriptors": np.rint(255 * roots).astype(np.uint8)}


def _compact_patches(neighbors: IntArray, pseudo: FloatArray) -> Arrays:
    return {"neighbors": neighbors.astype(np.int32), "pseudo": pseudo.astype(np.float16)}


def _potential(surface: Surface, recipe: Recipe) -> FloatArray:
    """Angles start from its gradient. Mean distances would change with a view's outline."""
    is_view = recipe.unit is not None
    return surface.points[:, 1] if is_view else surface.mean_distance(recipe.potential_samples)


def _unit(cleaned: Cleaned, recipe: Recipe) -> float:
    """As a length on the cleaned surface."""
    return 1.0 if recipe.unit is None else recipe.unit / cleaned.scale


def _check_kind(cleaned: Cleaned, recipe: Recipe) -> None:
    shape = cleaned.shape
    if len(shape.faces) == 0:
        raise InputError(
            f"{shape.name}: is a point cloud, and this model needs triangles. "
            "Give a mesh, or use 'match' without --model or with one that this release trained on "
            "whole shapes."
        )
    if recipe.unit is None:
        refuse_depth_image(shape)
    if recipe.patch == "pixels" and not isinstance(shape, RangeMap):
        raise InputError(
            f"{shape.name}: is a mesh, and a 'cnn-depth' or 'cnn-shot' model reads pixels. "
            "Give a depth image, such as 'shapecorr rangemaps' writes."
        )
    if not VIEW_SIZES[0] < (size := 1 / _unit(cleaned, recipe)) < VIEW_SIZES[1]:
        raise InputError(
            f"{shape.name}: is {size:.2g} times the size of this model's reference. Give it in "
            "the unit that the model was trained in: check the depth scale, and set the "
            "background to 0."
        )
