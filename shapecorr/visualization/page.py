"""The viewer: one HTML file that holds its shapes, its code and three.js."""

import base64
import json
import zlib
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.formats.tables.pins import COLUMNS
from shapecorr.visualization.exhibits import Exhibit
from shapecorr.visualization.paints import CHECKS, NO_MATCH, RAMP, box_around

SCRIPTS = "unpack.js", "shaders.js", "markers.js", "pane.js", "pins.js", "main.js"
STEPS = 2**15  # to a shape's radius: 0.03 mm on a person
SHADES = 100  # steps of confidence, and of a normal's components
NEIGHBORS = 10  # that give a cloud's point its normal


def page(source: Exhibit, target: Exhibit, *, paint: str, verdict: str, pins: FloatArray) -> str:
    """`pins` (p, 6), in the files' coordinates, are listed from the start."""
    scene = {
        "shapes": [_described(source), _described(target)],
        "paint": paint,
        "hasConfidence": bool(np.isfinite(source.confidence).any()),
        "verdict": verdict,
        "pins": pins.tolist(),
        "pinColumns": COLUMNS,
        "palette": {
            "box": box_around(target.points).tolist(),
            "checks": CHECKS,
            "noMatch": NO_MATCH,
            "ramp": RAMP,
        },
    }
    return Template(_part("page.html")).substitute(
        style=_part("style.css"),
        scene=json.dumps(scene).replace("<", "\\u003c"),  # so that no name can end the element
        license=_part("three.LICENSE"),
        three=_part("three.min.js"),
        scripts="\n".join(map(_part, SCRIPTS)),
    )


def _part(name: str) -> str:
    return (files("shapecorr.visualization") / "viewer" / name).read_text(encoding="utf-8")


def _described(exhibit: Exhibit) -> dict[str, Any]:
    # In a k-d tree's order, neighbours in the list are neighbours in space. Their differences
    # compress well, and the page can skip whole runs of faces when it looks under the pointer.
    tree = KDTree(exhibit.points)
    order = tree.indices
    faces = np.argsort(order)[exhibit.faces]
    faces = faces[np.argsort(faces.min(axis=1), kind="stable")]
    to_file = np.eye(4)
    to_file[:3, :3] = exhibit.to_file.scale * exhibit.to_file.rotation
    to_file[:3, 3] = exhibit.to_file.shift
    described = {
        "name": exhibit.name,
        "toFile": to_file.T.ravel().tolist(),
        "points": _packed(exhibit.points[order], STEPS),
        "twins": _packed(exhibit.twins[order], STEPS),
        "matched": _packed(np.isfinite(exhibit.twins[order, :1]).astype(int), 1),
        "confidence": _packed(exhibit.confidence[order, None], SHADES),
    }
    if len(faces):
        return described | {"faces": _packed(faces.reshape(-1, 1), 1)}
    distances, nearest = tree.query(exhibit.points[order], min(NEIGHBORS, tree.n))
    around = exhibit.points[nearest] - exhibit.points[nearest].mean(axis=1, keepdims=True)
    normals = np.linalg.eigh(around.transpose(0, 2, 1) @ around)[1][:, :, 0]
    return described | {"normals": _packed(normals, SHADES), "spacing": np.median(distances[:, -1])}


def _packed(rows: FloatArray | IntArray, steps: int) -> dict[str, Any]:
    """Round to whole steps, and deflate the differences between rows; unpack.js undoes it."""
    whole = np.rint(np.nan_to_num(rows) * steps).astype(np.int32)
    differences = np.diff(whole, axis=0, prepend=0).ravel()
    # With the sign in the lowest bit and like bytes together, most of the stream is zeros.
    folded = (differences << 1 ^ differences >> 63).astype("<u4")
    planes = folded.view(np.uint8).reshape(-1, 4).T.tobytes()
    content = base64.b64encode(zlib.compress(planes, 4)).decode()
    return {"width": rows.shape[1], "steps": steps, "content": content}
