"""A head of many parts, built on the shipped mean face, with morph targets that are known."""

import numpy as np
from scipy import sparse

from shapecorr import Shape
from shapecorr.formats.scenes.gltf_morphs import add_animations
from shapecorr.formats.scenes.rig import Clip, Morph
from shapecorr.formats.scenes.scene import Scene
from shapecorr.formats.scenes.tracks import Track
from shapecorr.geometry.graph import link
from shapecorr.geometry.raster import draw_triangles
from shapecorr.geometry.triangles import halfedges, vertex_normals
from shapecorr.models.face import face_model
from tests import shapes

MASK, MARKS, *_ = face_model()  # in millimetres, with holes for the eyes and a slit for the mouth
PUPIL, MOUTH = np.array([32.0, 41, -20]), -28.6
BALL = shapes.icosphere(4)
PARTS = {
    "skin": (MASK.vertices, MASK.faces),
    "eye": (12.5 * BALL.vertices + PUPIL, BALL.faces),
    "other eye": (12.5 * BALL.vertices + PUPIL * [-1, 1, 1], BALL.faces),
    "upper teeth": (BALL.vertices * [18, 4, 10] + [0, -23, -14], BALL.faces),
    "lower teeth": (BALL.vertices * [18, 4, 10] + [0, -34, -16], BALL.faces),
    "glasses": (BALL.vertices * [60, 12, 2] + [0, 42, 22], BALL.faces),
}


class Head:
    """`rows` has each part's vertices."""

    def __init__(self, *names, warp=lambda points: points):
        counts = np.cumsum([0, *(len(PARTS[name][0]) for name in names)])
        self.rows = {name: np.arange(*counts[at : at + 2]) for at, name in enumerate(names)}
        self.plain = np.vstack([PARTS[name][0] for name in names]).astype(float)
        self.vertices = warp(self.plain)
        self.faces = np.vstack([PARTS[name][1] + self.rows[name][0] for name in names])
        self.shape = Shape(self.vertices, self.faces)


def bare(**options):
    return Head(*[name for name in PARTS if name != "glasses"], **options)


def wide_eyed(points):
    """Another person, whose eyes are half as high again."""
    offsets = np.abs(points[:, :2]) * [1, 0] + points[:, :2] * [0, 1] - PUPIL[:2]
    near = np.exp(-((offsets / [30, 22]) ** 2).sum(axis=1))
    return points * [1.06, 1, 1] + np.outer(0.5 * near * offsets[:, 1], [0, 1, 0])


def is_below(upper, lower):
    """(n,), the vertices of the mask that are nearer along it to the second of two landmarks."""
    ends = [np.linalg.norm(MASK.vertices - MARKS[at], axis=1).argmin() for at in (upper, lower)]
    graph = link(MASK.vertices, halfedges(MASK.faces)).matrix
    return np.subtract(*sparse.csgraph.dijkstra(graph, indices=ends)) > 0


LOWER_LIP = is_below(15, 21)


def morphs(head):
    x, y, _ = head.plain.T
    skin = np.isin(np.arange(len(x)), head.rows["skin"])
    blink, jaw, gaze = np.zeros((3, len(x), 3))
    lid = skin * np.exp(-(((x - 32) / 17) ** 6)) * np.interp(y, [38, 40, 46, 58], [0, 1, 1, 0])
    blink[:, 1], blink[:, 2] = -lid * (y - 35).clip(0, 10), 1.5 * lid
    cheeks = np.interp(y, [-50, -10], [1, 0])
    lips = np.interp(np.abs(x), [10, 25], [1, 0]) * (np.abs(y - MOUTH) < 22)
    jaw[:, 1] = -15 * (cheeks + lips * (np.resize(LOWER_LIP, len(x)) - cheeks)) * skin
    jaw[head.rows["lower teeth"], 1] = -15
    eye = head.rows["eye"]
    gaze[eye] = (head.plain[eye] - PUPIL) @ [[-0.04, 0, -0.28], [0, 0, 0], [0.28, 0, -0.04]]
    return {"blink": blink, "jaw": jaw, "gaze": gaze}


def write_source(path):
    """Its clip plays the three morph targets at 0, 1 and 2 seconds."""
    head = bare()
    scene = Scene.of(head.shape, vertex_normals(head.vertices, head.faces))
    targets = [
        Morph(name, sparse.csr_array(offsets), {0: Track(np.arange(3.0), np.eye(3)[:, [at]])})
        for at, (name, offsets) in enumerate(morphs(head).items())
    ]
    add_animations(scene, targets, [Clip("acting", {})], [])
    scene.write(path)


def pixels_of(rows, vertices, faces):
    """How many show these vertices' triangles from the front."""
    shown = draw_triangles(3 * vertices + 300, faces, 600, 600)[0]
    return np.isin(faces[shown[shown >= 0], 0], rows).sum()
