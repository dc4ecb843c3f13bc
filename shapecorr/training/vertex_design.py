"""The inputs, the network and the settings with which one of the paper's networks is trained."""

from typing import NamedTuple

from shapecorr.datasets.collection import Collection
from shapecorr.geometry.repair.cleaning import Cleaned
from shapecorr.models.vertex_inputs import Recipe, choose_recipe

MOST_LABELS = 50_000  # each costs 256 weights; a larger reference is learned by resamplings alone


class Design(NamedTuple):
    """The defaults are those for whole shapes, and were chosen on FAUST 070 to 079."""

    recipe: Recipe
    own_vertices: bool = True  # whether it learns from the shapes' own vertices
    resampled: bool = True  # and whether from even resamplings
    convolutions: int = 3
    normalize: bool = True
    monet_kernels: int = 9
    steps: int = 3_000
    rate: float = 8e-3
    rows: int = 1024  # vertices that a step scores
    wrong_labels: int = 512  # that it scores them against, besides each other's
    # Where the mean distance is flat, a new pose turns its gradient: no network may rely on it.
    angle_noise: float = 0.15
    descriptor_dropout: float = 0.2


def choose_design(arch: str, collection: Collection, reference: Cleaned, version: int) -> Design:
    """`version` is that of the recipe: a resumed run keeps the one that it began with."""
    unit = reference.scale if collection.has_views else None
    recipe = choose_recipe(arch, unit)._replace(version=version)
    if collection.has_views:
        # Neighbouring pixels are much alike, so many small steps teach more than a few large ones.
        return Design(
            recipe,
            resampled=False,
            monet_kernels=16,
            rate=4e-3,
            rows=256,
            wrong_labels=1024,
            angle_noise=0.0,
            descriptor_dropout=0.0,
        )
    if version < 3:
        return _of_checkpoint(arch, recipe, collection)
    exact = collection.has_one_triangulation and len(reference.surface.faces) > 0
    return Design(recipe, own_vertices=exact and len(reference.surface) <= MOST_LABELS)


def _of_checkpoint(arch: str, recipe: Recipe, collection: Collection) -> Design:
    """Checkpoints of recipes 1 and 2 hold weights for these networks, and do not describe them."""
    recipe = recipe._replace(neighbors=48 if arch == "acnn" else 24)
    design = Design(recipe, resampled=False, rate=4e-3)
    if recipe.version == 2 and arch == "monet" and collection.has_one_triangulation:
        rings = recipe._replace(patch="ring", neighbors=12)
        return design._replace(recipe=rings, convolutions=6, normalize=False)
    return design
