"""A family of corresponding shapes, and its file."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from tools.bodies.mesh import Mesh

FAMILY_SIZE = 5


class Individual(NamedTuple):
    mesh: Mesh
    twins: FloatArray  # (n, 6) position and normal of each vertex on the template, or NaN


class Family(NamedTuple):
    individuals: list[Individual]
    symmetric: bool  # whether the template is its own mirror image in x = 0


def coordinates(template: Mesh) -> FloatArray:
    """(n, 6): the twins of any shape that has the template's own vertices."""
    return np.hstack([template.vertices / template.size, template.normals])


def write_family(path: Path, family: Family) -> None:
    """The file appears whole or not at all, so training can read a folder that is still growing."""
    arrays = {"symmetric": np.array(family.symmetric)}
    for index, (mesh, twins) in enumerate(family.individuals):
        centered = mesh.vertices - mesh.vertices.mean(axis=0)
        arrays[f"vertices_{index}"] = (centered / mesh.size).astype(np.float32)
        arrays[f"faces_{index}"] = mesh.faces.astype(np.int32)
        arrays[f"template_{index}"] = twins.astype(np.float32)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    with partial.open("wb") as file:
        np.savez(file, **arrays)
    partial.replace(path)
