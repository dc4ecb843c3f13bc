"""Linear models with weights for each kind of row, which are drawn towards their common mean."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from shapecorr.arrays import FloatArray

POOLING = 60.0  # on the differences between the kinds' weights
UNFORESEEN = 0.02  # the share of wrong maps that no evidence could tell, as on a symmetric tool

Loss = Callable[[FloatArray], tuple[float, FloatArray]]  # of the predictions, with its gradient


class Design(NamedTuple):
    columns: dict[str, FloatArray]  # each (n,), with NaN where a row lacks it
    kinds: np.ndarray  # (n,)
    either_way: Collection[str]  # the other columns' weights cannot be negative


def by_kind(
    design: Design, loss: Loss, centered: bool = True, ridge: float = 0.5
) -> dict[str, dict[str, float]]:
    """`ridge` is on the weights of standardised columns."""
    names, rows = [*design.columns], np.column_stack([*design.columns.values()])
    kinds, kind = np.unique(design.kinds, return_inverse=True)
    constant = np.array([name == "constant" for name in names])
    has = np.array([np.isfinite(rows[kind == each]).any(axis=0) for each in range(len(kinds))])
    scale = np.where((spread := np.nanstd(rows, axis=0)) > 1e-6, spread, 1)
    center = np.nanmean(rows, axis=0) * ~constant * centered
    standard = (np.nan_to_num(rows) - center) / scale * has[kind]
    members = [np.flatnonzero(kind == each) for each in range(len(kinds))]

    def objective(flat: FloatArray) -> tuple[float, FloatArray]:
        weights = flat.reshape(has.shape)
        value, slopes = loss(np.vecdot(standard, weights[kind]))
        own = (weights - (weights * has).sum(axis=0) / has.sum(axis=0)) * has
        own *= np.where(constant, 0.3, 1)
        value += POOLING * (own**2).sum() + ridge * ((weights * ~constant) ** 2).sum()
        gradient = np.array([slopes[each] @ standard[each] for each in members])
        gradient += 2 * POOLING * own * np.where(constant, 0.3, 1) + 2 * ridge * weights * ~constant
        return value, gradient.ravel()

    bounds = [(None if name in design.either_way else 0, None) for name in names] * len(kinds)
    found = minimize(objective, np.zeros(has.size), jac=True, bounds=bounds).x.reshape(has.shape)
    weights = found * has / scale
    weights[:, constant] -= (weights @ center)[:, None]
    return {
        str(label): {
            n: round(w, 3) for n, w, h in zip(names, own.tolist(), known, strict=True) if h
        }
        for label, own, known in zip(kinds, weights, has, strict=True)
    }


def logistic(
    wrong: FloatArray, rivals: Sequence[Sequence[int]] = (), offsets: FloatArray | float = 0
) -> Loss:
    """Of each two rows in `rivals`, the first should get the higher odds."""
    worse, better = np.reshape(rivals, (-1, 2)).astype(int).T

    def loss(odds: FloatArray) -> tuple[float, FloatArray]:
        odds = odds + offsets
        plain = expit(odds.clip(-30, 15))
        chances = UNFORESEEN * wrong + (1 - UNFORESEEN * wrong) * plain
        value = -(wrong * np.log(chances) + (1 - wrong) * np.log1p(-chances)).sum()
        slopes = (1 - wrong) * plain - wrong * (1 - UNFORESEEN * wrong) * plain * (
            1 - plain
        ) / chances
        leads = odds[better] - odds[worse]
        pulls = expit(leads)
        slopes += np.bincount(better, pulls, len(odds)) - np.bincount(worse, pulls, len(odds))
        return value + np.logaddexp(0, leads).sum(), slopes

    return loss


def squares(values: FloatArray, weight: float) -> Loss:
    return lambda found: (weight * ((found - values) ** 2).sum(), 2 * weight * (found - values))


def lognormal_spread(residuals: FloatArray, weight: float) -> Loss:
    """The predictions are logarithms of a standard deviation."""

    def loss(logs: FloatArray) -> tuple[float, FloatArray]:
        scaled = residuals**2 * np.exp(-2 * logs)
        return weight * (logs + scaled / 2).sum(), weight * (1 - scaled)

    return loss
