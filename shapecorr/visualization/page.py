"""One HTML file that holds its shapes, its code and three.js."""

import base64
import json
import zlib
from collections.abc import Sequence
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray

SHARED_SCRIPTS = (
    "dom.js", "screen.js", "unpack.js", "shaders.js", "markers.js", "trackball.js", "pane.js",
)  # fmt: skip
SHADES = 100  # steps of a normal's components
NEIGHBORS = 10  # that give a cloud's point its normal

Json = dict[str, Any]


def page(body: str, scene: Json, scripts: Sequence[str]) -> str:
    return Template(part("page.html")).substitute(
        style=part("style.css"),
        body=body,
        scene=embedded(scene),
        license=part("three.LICENSE"),
        three=part("three.min.js"),
        scripts="\n".join(map(part, (*SHARED_SCRIPTS, *scripts))),
    )


def part(name: str) -> str:
    return (files("shapecorr.visualization") / "viewer" / name).read_text(encoding="utf-8")


def embedded(data: Json) -> str:
    return json.dumps(data).replace("<", "\\u003c")  # so that no name can end the element


def packed_shape(
    points: FloatArray, faces: IntArray, steps: int
) -> tuple[Json, IntArray, IntArray]:
    """Of points in the unit ball. Also the orders for values at them, and at the faces.

    A cloud's points count as its faces.
    """
    # In a k-d tree's order, neighbours in the list are neighbours in space. Their differences
    # compress well, and the page can skip whole runs of faces when it looks under the pointer.
    tree = KDTree(points)
    order = tree.indices
    faces = np.argsort(order)[faces]
    face_order = np.argsort(faces.min(axis=1), kind="stable")
    shape = {"points": packed(points[order], steps)}
    if len(faces):
        return shape | {"faces": packed(faces[face_order].reshape(-1, 1), 1)}, order, face_order
    distances, nearest = tree.query(points[order], min(NEIGHBORS, tree.n))
    around = points[nearest] - points[nearest].mean(axis=1, keepdims=True)
    normals = np.linalg.eigh(around.transpose(0, 2, 1) @ around)[1][:, :, 0]
    cloud = {"normals": packed(normals, SHADES), "spacing": np.median(distances[:, -1])}
    return shape | cloud, order, order


def packed(rows: FloatArray | IntArray, steps: int) -> Json:
    """Round to whole steps, and deflate the differences between rows; unpack.js undoes it."""
    whole = np.rint(np.nan_to_num(rows) * steps).astype(np.int32)
    differences = np.diff(whole, axis=0, prepend=0).ravel()
    # With the sign in the lowest bit and like bytes together, most of the stream is zeros.
    folded = (differences << 1 ^ differences >> 63).astype("<u4")
    planes = folded.view(np.uint8).reshape(-1, 4).T.tobytes()
    content = base64.b64encode(zlib.compress(planes, 4)).decode()
    return {"width": rows.shape[1], "steps": steps, "content": content}
