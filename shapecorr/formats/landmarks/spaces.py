"""LPS and RAS, the two frames of medical images, which differ in the signs of x and y."""

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError
from shapecorr.formats.meshes.files import MESH_FORMATS, mesh_file
from shapecorr.formats.names import suffix_of
from shapecorr.formats.output import PathLike

HALF_TURN = np.array([-1.0, -1.0, 1.0])
NAMES = {"0": "RAS", "1": "LPS", "RAS": "RAS", "LPS": "LPS"}


def mesh_space(path: PathLike) -> str:
    """3D Slicer takes an untagged mesh as LPS."""
    if suffix_of(path) not in MESH_FORMATS:  # a depth image
        return "LPS"
    with mesh_file(path) as file:
        return file.space() or "LPS"


def named_space(name: object) -> str:
    if (space := NAMES.get(str(name).strip().upper())) is None:
        raise InputError(
            f"its coordinate system is {str(name)[:20]!r}. Save it again in LPS or RAS."
        )
    return space


def converted(points: FloatArray, one: str, other: str) -> FloatArray:
    """From either space to the other. An empty name agrees with both."""
    return points * HALF_TURN if {one, other} == {"LPS", "RAS"} else points
