"""Go on training the shipped pair network, on a user's collection."""

from collections.abc import Sequence
from pathlib import Path

import torch

from shapecorr.datasets.collection import Collection
from shapecorr.datasets.listed_pairs import Pair
from shapecorr.errors import InputError
from shapecorr.models.model import PairModel, load_model
from shapecorr.models.pair.shipped import PAIR_MODEL
from shapecorr.training.collection_families import CollectionFamilies
from shapecorr.training.pair_task import PairTask

RATE = 3e-4  # a tenth of the rate that the shipped weights were trained at


def fine_tuning(collection: Collection, seed: int, device: torch.device) -> PairTask:
    shipped = load_model(PAIR_MODEL)
    assert isinstance(shipped, PairModel)
    families = CollectionFamilies(collection, training_pairs(collection))
    pairs = _known_pairs(collection, collection.validation, collection.test)
    held_out = CollectionFamilies(collection, pairs) if pairs else None
    task = PairTask(shipped, families, held_out, seed, device)
    task.schedule = task.schedule._replace(rate=RATE)
    return task


def training_pairs(collection: Collection) -> list[Pair]:
    """Without ground truth, each shape with the next. One that has no partner is its own."""
    shapes = collection.train
    if not collection.has_truth:
        return list(zip(shapes, shapes[1:] + shapes[:1], strict=True))
    unseen = collection.validation + collection.test
    return _known_pairs(collection, shapes, unseen) or [(path, path) for path in shapes]


def check_meshes(collection: Collection, pair: Pair) -> None:
    for path in pair:
        if len(collection.shape(path).faces) == 0:
            raise InputError(
                f"{path}: is a point cloud, and 'pair' learns from meshes, of which it makes its "
                "own clouds. Leave it out, or use --arch multiscale."
            )


def _known_pairs(
    collection: Collection, sources: Sequence[Path], unseen: Sequence[Path]
) -> list[Pair]:
    """A reference that all shapes share is no secret, but another pair's source is."""
    secret = set(unseen) if collection.listed else set()
    return [pair for pair in collection.pairs_from(sources) if pair[1] not in secret]
