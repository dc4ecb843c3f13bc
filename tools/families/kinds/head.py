"""The skin of the ICT-FaceKit head, with random identities and expressions."""

from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from shapecorr.arrays import FloatArray
from tools.bodies.closest_point import Anchors, anchor
from tools.bodies.mesh import Mesh
from tools.bodies.remesh import decimated
from tools.bodies.warp import warped
from tools.families.family import FAMILY_SIZE, Family, Individual, coordinates

# The sockets, teeth and eyes come after these vertices.
SKIN = 11248
VERTEX_COUNT = 5500
ACTIVE_EXPRESSIONS, SAME_PERSON_SHARE = 5, 0.25


class Model(NamedTuple):
    template: Mesh
    anchors: Anchors  # of the template on the skin that the modes move
    identities: FloatArray  # (i, SKIN, 3)
    expressions: FloatArray  # (e, SKIN, 3)


def family(random: Generator, assets: Path) -> Family:
    template, anchors, identities, expressions = _model(assets / "heads")
    twins, identity, individuals = coordinates(template), None, []
    for _ in range(FAMILY_SIZE):
        if identity is None or random.random() >= SAME_PERSON_SHARE:
            identity = np.tensordot(random.normal(0, 1.2, len(identities)), identities, 1)
        active = random.choice(len(expressions), ACTIVE_EXPRESSIONS, replace=False)
        expression = np.tensordot(random.random(ACTIVE_EXPRESSIONS), expressions[active], 1)
        head = template.moved(template.vertices + anchors.interpolate(identity + expression))
        individuals.append(Individual(warped(head, random), twins))
    return Family(individuals, symmetric=True)


@cache
def _model(folder: Path) -> Model:
    rows = [line.split() for line in (folder / "ict_neutral.obj").read_text().splitlines() if line]
    vertices = np.array([row[1:4] for row in rows if row[0] == "v"], float)
    polygons = [[int(word.split("/")[0]) - 1 for word in row[1:]] for row in rows if row[0] == "f"]
    faces = np.array([(first, *pair) for first, *rest in polygons for pair in pairwise(rest)])
    skin = Mesh(vertices[:SKIN], faces[faces.max(axis=1) < SKIN])
    template = decimated(skin, VERTEX_COUNT)
    with np.load(folder / "ict_modes.npz") as modes:
        offsets = [modes[name][:, :SKIN].astype(float) for name in ("identities", "expressions")]
    return Model(template, anchor(template, skin)[0], *offsets)
