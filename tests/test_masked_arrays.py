"""What lies under a mask is often a fill value, and must reach no result."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shapecorr
from shapecorr.correspondence import of_vertex_map
from shapecorr.matching.given import read_given
from tests.shapes import creature

BODY = creature(resolution=4)
ORDER = np.arange(len(BODY.vertices))
HIDDEN = ORDER % 5 == 0


def masked(values):
    mask = np.broadcast_to(HIDDEN, values.T.shape).T
    return np.ma.masked_array(np.where(mask, np.array(99).astype(values.dtype), values), mask)


@pytest.mark.parametrize("labels", [None, True, False])
@pytest.mark.parametrize("values", [ORDER / 2, ORDER, ORDER > 7, np.c_[ORDER, -ORDER]])
def test_pulled_values_keep_their_mask(values, labels):
    mapping = of_vertex_map(np.where(ORDER == 1, -1, ORDER[::-1])).between(BODY, BODY)
    expected = masked(values)[::-1].copy()
    expected[1] = np.ma.masked
    assert mapping.pull(masked(values), labels=labels).tolist() == expected.tolist()


@pytest.mark.filterwarnings("ignore::shapecorr.ShapecorrWarning")
def test_carried_attributes_keep_their_mask():
    data = {"depth": masked(ORDER / 2), "part": masked(ORDER), "count": masked(ORDER)}
    colors = masked(np.full((len(ORDER), 3), 0.2))
    carried = shapecorr.transfer_attributes(
        BODY, BODY, data=data | {"rgb": colors}, blend="count", map=ORDER
    )
    assert carried.kinds == {"depth": "field", "part": "label", "count": "field", "color": "color"}
    for name, values in data.items():
        assert carried.arrays[name].tolist() == values.tolist()
    assert_array_equal(carried.arrays["color"][:, 0], np.where(HIDDEN, 160, 51))


def test_a_masked_vertex_has_no_position_and_a_masked_match_is_none():
    assert_array_equal(np.isnan(shapecorr.Shape(masked(BODY.vertices)).vertices[:, 0]), HIDDEN)
    assert_array_equal(read_given(masked(ORDER)).vertex_map, np.where(HIDDEN, -1, ORDER))
    with pytest.raises(shapecorr.InputError, match="six finite numbers"):
        shapecorr.match(BODY, BODY, pins=np.ma.masked_equal([[1.0, 2, 3, 4, 5, 6]], 6))
