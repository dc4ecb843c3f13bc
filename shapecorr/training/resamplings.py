"""Even resamplings of a collection's shapes, which teach a network to ignore the triangulation."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from shapecorr.arrays import IntArray
from shapecorr.datasets.cache import cached
from shapecorr.datasets.collection import Collection
from shapecorr.datasets.ground_truth import true_pairs
from shapecorr.datasets.variants import Augmentation, variant
from shapecorr.formats.tensors import Arrays
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.models.atlas import SoftLabels, chart_reference
from shapecorr.models.vertex_inputs import Recipe, features_key, sample_features
from shapecorr.training.task import stream

CHANCES = Augmentation(deformed=0.5, cloud=0.15, noisy=0.2)


class Resampling(NamedTuple):
    features: Arrays
    rows: IntArray  # the samples whose place on the reference is known
    truth: SoftLabels  # of each of those


class Resamplings:
    """They do not depend on a run's seed, so that runs on one collection share their cache."""

    def __init__(self, collection: Collection, recipe: Recipe) -> None:
        self.collection, self.recipe = collection, recipe
        self.atlas, self._soft = chart_reference(clean(collection.reference.shape), None)

    def of(self, path: Path, number: int) -> Resampling:
        """Number 0 is of the shape as it is. Later ones may be bent, noisy or a point cloud."""
        annotated = self.collection.read(path)
        shape, (known, shown) = annotated.shape, true_pairs(annotated, self.collection.reference)

        def compute() -> Arrays:
            random = stream(int(shape.fingerprint, 16), number)
            chances = CHANCES if number else Augmentation()
            made = variant(shape, known, shown, chances, random, self.recipe.samples)
            truth = {"rows": made.rows, "vertices": made.reference_vertices, "shares": made.shares}
            return sample_features(made.samples, self.recipe) | truth

        digest = hashlib.sha256(known.tobytes() + shown.tobytes()).hexdigest()
        arrays = cached(repr((features_key(shape, self.recipe), digest, number)), compute)
        truth = self._soft.between(arrays["vertices"], arrays["shares"])
        return Resampling(arrays, arrays["rows"], truth)
