"""Which shapes are matched to which. Papers differ in this, so each choice has a name."""

from collections.abc import Sequence
from itertools import combinations, permutations, product
from typing import TypeVar

import numpy as np

from shapecorr.errors import InputError

Item = TypeVar("Item")

SAMPLED_PAIRS = 40
PROTOCOLS = {
    "to-reference": "each test shape to the reference",
    "from-reference": "the reference to each test shape",
    "ordered": "all ordered pairs of different test shapes",
    "ordered-40": f"a seeded {SAMPLED_PAIRS} of the ordered pairs of different test shapes",
    "with-self": "all ordered pairs of test shapes, and each with itself",
    "unordered": "each test shape to every later one",
}


def choose_pairs(
    protocol: str, test: Sequence[Item], reference: Item, *, seed: int = 0
) -> list[tuple[Item, Item]]:
    """The (source, target) pairs of one of the `PROTOCOLS`."""
    match protocol:
        case "to-reference":
            return [(shape, reference) for shape in test if shape != reference]
        case "from-reference":
            return [(reference, shape) for shape in test if shape != reference]
        case "ordered":
            return list(permutations(test, 2))
        case "ordered-40":
            pairs = list(permutations(test, 2))
            drawn = np.random.default_rng(seed).permutation(len(pairs))[:SAMPLED_PAIRS]
            return [pairs[index] for index in sorted(drawn)]
        case "with-self":
            return list(product(test, test))
        case "unordered":
            return list(combinations(test, 2))
    raise InputError(f"protocol '{protocol}' is unknown. Choose from: {', '.join(PROTOCOLS)}.")
