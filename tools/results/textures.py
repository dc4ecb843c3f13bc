"""Print the figures for textures: python -m tools.results.textures

The source is assets/body_a.ply, cut into ragged islands and painted with a known function of
position. The target is a remeshed copy, so that function gives the right colour at every point.
"""

import argparse
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from fast_simplification import simplify
from scipy.spatial import KDTree
from trimesh.remesh import subdivide

import shapecorr
from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.graph import components
from shapecorr.geometry.triangles import area_vectors, edge_keys, vertex_normals
from tests.textures import closest_map, color_errors, paint, waves, write_obj

BODY = Path(__file__).parents[2] / "assets" / "body_a.ply"
SIZE = 2048
WAVELENGTHS = 0.3, 0.1  # metres
TARGET_TRIANGLES = 9000


def unwrap(vertices: FloatArray, faces: IntArray, seed: int) -> FloatArray:
    """(m, 3, 2). An island is a patch that faces along one axis, projected along it."""
    facing = vertex_normals(vertices, faces)[faces].sum(axis=1)
    own = area_vectors(vertices, faces)
    scores = np.hstack([facing, -facing])
    scores[np.hstack([own, -own]) < 0.2 * np.linalg.norm(own, axis=1, keepdims=True)] = -np.inf
    side = scores.argmax(axis=1)
    sites = np.random.default_rng(seed).choice(vertices, 8)
    patch = 6 * KDTree(sites).query(vertices[faces].mean(axis=1))[1] + side

    order = np.argsort(keys := edge_keys(faces))
    pairs = np.column_stack([order[:-1], order[1:]])[np.diff(keys[order]) == 0] // 3
    island = components(len(faces), pairs[patch[pairs[:, 0]] == patch[pairs[:, 1]]])
    flat = np.take_along_axis(vertices[faces], (side[:, None, None] + [1, 2]) % 3, axis=2)
    return _shelved(flat, [np.flatnonzero(island == each) for each in range(island.max() + 1)])


def _shelved(flat: FloatArray, islands: list[IntArray], gap: float = 0.01) -> FloatArray:
    boxes = np.array([np.ptp(flat[rows], axis=(0, 1)) + gap for rows in islands])
    width = 1.05 * np.sqrt(boxes.prod(axis=1).sum())
    x = y = top = 0.0
    for each in np.argsort(-boxes[:, 1]):
        if x + boxes[each, 0] > width:
            x, y = 0, top
        flat[islands[each]] += np.array([x, y]) + gap - flat[islands[each]].min(axis=(0, 1))
        x, top = x + boxes[each, 0], max(top, y + boxes[each, 1])
    return flat / (flat.max() + gap)


def colors(folder: Path) -> None:
    body = shapecorr.load(BODY)
    vertices, faces = np.array(body.vertices), np.array(body.faces)
    copy = simplify(*subdivide(vertices, faces), target_count=TARGET_TRIANGLES)
    copy = copy[0], copy[1].astype(np.int64)
    targets = {
        "baked": write_obj(folder / "unwrapped.obj", *copy, unwrap(*copy, seed=1)),
        "carried": write_obj(folder / "bare.obj", *copy),
    }
    source, uvs = write_obj(folder / "a.obj", vertices, faces), unwrap(vertices, faces, seed=0)
    maps = {
        "true": closest_map(targets["carried"], source),
        "matched": shapecorr.match(targets["carried"], source),
        "matched the other way": shapecorr.match(source, targets["carried"]),
    }
    print("| Wavelength | Map | Mode | Mean colour error | Seconds |\n|---|---|---|---|---|")
    for wavelength in WAVELENGTHS:
        color = partial(waves, frequency=2 * np.pi / wavelength)
        write_obj(source, vertices, faces, uvs, [paint(vertices[faces], uvs, SIZE, color)])
        for name, mapping in maps.items():
            for mode, target in targets.items():
                seconds = _timed(source, target, mapping)
                error = color_errors(folder / "out.obj", color)[0]
                print(f"| {wavelength} m | {name} | {mode} | {error:.2%} | {seconds:.1f} |")


def large_scan(folder: Path) -> None:
    body = shapecorr.load(BODY)
    base = np.array(body.vertices), np.array(body.faces)
    uvs = unwrap(*base, seed=0)
    image = paint(base[0][base[1]], uvs, SIZE)
    dense, dense_uvs = base, (uvs.reshape(-1, 2), np.arange(uvs.size // 2).reshape(-1, 3))
    for _ in range(3):
        dense, dense_uvs = subdivide(*dense), subdivide(*dense_uvs)
    scan = write_obj(folder / "scan.obj", *dense, dense_uvs[0][dense_uvs[1]], [image])
    target = write_obj(folder / "base.obj", *base, unwrap(*base, seed=1))
    seconds = _timed(scan, target, closest_map(target, scan))
    error = color_errors(folder / "out.obj")[0]
    print(f"From {len(dense[1]):,} triangles: {seconds:.1f} s to bake, error {error:.2%}.")


def _timed(source: Path, target: Path, mapping: shapecorr.Correspondence) -> float:
    """Processor seconds, reading and writing included."""
    began, output = time.process_time(), source.with_name("out.obj")
    shapecorr.transfer_texture(source, target, output=output, size=SIZE, map=mapping)
    return time.process_time() - began


def main() -> None:
    argparse.ArgumentParser("python -m tools.results.textures", description=__doc__).parse_args()
    with TemporaryDirectory() as folder:
        colors(Path(folder))
        large_scan(Path(folder))


if __name__ == "__main__":
    main()
