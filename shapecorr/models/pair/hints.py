"""Pins and a rough map, as the pair network takes them: a number for every pair of tokens."""

import numpy as np

from shapecorr.arrays import FloatArray

SLACK, SLACK_PER_LENGTH = 0.04, 0.15  # by which two distances to one pin may differ
PIN_PRIOR = 6.0  # the log odds against a match that conflicts with the pins
MAP_WIDTH, MAP_PRIOR = 0.1, 8.0


def pin_conflict(ours: FloatArray, theirs: FloatArray) -> FloatArray:
    """(n, m), from 0 to 1, given the tokens' distances (p, n) and (p, m) to the ends of p pins."""
    ours, theirs = ours[:, :, None], theirs[:, None]
    misses = (ours - theirs) / (SLACK + SLACK_PER_LENGTH * np.minimum(ours, theirs))
    mean = np.minimum(misses**2, 25).sum(axis=0) / max(len(ours), 1)
    return (1 - np.exp(-0.25 * mean)).astype(np.float32)


def map_prior(distances: FloatArray) -> FloatArray:
    """(n, m) log odds, given how far each token's image lies from each token of the target."""
    return -np.minimum(0.5 * (distances.clip(0) / MAP_WIDTH) ** 2, MAP_PRIOR).astype(np.float32)
