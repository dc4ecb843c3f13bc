"""One pair of people: warm beside pyFM's WKS and ZoomOut, and as a whole command."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pyFM.functional import FunctionalMapping
from pyFM.mesh import TriMesh

import shapecorr
from shapecorr.arrays import IntArray
from tools.benchmarks.timing import command, seconds


def with_pyfm(source: shapecorr.Shape, target: shapecorr.Shape) -> IntArray:
    meshes = (
        TriMesh(s.vertices.copy(), s.faces.copy(), area_normalize=True) for s in (target, source)
    )
    mapping = FunctionalMapping(*meshes)
    mapping.preprocess(n_descr=100, subsample_step=5, k_process=110)
    mapping.fit(K=(35, 35))
    return mapping.get_p2p(mapping.zoomout_refine(nit=13, step=5))


def pair(a: Path, b: Path) -> Iterator[str]:
    shapes = shapecorr.load(a), shapecorr.load(b)
    ours, theirs = seconds(partial(shapecorr.match, *shapes), partial(with_pyfm, *shapes))
    yield f"match, warm: {ours:.2f} s; pyFM: {theirs:.2f} s, {theirs / ours:.1f} times as long"


def start_up(a: Path, b: Path) -> Iterator[str]:
    with TemporaryDirectory() as scratch:
        match = partial(command, "match", a, b, "-o", scratch)
        whole, help_ = seconds(match, partial(command, "--help"))
        first = match(NUMBA_CACHE_DIR=scratch).seconds
    yield f"shapecorr match: {whole:.2f} s; with nothing compiled yet: {first:.1f} s"
    yield f"shapecorr --help: {help_:.2f} s"
