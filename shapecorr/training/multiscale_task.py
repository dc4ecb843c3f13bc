"""Teach the multiscale network on an endless stream of variants of the training shapes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from shapecorr.datasets.collection import Collection
from shapecorr.datasets.ground_truth import true_pairs
from shapecorr.datasets.variants import Augmentation, Variant, variant
from shapecorr.errors import InputError
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.models.atlas import LABELS, chart_reference
from shapecorr.models.devices import mixed_precision, on_device
from shapecorr.models.model import SampleModel
from shapecorr.models.multiscale import MultiscaleNet
from shapecorr.models.multiscale_inputs import describe
from shapecorr.progress import Progress
from shapecorr.training.soft_labels import soft_error, soft_loss
from shapecorr.training.task import Schedule, Turn, stream

ROWS = 384  # the output layer is dear, so only this many samples of a shape are scored
# Making a variant costs three times as much as learning from it, so each is used several times.
# Each slot of a batch draws from a window of its own recent ones, so no two processes make one.
USES, FIRST_WINDOW, WINDOW = 8, 4, 66
WHOLE_VARIANTS = 200  # left and right are learned from whole shapes first
MOST_HELD_OUT = 64  # they stay in memory
ORDER, VARIANT, BATCH, VALIDATION = range(4)


class MultiscaleTask:
    schedule = Schedule(2_000, 6, 3e-3, 0.04, ("output.weight",))

    def __init__(self, collection: Collection, seed: int, device: torch.device) -> None:
        self.collection, self.seed, self.device = collection, seed, device
        self.twins = collection.mirror()
        reference = collection.reference.shape
        atlas, self.soft = chart_reference(clean(reference), self.twins)
        self.model = SampleModel(MultiscaleNet(LABELS).to(device), reference, atlas)
        # A large collection brings its own variety of builds and poses.
        deformed = float(np.clip(1 - len(collection.train) / 4000, 0.3, 0.9))
        self.chances = Augmentation(deformed, partial=0.35, cloud=0.08, noisy=0.3)
        self.recent: dict[int, Variant] = {}

    @cached_property
    def held_out(self) -> list[Variant]:
        return [
            self._variant_of(path, Augmentation(), stream(self.seed, VALIDATION))
            for path in self.collection.validation[:MOST_HELD_OUT]
        ]

    def prepare(self, paths: Sequence[Path], progress: Progress) -> None:
        """Nothing: variants are made as they are needed."""

    def loss(self, network: nn.Module, turn: Turn) -> Tensor:
        random = stream(self.seed, BATCH, turn.step, turn.slot)
        stop = FIRST_WINDOW + turn.step // USES
        start = max(0, stop - WINDOW)
        self.recent.pop((start - 1) * turn.batch + turn.slot, None)
        example = self._variant(int(random.integers(start, stop)) * turn.batch + turn.slot)
        return self._loss_on(example, network, random)

    @torch.no_grad()
    def validate(self) -> float | None:
        errors = []
        for example in self.held_out:
            scores = self.model.network(describe(example.pyramid)).cpu().numpy()
            truth = self.soft.between(example.reference_vertices, example.shares)
            errors.append(soft_error(scores[example.rows], truth, self.model.atlas))
        return 100 * float(np.mean(errors)) if errors else None

    def _loss_on(self, example: Variant, network: nn.Module, random: np.random.Generator) -> Tensor:
        chosen = random.permutation(len(example.rows))[:ROWS]
        pyramid, vertices = example.pyramid, example.reference_vertices[chosen]
        if self.twins is not None and random.random() < 0.5:
            pyramid, vertices = pyramid.mirrored(), self.twins[vertices]
        with mixed_precision(self.device):
            scores = network(describe(pyramid), on_device(example.rows[chosen], self.device))
        return soft_loss(scores, self.soft.between(vertices, example.shares[chosen])) / ROWS

    def _variant(self, number: int) -> Variant:
        if number not in self.recent:
            shapes = self.collection.train
            epoch, place = divmod(number, len(shapes))
            path = shapes[stream(self.seed, ORDER, epoch).permutation(len(shapes))[place]]
            chances = self.chances if number >= WHOLE_VARIANTS else replace(self.chances, partial=0)
            random = stream(self.seed, VARIANT, number)
            try:
                self.recent[number] = self._variant_of(path, chances, random)
            except InputError:  # the damage left too little
                self.recent[number] = self._variant_of(path, Augmentation(), random)
        return self.recent[number]

    def _variant_of(
        self, path: Path, chances: Augmentation, random: np.random.Generator
    ) -> Variant:
        annotated = self.collection.read(path)
        known, shown = true_pairs(annotated, self.collection.reference)
        return variant(annotated.shape, known, shown, chances, random)
