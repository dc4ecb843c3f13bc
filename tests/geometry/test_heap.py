from heapq import heappop, heappush

import numpy as np

from shapecorr.geometry.heap import pop, push


def test_entries_leave_in_the_order_of_heapq_even_when_keys_tie():
    random = np.random.default_rng(0)
    keys, points, count, expected = np.empty(2000), np.empty(2000, np.int64), 0, []
    for turn in range(2000):
        if expected and random.random() < turn / 2000:
            key, point, count = pop(keys, points, count)
            assert (key, point) == heappop(expected)
        else:
            heappush(expected, entry := (float(random.integers(20)), int(random.integers(50))))
            count = push(keys, points, count, *entry)
        assert count == len(expected)
