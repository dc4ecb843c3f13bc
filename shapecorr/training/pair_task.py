"""Teach the pair network to match two shapes, to follow pins, and to know when it is wrong."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from shapecorr.arrays import FloatArray
from shapecorr.models.devices import mixed_precision, on_device
from shapecorr.models.model import PairModel
from shapecorr.models.pair.hints import pin_conflict
from shapecorr.models.pair.network import Belief
from shapecorr.models.pair.tokens import COARSE, FINE
from shapecorr.progress import Progress
from shapecorr.training.pair_examples import Example, Family, Sitting, example_of, unrelated
from shapecorr.training.task import Schedule, Turn, stream

BLUR = 0.42  # of the true match, in spacings, so that its mean lies between tokens
RIGHT_WITHIN = 0.1
TRUST_WEIGHT = 0.7
ROUNDS = (2, 2, 3, 3, 4)
PINNED, GUESSED = 0.06, 0.2  # the shares of examples with true pins, and with a pin of its own
# Only trust is learned from shapes of unrelated families, and from those at a far wrong size.
STRANGERS, MISSIZED = 0.02, 0.08
USES, WINDOW = 18, 16  # examples from each sitting; sittings that a slot of the batch draws from
VALIDATION_EXAMPLES = 48
FAMILY, LOOK, BATCH, VALIDATION = range(4)

Families = Callable[[Generator], Family]


class PairTask:
    schedule = Schedule(600, 4, 1e-3, 0.02, ("embed.0.weight", "tally.0.weight"))
    fine_share = 0.5  # of the examples; a coarse one teaches nearly as much in half the time

    def __init__(
        self,
        model: PairModel,
        families: Families,
        held_out: Families | None,
        seed: int,
        device: torch.device,
    ) -> None:
        self.model, self.families, self.held_out = model, families, held_out
        self.seed, self.device = seed, device
        self._sittings: dict[int, Sitting] = {}
        model.network.to(device)

    def prepare(self, paths: Sequence[Path], progress: Progress) -> None:
        """Nothing: examples are made as they are needed."""

    def loss(self, network: nn.Module, turn: Turn) -> Tensor:
        random = stream(self.seed, BATCH, turn.step, turn.slot)
        ours, theirs = self._recent(turn, random), self._recent(turn, random)
        density = FINE if random.random() < self.fine_share else COARSE
        misled = random.random() < MISSIZED
        size_error = np.exp(misled * random.choice([-1, 1]) * random.uniform(0.3, 1.2))
        example = ours.example(density, random, size_error)
        if random.random() < STRANGERS and ours.family.kind != theirs.family.kind:
            places = 2 if ours.family.wholes == 1 else 8
            seen = ours.seen(int(random.integers(places))), theirs.seen(int(random.integers(2)))
            example, misled = unrelated(example_of(*seen, density)), True

        def pin(opening: Belief) -> Tensor:
            nonlocal misled
            here, there = _pins(example, opening, random)
            misled |= bool((example.forward[here, there] > RIGHT_WITHIN).any())
            ends = example.pair[0].distances[here], example.pair[1].distances[there]
            return torch.from_numpy(pin_conflict(*ends))

        with mixed_precision(self.device):
            opening, *beliefs = network(example.pair, random.choice(ROUNDS), pin)
        truths = [on_device(way, self.device) for way in example[1:]]
        targets = [_soft_match(truth * density**0.5) for truth in truths]
        # Told a wrong pin, it should make the best of it, and then distrust the result.
        matching = sum(_cross_entropy(each, targets) for each in beliefs[1:]) * (not misled)
        trusting = sum(_trust_loss(*pair, truths) for pair in pairwise(beliefs))
        later = (matching + TRUST_WEIGHT * trusting) / (len(beliefs) - 1)
        return 0.4 * _cross_entropy(opening, targets) + later

    @torch.no_grad()
    def validate(self) -> float | None:
        errors = []
        for example in self._validation:
            unpinned = torch.zeros(example.forward.shape)
            with mixed_precision(self.device):
                belief = self.model.network(example.pair, 6, lambda _, pins=unpinned: pins)[-1]
            found = belief.forward[:, :-1].argmax(dim=1).cpu().numpy()
            misses = example.forward[np.arange(len(found)), found]
            if np.isfinite(misses).sum() >= 8:
                errors.append(misses[np.isfinite(misses)].mean())
        return 100 * float(np.mean(errors)) if errors else None

    @cached_property
    def _validation(self) -> list[Example]:
        if self.held_out is None:
            return []
        streams = (partial(stream, 0, VALIDATION, each) for each in range(VALIDATION_EXAMPLES))
        return [Sitting(self.held_out(at(200)), at).example(FINE, at(201)) for at in streams]

    def _recent(self, turn: Turn, random: Generator) -> Sitting:
        first = turn.step // USES
        self._sittings.pop((first - 1) * turn.batch + turn.slot, None)
        number = (first + int(random.integers(WINDOW))) * turn.batch + turn.slot
        if number not in self._sittings:
            family = self.families(stream(self.seed, FAMILY, number))
            self._sittings[number] = Sitting(family, partial(stream, self.seed, LOOK, number))
        return self._sittings[number]


def _pins(example: Example, opening: Belief, random: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Tokens of the source and of the target: true pairs, a guess as in matching, or none."""
    kind, known = random.random(), np.flatnonzero(np.isfinite(example.forward[:, 0]))
    if kind < GUESSED:
        chances = opening.forward[:, :-1].detach().exp().cpu().numpy().astype(np.float64) + 1e-12
        row = _draw(chances.max(axis=1), random)
        return np.array([row]), np.array([_draw(chances[row], random)])
    here = random.permutation(known)[: random.integers(1, 6) * (kind < GUESSED + PINNED)]
    return here, example.forward[here].argmin(axis=1)


def _draw(weights: FloatArray, random: Generator) -> int:
    return int(random.choice(len(weights), p=weights / weights.sum()))


def _soft_match(distances: Tensor) -> Tensor:
    """(n, m + 1) probabilities, from distances in spacings."""
    missing = distances[:, :1].isinf()
    return torch.cat(
        [(-0.5 * (distances.clamp(max=99) / BLUR) ** 2).softmax(1) * ~missing, missing], 1
    )


def _cross_entropy(belief: Belief, targets: list[Tensor]) -> Tensor:
    """Tokens with a twin count for half at least, or a small part would teach only "none"."""
    total = targets[0].new_zeros(())
    for scores, target in zip(belief[:2], targets, strict=True):
        matched = 1 - target[:, -1]
        weights = 1 + matched * (1 / matched.mean().clamp(0.15, 0.5) - 2) / 2
        total = total - (weights * (scores * target).sum(1)).mean()
    return total


def _trust_loss(before: Belief, after: Belief, truths: list[Tensor]) -> Tensor:
    total = truths[0].new_zeros(())
    logits = after.trust.split([len(truth) for truth in truths])
    for scores, truth, trust in zip(before[:2], truths, logits, strict=True):
        match = scores[:, :-1].detach().exp()
        claimed = match.sum(1)
        right = (match * (truth < RIGHT_WITHIN)).sum(1) / (claimed + 1e-6)
        losses = nn.functional.binary_cross_entropy_with_logits(trust, right, reduction="none")
        total = total + (claimed * losses).sum() / (claimed.sum() + 4)
    return total
