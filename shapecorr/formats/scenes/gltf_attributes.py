"""Per-vertex arrays as the attributes of a glTF scene."""

from collections import Counter
from collections.abc import Container
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapecorr.errors import InputError, warn
from shapecorr.formats.materials.appearance import to_linear
from shapecorr.formats.meshes.base import Attributes
from shapecorr.formats.meshes.gltf import REMAINDER
from shapecorr.formats.scenes.scene import Scene

NO_VALUE = -1  # glTF allows no NaN
WIDEST = 4  # numbers in one attribute


def set_colors(scene: Scene, colors: NDArray[Any]) -> None:
    """From (n, 3) or (n, 4) sRGB bytes."""
    scene.set_attribute("COLOR_0", np.hstack([to_linear(colors[:, :3] / 255), colors[:, 3:] / 255]))


def custom_attributes(arrays: Attributes, labels: Container[str]) -> Attributes:
    """As `_NAME`, or in their own letter case if nothing else tells two names apart."""
    spellings, columns = Counter(name.upper() for name in arrays), Attributes()
    for name, array in arrays.items():
        rows = array.reshape(len(array), -1)
        for start in range(0, rows.shape[1], WIDEST):
            key = f"_{name.upper() if spellings[name.upper()] == 1 else name}"
            key += f"_{start // WIDEST}" if rows.shape[1] > WIDEST else ""
            stored = _as_floats(name, key, rows[:, start : start + WIDEST], exact=name in labels)
            if twice := stored.keys() & columns.keys():
                raise InputError(
                    f"two attributes would both be {min(twice)}. Rename one, or write an .npz."
                )
            columns |= stored
    return columns


def set_custom_attributes(scene: Scene, columns: Attributes) -> None:
    for piece in scene.pieces:  # a former array of the same name goes whole
        for key in columns:
            piece.attributes.pop(key + REMAINDER, None)
    for key, values in columns.items():
        scene.set_attribute(key, values)


def _as_floats(name: str, key: str, rows: NDArray[Any], *, exact: bool) -> Attributes:
    """An attribute may not be a 32-bit integer, and float32 holds whole numbers only to 2**24."""
    known = np.nan_to_num(rows.astype(float), nan=NO_VALUE)
    rounded = np.nan_to_num(known.astype(np.float32))
    if not exact or (known != np.floor(known)).any():
        return {key: rounded}
    if np.abs(known).max() >= 2**48:  # what two of them hold
        raise InputError(f"attribute '{name}' has labels too large for a GLB. Write an .npz.")
    if np.array_equal(rounded, known):
        return {key: rounded}
    message = (
        f"attribute '{name}' has labels too large for one glTF attribute. In other programs, add "
        f"{key} and {key}{REMAINDER} to get them."
    )
    warn(message)
    return {key: rounded, key + REMAINDER: known - rounded}
