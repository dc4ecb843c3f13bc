"""Teach one of the paper's networks to label each vertex with its vertex of the reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from shapecorr.arrays import IntArray
from shapecorr.datasets.cache import cache_folder, entry_path
from shapecorr.datasets.collection import Collection
from shapecorr.datasets.ground_truth import true_pairs
from shapecorr.errors import InputError, warn
from shapecorr.formats.tensors import Arrays
from shapecorr.geometry.geodesics import distances_between
from shapecorr.geometry.graph import components
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.models.devices import mixed_precision, on_device
from shapecorr.models.model import VertexModel
from shapecorr.models.vertex_inputs import (
    Recipe,
    as_inputs,
    choose_recipe,
    features_key,
    label_sampling,
    receptive_field,
    stored_features,
)
from shapecorr.models.vertex_network import KERNELS, VertexNet
from shapecorr.progress import Progress
from shapecorr.training.task import Schedule, Turn, stream

MOST_LABELS = 50_000  # each costs 256 weights, and a score for every scored vertex
WIDTH = 64


class Tuning(NamedTuple):
    rows: int  # the output layer is dear, so only this many vertices of a shape are scored
    angle_noise: float
    descriptor_dropout: float
    monet_kernels: int
    convolutions: int = 3
    normalize: bool = True


# Where the mean distance is flat, a new pose turns its gradient: the network must not rely on it.
ON_MESHES = Tuning(1024, angle_noise=0.15, descriptor_dropout=0.2, monet_kernels=KERNELS["monet"])
# Rings are small, so more layers are needed. Plain sums show how many edges meet at each vertex.
ON_RINGS = ON_MESHES._replace(convolutions=6, normalize=False)
# A view's pixels repeat each other, so many small steps teach more than a few large ones.
ON_VIEWS = Tuning(256, angle_noise=0.0, descriptor_dropout=0.0, monet_kernels=16)


@dataclass(frozen=True)
class Example:
    features: Arrays
    rows: IntArray  # points of the cleaned mesh
    labels: IntArray  # the point of the cleaned reference that each shows


class VertexTask:
    """Holds no shape between steps: each comes from its file and the cache."""

    schedule = Schedule(2_400, 1, 4e-3, 0.05, ("output.weight",))

    def __init__(
        self,
        arch: str,
        collection: Collection,
        seed: int,
        device: torch.device,
        version: int = Recipe().version,
    ) -> None:
        """`version` is that of the recipe: a resumed run keeps the one that it began with."""
        self.collection, self.seed, self.device = collection, seed, device
        self.reference = clean(collection.reference.shape, split=False)
        unit = self.reference.scale if collection.has_views else None
        alike = version > 1 and collection.has_one_triangulation
        recipe = choose_recipe(arch, unit, one_triangulation=alike)._replace(version=version)
        self.labels = label_sampling(self.reference.surface, recipe)
        count = len(self.labels.samples)
        if count > MOST_LABELS:
            raise InputError(
                f"{collection.reference_path}: has {count:,} vertices, and '{arch}' labels at most "
                f"{MOST_LABELS:,}. Decimate the collection, or use --arch multiscale."
            )
        self.tuning = ON_VIEWS if collection.has_views else ON_MESHES
        if recipe.patch == "ring":
            self.tuning = ON_RINGS
        network = VertexNet(
            count,
            arch=arch,
            widths=[WIDTH] * self.tuning.convolutions + [2 * WIDTH],
            kernels=self.tuning.monet_kernels if arch == "monet" else None,
            normalize=self.tuning.normalize,
        ).to(device)
        self.model = VertexModel(network, collection.reference.shape, recipe)

    def prepare(self, paths: Sequence[Path], progress: Progress) -> None:
        first = None
        for count, path in enumerate(paths, 1):
            shape = self.collection.read(path).shape
            stored_features(shape, self.model.recipe)
            first = first or entry_path(features_key(shape, self.model.recipe))
            if not first.exists():
                message = (
                    f"{cache_folder()}: cannot hold this collection's features, so training will "
                    "compute them again and again. Free some space, or raise SHAPECORR_CACHE_GB."
                )
                warn(message)
                return
            progress("computing features", count / len(paths), "")

    def loss(self, network: nn.Module, turn: Turn) -> Tensor:
        shapes, number = self.collection.train, turn.step * turn.batch + turn.slot
        epoch, place = divmod(number, len(shapes))
        example = self._example(shapes[stream(self.seed, 0, epoch).permutation(len(shapes))[place]])
        random = stream(self.seed, 1, number)
        chosen = self._scored(example, random)
        depth = len(self.model.network.layers)
        features, rows = receptive_field(example.features, example.rows[chosen], depth)
        labels = self._tensor(self.labels.cell[example.labels[chosen]])

        inputs = as_inputs(features, self.device)
        shape = len(inputs.descriptors), 1
        if self.model.recipe.patch in ("polar", "ring"):
            turns = random.normal(0, self.tuning.angle_noise, shape)
            inputs.pseudo[..., 1].add_(self._tensor(turns).float())
        if self.model.recipe.descriptor == "shot":
            kept = random.random(shape) >= self.tuning.descriptor_dropout
            inputs.descriptors.mul_(self._tensor(kept))
        with mixed_precision(self.device):
            scores = network(inputs, self._tensor(rows))
        return nn.functional.cross_entropy(scores.float(), labels)

    def validate(self) -> float | None:
        surface, errors = self.reference.surface, []
        for example in map(self._example, self.collection.validation):
            found, _ = self.model.network.label(as_inputs(example.features, self.device))
            ends = self.labels.samples[found[example.rows]], example.labels
            errors.append(distances_between(surface.graph, surface.points, *ends).mean())
        return 100 * float(np.mean(errors)) if errors else None

    def _scored(self, example: Example, random: np.random.Generator) -> IntArray:
        order = random.permutation(len(example.rows))
        if self.model.recipe.patch == "pixels" or self.model.recipe.patch_radius:
            # Dilated patches part the image into lattices, and a few whole ones cost far less.
            windows = example.features["neighbors"]
            centers = np.repeat(np.arange(len(windows)), windows.shape[1])
            lattice = components(len(windows), np.column_stack([centers, windows.ravel()]))
            turns = random.random(len(windows))[lattice[example.rows[order]]]
            order = order[np.argsort(turns, kind="stable")]
        return order[: self.tuning.rows]

    def _example(self, path: Path) -> Example:
        annotated = self.collection.read(path)
        features = stored_features(annotated.shape, self.model.recipe)
        known, shown = true_pairs(annotated, self.collection.reference)
        rows, labels = features["own_point"][known].astype(int), self.reference.own_point[shown]
        usable = (rows >= 0) & (labels >= 0)
        return Example(features, rows[usable], labels[usable])

    def _tensor(self, array: np.ndarray) -> Tensor:
        return on_device(array, self.device)
