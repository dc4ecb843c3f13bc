"""A shape model given part of a specimen (Albrecht et al. 2013): the rest, and how sure that is.

The posterior mean is a ridge regression on the model's members. Its errors are not taken from the
Gaussian, which a few specimens make far too sure. Each member is rebuilt from the others instead,
with the same part hidden, and the ridge regression gives all those errors in closed form.
"""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.geometry.harmonic import harmonic_extension
from shapecorr.geometry.procrustes import Similarity
from shapecorr.geometry.triangles import norms
from shapecorr.statistics.procrustes import tangent_alignment
from shapecorr.statistics.shape_model import ShapeModel

# Both were tried over a factor of ten on ten broken molars, and mattered little.
RIDGE = 0.3  # of the mean eigenvalue
SEAM = 0.5  # of the mean's RMS radius: how far a misfit at the break reaches into the lost part
COVERED = 0.9
MOST_NUMBERS = 1 << 23  # in the members' vertices together; more members are not used
FEWEST_USED = 20
FEWEST_SEEN = 4  # samples, which a similarity needs


class Posterior(NamedTuple):
    points: FloatArray  # (n, 3), in the specimen's frame: its own, and the rebuilt ones
    expected_error: FloatArray  # (n,), in its units; 0 where it has the vertex
    error_bound: FloatArray  # (n,), the distance that nine rebuilt vertices in ten stay within
    unusualness: float  # its Mahalanobis distance, over the members' median
    percentile: float  # of the members, those whose distance from the others is smaller


def posterior(model: ShapeModel, points: FloatArray, mirrored: bool) -> Posterior:
    """`points` (n, 3) are the mean's vertices on a specimen, and NaN where it has none."""
    known = np.isfinite(points[:, 0])
    seen = model.samples[known[model.samples]]
    if len(np.unique(seen)) < FEWEST_SEEN:
        unknown = np.where(known, 0, np.nan)
        return Posterior(points, unknown, unknown, np.nan, np.nan)

    def aligning(shape: FloatArray, flip: bool = False) -> Similarity:
        return tangent_alignment(shape[seen], model.mean[seen], flip, model.with_size)

    step = -(-len(model.member_scores) // max(MOST_NUMBERS // model.mean.size, FEWEST_USED))
    members = np.array(
        [aligning(each)(each) for each in model.vertices(model.member_scores[::step])]
    )
    to_model, count = aligning(points, mirrored), len(members)
    members, own = members - model.mean, to_model(points) - model.mean

    features, feature = members[:, seen].reshape(count, -1), own[seen].ravel()
    kernel, radius = features @ features.T, np.sqrt(model.mean[model.samples].var(axis=0).sum())
    eigenvalue = np.trace(kernel) / (count - 1) + 1e-12 * radius**2
    # A large constant in the kernel lets the mean move too, when a member is left out.
    ridge, offset = RIDGE * eigenvalue, 1e3 * eigenvalue
    inverse = np.linalg.inv(kernel + offset + ridge * np.eye(count))
    weights = inverse @ (likeness := features @ feature + offset)
    predicted = np.tensordot(weights, members, 1)
    # What each member has beyond its prediction from the others; and last, the specimen.
    misses = np.tensordot(inverse / np.diag(inverse)[:, None], members, 1)
    misses = np.concatenate([misses, [own - predicted]])

    theirs = np.sqrt((1 / np.diag(inverse) - ridge).clip(min=1e-6 * ridge))
    distance = np.sqrt(max(feature @ feature + offset - likeness @ weights, 0))
    rank = float(distance / np.median(theirs)), float(100 * np.mean(theirs < distance))
    whole, (expected, bound) = points.copy(), np.zeros((2, len(points)))
    if known.all():
        return Posterior(whole, expected, bound, *rank)

    columns = misses[:, known].transpose(1, 0, 2).reshape(known.sum(), -1)
    carried = harmonic_extension(model.mean, model.faces, known, columns, SEAM * radius)
    carried = carried.reshape(-1, count + 1, 3).transpose(1, 0, 2)
    rebuilt = (model.mean + predicted)[~known] + carried[-1]
    whole[~known] = to_model.inverse()(rebuilt)

    # A specimen whose known part fits worse than the members' will be rebuilt worse too.
    misfits = np.sqrt(np.square(misses[:, seen]).sum(axis=(1, 2)))
    factor = max(misfits[-1] / (np.median(misfits[:-1]) + 1e-100), 1) / to_model.scale
    errors = norms(misses[:-1, ~known] - carried[:-1]) + 1e-100
    others = (errors.sum(axis=0) - errors) / (count - 1) + 1e-100
    expected[~known] = factor * errors.mean(axis=0)
    bound[~known] = np.quantile(errors / others, COVERED) * expected[~known]
    return Posterior(whole, expected, bound, *rank)
