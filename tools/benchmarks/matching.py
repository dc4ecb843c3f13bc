"""`match` beside pyFM's WKS and ZoomOut, both warm: python -m tools.benchmarks.matching A B"""

import argparse
from functools import partial

from pyFM.functional import FunctionalMapping
from pyFM.mesh import TriMesh

import shapecorr
from shapecorr.arrays import IntArray
from tools.benchmarks.timing import seconds


def with_pyfm(source: shapecorr.Shape, target: shapecorr.Shape) -> IntArray:
    meshes = (
        TriMesh(s.vertices.copy(), s.faces.copy(), area_normalize=True) for s in (target, source)
    )
    mapping = FunctionalMapping(*meshes)
    mapping.preprocess(n_descr=100, subsample_step=5, k_process=110)
    mapping.fit(K=(35, 35))
    return mapping.get_p2p(mapping.zoomout_refine(nit=13, step=5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs=2)
    shapes = [shapecorr.load(path) for path in parser.parse_args().shapes]
    ours, theirs = seconds(partial(shapecorr.match, *shapes), partial(with_pyfm, *shapes), runs=3)
    print(f"shapecorr {ours:.2f} s, pyFM {theirs:.2f} s")


if __name__ == "__main__":
    main()
