"""How well the landmarks on some specimens foretell those on another, through the mean."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.groupwise.anchoring import between, on_the_fit
from shapecorr.groupwise.rounds import Groupwise
from shapecorr.statistics.procrustes import procrustes_residuals
from shapecorr.transfer.anchors import Anchors, Projector

UNREACHED = 0.05  # of sqrt(area): a landmark this far from a specimen's fit is not on the mean


class Trial(NamedTuple):
    """Of s specimens with p landmarks; NaN for one that is missing.

    Lengths are percent of sqrt(area), and vectors are turned like the mean. The t templates are the
    members of the mean, each of which gives its landmarks to all the other specimens.
    """

    misses: FloatArray  # (s, p, 3), from the observer's point to where the others' put it
    variance_kept: float
    correlation: float
    on_the_mean: FloatArray  # (t, p, 3), in its units
    template_errors: FloatArray  # (t, p), mean lengths
    template_biases: FloatArray  # (t, p, 3), mean vectors
    foretold: Mapping[Path, FloatArray]  # (p, 3), where the others' put them, in its own frame


def cross_validate(group: Groupwise, observed: Mapping[Path, FloatArray]) -> Trial:
    mean, members = group.mean, {path: index for index, path in enumerate(group.members)}
    anchors = [_anchors(group, path, observed[path]) for path in members]
    on_the_mean = np.array([between(mean.vertices, each) for each in anchors])
    everyones = Anchors(*map(np.concatenate, zip(*anchors, strict=True)))
    total, count = np.nansum(on_the_mean, axis=0), np.isfinite(on_the_mean).sum(axis=0)
    project = Projector(mean.shape)

    misses, foretold = [], {}
    vectors, lengths, uses = np.zeros_like(on_the_mean), *np.zeros((2, *on_the_mean.shape[:2]))
    for path, fit in group.fits.items():
        whole = mean.completed(fit.points)
        turn = 100 * mean.alignment(whole, fit.mirrored).rotation.T / group.surveys[path].scale
        own = on_the_mean[members[path]] if path in members else np.nan * total
        others = count - np.isfinite(own)
        consensus = (total - np.nan_to_num(own)) / np.where(others, others, np.nan)
        foretold[path] = between(whole, project(consensus)) + 0 * observed[path]
        misses.append((foretold[path] - observed[path]) @ turn)

        each = (between(whole, everyones).reshape(vectors.shape) - observed[path]) @ turn
        if path in members:
            each[members[path]] = np.nan
        vectors += np.nan_to_num(each)
        lengths += np.nan_to_num(np.linalg.norm(each, axis=2))
        uses += np.isfinite(each[..., 0])
    uses[uses == 0] = np.nan

    # Of members alone, since one wrong map would pass for variance.
    mirrored = np.array([group.fits[path].mirrored for path in members])
    ours = np.array([foretold[path] for path in members])
    theirs = np.array([observed[path] for path in members]) + 0 * ours
    frame = total / np.where(count, count, np.nan)
    x, y = (np.nan_to_num(procrustes_residuals(s, mirrored, frame)).ravel() for s in (ours, theirs))
    with np.errstate(all="ignore"):
        kept, correlation = float(x @ x / (y @ y)), float(x @ y / np.sqrt((x @ x) * (y @ y)))
    of_templates = lengths / uses, vectors / uses[..., None]
    return Trial(np.array(misses), kept, correlation, on_the_mean, *of_templates, foretold)


def _anchors(group: Groupwise, path: Path, points: FloatArray) -> Anchors:
    anchors, gaps = on_the_fit(group, path, points)
    anchors.points[gaps > UNREACHED] = np.nan
    return anchors
