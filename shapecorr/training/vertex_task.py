"""Teach one of the paper's networks to label each point with its place on the reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from scipy.spatial.distance import cdist
from torch import Tensor, nn

from shapecorr.arrays import IntArray
from shapecorr.datasets.cache import cache_folder, entry_path
from shapecorr.datasets.collection import Collection
from shapecorr.datasets.ground_truth import true_pairs
from shapecorr.errors import warn
from shapecorr.formats.tensors import Arrays
from shapecorr.geometry.geodesics import distances_between
from shapecorr.geometry.graph import components
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.models.atlas import SoftLabels
from shapecorr.models.devices import mixed_precision, on_device
from shapecorr.models.model import VertexModel
from shapecorr.models.vertex_inputs import (
    Recipe,
    VertexInputs,
    as_inputs,
    features_key,
    label_sampling,
    receptive_field,
    stored_features,
)
from shapecorr.models.vertex_network import VertexNet
from shapecorr.progress import Progress
from shapecorr.training.resamplings import Resampling, Resamplings
from shapecorr.training.soft_labels import soft_error, soft_loss
from shapecorr.training.task import Schedule, Turn, stream
from shapecorr.training.vertex_design import choose_design

WIDTH = 64
REGIONS = 6  # scored vertices that lie together depend on a third as many others as scattered ones
SAMPLE_ROWS = 768  # samples that a step scores
USES = 8  # epochs that a resampling serves for: making one costs more than learning from it


@dataclass(frozen=True)
class Example:
    features: Arrays
    rows: IntArray  # points of the cleaned mesh
    labels: IntArray  # the point of the cleaned reference that each shows


class VertexTask:
    """Holds no shape between steps: each comes from its file and the cache."""

    def __init__(
        self,
        arch: str,
        collection: Collection,
        seed: int,
        device: torch.device,
        version: int = Recipe().version,
    ) -> None:
        self.collection, self.seed, self.device = collection, seed, device
        self.reference = clean(collection.reference.shape, split=False)
        self.design = design = choose_design(arch, collection, self.reference, version)
        last_layers = "output.weight", "sample_output.weight"
        self.schedule = Schedule(design.steps, 1, design.rate, 0.05, last_layers)
        self.labels = label_sampling(self.reference.surface, design.recipe)
        self.resamplings = Resamplings(collection, design.recipe) if design.resampled else None
        atlas = self.resamplings.atlas if self.resamplings else None
        network = VertexNet(
            len(self.labels.samples) if design.own_vertices else 0,
            sample_labels=len(atlas.points) if atlas else 0,
            arch=arch,
            widths=[WIDTH] * design.convolutions + [2 * WIDTH],
            kernels=design.monet_kernels if arch == "monet" else None,
            normalize=design.normalize,
        ).to(device)
        self.model = VertexModel(network, collection.reference.shape, design.recipe, atlas=atlas)

    def prepare(self, paths: Sequence[Path], progress: Progress) -> None:
        """Resamplings are made later, as they are needed."""
        first = None
        for count, path in enumerate(paths if self.design.own_vertices else (), 1):
            shape = self.collection.read(path).shape
            stored_features(shape, self.model.recipe)
            first = first or entry_path(features_key(shape, self.model.recipe))
            if not first.exists():
                warn(
                    f"{cache_folder()}: cannot hold this collection's features, so training will "
                    "compute them again and again. Free some space, or raise SHAPECORR_CACHE_GB."
                )
                return
            progress("computing features", count / len(paths), "")

    def loss(self, network: nn.Module, turn: Turn) -> Tensor:
        shapes, number = self.collection.train, turn.step * turn.batch + turn.slot
        epoch, place = divmod(number, len(shapes))
        path = shapes[stream(self.seed, 0, epoch).permutation(len(shapes))[place]]
        random, losses = stream(self.seed, 1, number), []
        if self.design.own_vertices:
            losses.append(self._vertex_loss(network, self._example(path), random))
        if self.resamplings:
            resampling = self.resamplings.of(path, epoch // USES)
            losses.append(self._sample_loss(network, resampling, random))
        return torch.stack(losses).sum()

    def validate(self) -> float | None:
        """On resamplings if the network takes them, since that figure holds for any mesh."""
        errors = [self._error(path) for path in self.collection.validation]
        return 100 * float(np.mean(errors)) if errors else None

    def _error(self, path: Path) -> float:
        network, surface = self.model.network, self.reference.surface
        if self.resamplings:
            features, rows, truth = self.resamplings.of(path, 0)
            scores = network.sample_scores(as_inputs(features, self.device))
            return soft_error(scores[rows], truth, self.resamplings.atlas)
        example = self._example(path)
        found, _ = network.label(as_inputs(example.features, self.device))
        ends = self.labels.samples[found[example.rows]], example.labels
        return float(distances_between(surface.graph, surface.points, *ends).mean())

    def _vertex_loss(self, network: nn.Module, example: Example, random: Generator) -> Tensor:
        """A sampled softmax: a few of the other labels stand for all of them."""
        chosen = self._scored(example, random)
        inputs, rows = self._inputs(example.features, example.rows[chosen], random)
        right, answers = np.unique(self.labels.cell[example.labels[chosen]], return_inverse=True)
        others = np.setdiff1d(np.arange(len(self.labels.samples)), right)
        wrong = random.permutation(others)[: self.design.wrong_labels]
        counts = np.repeat([1, len(others) / max(len(wrong), 1)], [len(right), len(wrong)])
        with mixed_precision(self.device):
            scores = network(inputs, rows, among=self._tensor(np.concatenate([right, wrong])))
        scores = scores + self._tensor(np.log(counts))
        return nn.functional.cross_entropy(scores, self._tensor(answers))

    def _sample_loss(self, network: nn.Module, example: Resampling, random: Generator) -> Tensor:
        chosen = random.permutation(len(example.rows))[:SAMPLE_ROWS]
        with mixed_precision(self.device):
            inputs, rows = self._inputs(example.features, example.rows[chosen], random)
            scores = network(inputs, rows, resampled=True)
        truth = SoftLabels(example.truth.labels[chosen], example.truth.weights[chosen])
        return soft_loss(scores, truth) / SAMPLE_ROWS

    def _inputs(
        self, features: Arrays, rows: IntArray, random: Generator
    ) -> tuple[VertexInputs, Tensor]:
        """Of the points that `rows` depend on, with noise, and where `rows` are among them."""
        features, rows = receptive_field(features, rows, self.design.convolutions)
        inputs = as_inputs(features, self.device)
        shape = len(inputs.descriptors), 1
        if self.model.recipe.patch in ("polar", "ring"):
            turns = random.normal(0, self.design.angle_noise, shape)
            inputs.pseudo[..., 1].add_(self._tensor(turns))
        inputs.descriptors.mul_(
            self._tensor(random.random(shape) >= self.design.descriptor_dropout)
        )
        return inputs, self._tensor(rows)

    def _scored(self, example: Example, random: Generator) -> IntArray:
        """Some of the example's rows, which depend on few points."""
        order, recipe = random.permutation(len(example.rows)), self.model.recipe
        if len(order) <= self.design.rows:
            return order
        if recipe.patch == "pixels" or recipe.patch_radius:
            # Dilated patches part the image into lattices, and a few whole ones cost far less.
            windows = example.features["neighbors"]
            centers = np.repeat(np.arange(len(windows)), windows.shape[1])
            lattice = components(len(windows), np.column_stack([centers, windows.ravel()]))
            turns = random.random(len(windows))[lattice[example.rows[order]]]
            return order[np.argsort(turns, kind="stable")[: self.design.rows]]
        places, size = self.reference.surface.points[example.labels], self.design.rows // REGIONS
        gaps = cdist(places[order[:REGIONS]], places)
        return np.unique(np.argpartition(gaps, size, axis=1)[:, :size])

    def _example(self, path: Path) -> Example:
        annotated = self.collection.read(path)
        features = stored_features(annotated.shape, self.model.recipe)
        known, shown = true_pairs(annotated, self.collection.reference)
        rows, labels = features["own_point"][known].astype(int), self.reference.own_point[shown]
        usable = (rows >= 0) & (labels >= 0)
        return Example(features, rows[usable], labels[usable])

    def _tensor(self, array: np.ndarray) -> Tensor:
        return on_device(array, self.device)
