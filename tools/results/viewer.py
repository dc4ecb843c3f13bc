"""Print the viewer's size and time for two large scans: python -m tools.results.viewer"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from trimesh.remesh import subdivide

import shapecorr
from shapecorr.correspondence import of_vertex_map, placed

ASSETS = Path(__file__).parents[2] / "assets"
TRIANGLES = 500_000
NOISE = 0.0005  # metres


def scans() -> tuple[shapecorr.Shape, shapecorr.Shape, shapecorr.Correspondence]:
    """Two noisy copies of a body in random orders, which compress badly, and the true map."""
    body, random = shapecorr.load(ASSETS / "body_a.ply"), np.random.default_rng(0)
    vertices, faces = body.vertices, body.faces
    while len(faces) < TRIANGLES:
        vertices, faces = subdivide(vertices, faces)
    highest = np.argsort(vertices[faces[:, 0], 1])[-TRIANGLES:]
    used, faces = np.unique(faces[highest], return_inverse=True)
    vertices = vertices[used]
    orders = [random.permutation(len(vertices)) for _ in range(2)]
    source, target = (
        shapecorr.Shape(
            random.normal(vertices[order], NOISE), random.permutation(np.argsort(order)[faces])
        )
        for order in orders
    )
    mapping = placed(of_vertex_map(np.argsort(orders[1])[orders[0]]), source, target, "the map")
    return source, target, replace(mapping, confidence=random.random(len(vertices)))


def main() -> None:
    source, target, mapping = scans()
    print(f"Two scans of {len(source.faces):,} triangles each; times are beyond the match.")
    with tempfile.TemporaryDirectory() as folder:
        for output in Path(folder, "page.html"), Path(folder, "picture.png"):
            began, busy = time.perf_counter(), time.process_time()
            shapecorr.view(source, target, map=mapping, output=output)
            print(
                f"{output.name}: {output.stat().st_size / 1e6:.1f} MB, "
                f"{time.perf_counter() - began:.1f} s ({time.process_time() - busy:.1f} s of CPU)"
            )


if __name__ == "__main__":
    main()
