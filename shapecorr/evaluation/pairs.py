"""Which shapes are matched to which. Papers differ in this, so each choice has a name."""

from collections.abc import Callable, Sequence
from itertools import combinations, islice, permutations, product
from typing import TypeVar

import numpy as np

from shapecorr.datasets.collection import Collection
from shapecorr.datasets.listed_pairs import Pair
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
    "listed": "the pairs that have a ground truth file",
    "held-out": "the shapes that training holds out, each to the one that its truth refers to",
}


def pairs_of(collection: Collection, protocol: str, *, seed: int = 0) -> list[Pair]:
    """The (source, target) pairs of one of the `PROTOCOLS`."""
    listed, given = collection.listed, collection.pairs_from(collection.test)
    if protocol in ("listed", "held-out", "to-reference"):
        return given
    if protocol == "from-reference":
        return [(target, source) for source, target in given]
    related = listed.overlap if listed else _any
    return choose_pairs(
        protocol, collection.test, collection.reference_path, seed=seed, related=related
    )


def _any(source: object, target: object) -> bool:
    return True


def choose_pairs(
    protocol: str,
    test: Sequence[Item],
    reference: Item,
    *,
    seed: int = 0,
    related: Callable[[Item, Item], bool] = _any,
) -> list[tuple[Item, Item]]:
    """For shapes with one reference. Only those that are `related` are paired with each other."""
    match protocol:
        case "to-reference":
            return [(shape, reference) for shape in test if shape != reference]
        case "from-reference":
            return [(reference, shape) for shape in test if shape != reference]
        case "ordered":
            return [pair for pair in permutations(test, 2) if related(*pair)]
        case "ordered-40":
            pairs = list(permutations(test, 2))
            order = np.random.default_rng(seed).permutation(len(pairs))
            drawn = islice((index for index in order if related(*pairs[index])), SAMPLED_PAIRS)
            return [pairs[index] for index in sorted(drawn)]
        case "with-self":
            return [pair for pair in product(test, test) if related(*pair)]
        case "unordered":
            return [pair for pair in combinations(test, 2) if related(*pair)]
    raise InputError(f"protocol '{protocol}' is unknown. Choose from: {', '.join(PROTOCOLS)}.")
