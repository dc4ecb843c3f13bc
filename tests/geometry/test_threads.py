import threading
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

import shapecorr
from shapecorr.geometry.threads import cached_property, in_parallel, in_threads, one_blas_thread
from tests import shapes


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("count", [0, 1, 25, 1000])
def test_the_ranges_cover_each_index_once(monkeypatch, threads, count):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
    ranges = []
    in_parallel(lambda start, stop: ranges.extend(range(start, stop)), count)
    assert sorted(ranges) == list(range(count))


def test_overlapping_blocks_leave_the_callers_setting():
    with threadpool_limits(2, "blas"):
        before, first, second = blas_threads(), one_blas_thread(), one_blas_thread()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == before


def test_the_map_does_not_depend_on_the_number_of_threads(monkeypatch):
    pair, maps, cores = (shapes.creature(0, 6), shapes.creature(1, 6)), [], torch.get_num_threads()
    for threads in 1, 2:
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        maps.append(shapecorr.match(*pair, method="network").points)
    assert np.isfinite(maps[0]).any()
    assert_array_equal(*maps)
    assert torch.get_num_threads() == cores


def test_nested_work_stays_on_its_thread_when_all_cores_are_taken(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)

    def stays(_):
        return in_threads(lambda _: threading.get_ident(), range(3)) == [threading.get_ident()] * 3

    assert in_threads(stays, range(2)) == [True, True]
    assert not stays(None)


def test_two_objects_compute_a_cached_property_at_once():
    class Meeting:
        both_inside = threading.Barrier(2, timeout=20)

        @cached_property
        def place(self):
            return self.both_inside.wait()

    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(lambda each: each.place, [Meeting(), Meeting()])) == {0, 1}
