"""The steps of the paper's pipeline: python -m tools.benchmarks.pipeline MODEL A B"""

import argparse
from functools import partial

import torch

import shapecorr
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.matching.filters.product_manifold import FILTERS, filtered
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.starts.vertex_labels import VertexLabeller
from shapecorr.models.model import VertexModel
from shapecorr.models.vertex_inputs import descriptors, patches
from shapecorr.models.vertex_patches import heat_patches
from tools.benchmarks.timing import seconds

FIVE_TIMES = (0.25, 0.35, 0.5, 0.7, 1.0)  # as many as ACNN was published with


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a 'monet' model")
    parser.add_argument("shapes", nargs=2, help="meshes of the triangulation that it knows")
    arguments = parser.parse_args()
    model = shapecorr.load_model(arguments.model)
    if not isinstance(model, VertexModel):
        parser.error("the model is not a 'monet' model")

    start = VertexLabeller(model, torch.device("cpu"))
    a, b = (start.labelled(Prepared(clean(shapecorr.load(path)))) for path in arguments.shapes)
    ends, noisy = (a.mesh.surface, b.mesh.surface), start.composed(a, b)
    steps = {
        "SHOT and patches": lambda: [make(a.mesh, model.recipe) for make in (descriptors, patches)]
    }
    steps["heat kernels, 8 x 3"] = partial(heat_patches, ends[0], 48)
    steps["heat kernels, 16 x 5"] = partial(heat_patches, ends[0], 48, None, 16, FIVE_TIMES)
    steps |= {f"{name} filter": partial(filtered, *ends, noisy, name) for name in FILTERS}
    for name, time in zip(steps, seconds(*steps.values()), strict=True):
        print(f"{name:26}{time:6.2f} s")


if __name__ == "__main__":
    main()
