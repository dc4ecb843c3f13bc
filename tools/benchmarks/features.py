"""SHOT beside PCL's, and polar charts beside potpourri3d's. Each peer is also an oracle."""

import ctypes
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numba
import numpy as np
import potpourri3d

import shapecorr
from shapecorr.arrays import FloatArray
from shapecorr.geometry.polar import log_maps
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.shot import AZIMUTHS, ELEVATIONS, SHELLS, shot
from shapecorr.geometry.surface import Surface
from shapecorr.models.vertex_inputs import Recipe
from tools.benchmarks.timing import seconds

PCL_BINS = 11
CHARTS = 50  # potpourri3d solves over the whole mesh for each, so only some are timed


def built_pcl(folder: str) -> Callable[..., None]:
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "pcl_features"], text=True)
    source, library = Path(__file__).with_name("pcl_shot.cpp"), Path(folder, "pcl_shot.so")
    compiler = "g++", "-O3", "-fopenmp", "-shared", "-fPIC", "-w"
    subprocess.run([*compiler, source, "-o", library, *flags.split()], check=True)
    function, floats = ctypes.CDLL(library).pcl_shot, np.ctypeslib.ndpointer(np.float32, flags="C")
    function.argtypes = floats, ctypes.c_int, ctypes.c_double, ctypes.c_int, floats
    return function


def with_pcl(pcl_shot: Callable[..., None], surface: Surface, radius: float) -> FloatArray:
    oriented = np.hstack([surface.points, surface.normals], dtype=np.float32)
    found = np.empty((len(surface), AZIMUTHS, SHELLS, ELEVATIONS, PCL_BINS), np.float32)
    pcl_shot(oriented, len(surface), radius, numba.config.NUMBA_NUM_THREADS, found)
    return found


def descriptors(a: Path, _: Path) -> Iterator[str]:
    surface, radius = clean(shapecorr.load(a), split=False).surface, Recipe().shot_radius
    with TemporaryDirectory() as scratch:
        theirs = partial(with_pcl, built_pcl(scratch), surface, radius)
    ours = partial(shot, surface.points, surface.normals, radius, bins=PCL_BINS)
    yield "SHOT, 352 dimensions: {:.3f} s; PCL: {:.3f} s".format(*seconds(ours, theirs, runs=9))

    # PCL's azimuths start half a turn round. It adds its four interpolations; we multiply them.
    expected = np.roll(theirs(), AZIMUTHS // 2, axis=1).swapaxes(2, 3).reshape(len(surface), -1)
    same, other = (
        np.nanquantile((ours() * rows).sum(axis=1), [0.05, 0.5])
        for rows in (expected, np.random.default_rng(0).permutation(expected))
    )
    yield (
        f"  cosine to PCL's at the same vertex: median {same[1]:.3f}, 5th percentile {same[0]:.3f};"
        f" at another: median {other[1]:.3f}"
    )


def patches(a: Path, _: Path) -> Iterator[str]:
    surface, count = clean(shapecorr.load(a), split=False).surface, Recipe().neighbors
    solver = potpourri3d.MeshVectorHeatSolver(surface.points, surface.faces)
    centers = surface.sample(CHARTS).samples

    def theirs() -> list[FloatArray]:
        return [solver.compute_log_map(center) for center in centers]

    with patch.object(numba.config, "NUMBA_NUM_THREADS", 1):
        own_time, their_time = seconds(partial(log_maps, surface, count), theirs)
    their_time *= len(surface) / CHARTS
    yield f"all charts, one thread: {own_time:.3f} s; potpourri3d: {their_time:.1f} s, scaled up"

    neighbors, chart = (each[centers] for each in log_maps(surface, count))
    expected = np.take_along_axis(np.array(theirs()) @ [1, 1j], neighbors, axis=1)
    turns = np.exp(1j * np.angle((chart * expected.conj()).sum(axis=1, keepdims=True)))
    gaps = np.abs(chart - turns * expected) / np.abs(chart[:, -1:])
    yield f"  the median gap between the two is {np.median(gaps):.1%} of a patch's radius"
