import numpy as np
import pytest

from shapecorr.groupwise.swaps import swapped

RANDOM = np.random.default_rng(0)
FORETOLD = np.argwhere(np.ones((3, 2, 2))).astype(float)
OBSERVED = RANDOM.normal(FORETOLD, 0.05)
USUAL = np.full(12, 0.08)


def found(observed, usual=USUAL):
    return [cycle.tolist() for cycle in swapped(observed, FORETOLD, usual)]


@pytest.mark.parametrize("cycles", [[], [[2, 3]], [[1, 5, 9], [7, 8]]])
def test_each_cycle_is_found_beside_a_missing_landmark(cycles):
    observed = OBSERVED.copy()
    observed[0] = np.nan
    for cycle in cycles:
        observed[cycle] = observed[np.roll(cycle, 1)]
    assert found(observed) == cycles


def test_a_slip_or_the_usual_scatter_is_no_swap():
    slipped = OBSERVED.copy()
    slipped[2] = FORETOLD[3]
    assert found(slipped) == found(OBSERVED[[1, 0, *range(2, 12)]], 10 * USUAL) == []
    assert found(OBSERVED * np.nan) == []
