"""Names for the array types that signatures use, and the way in for callers' numbers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

BoolArray = NDArray[np.bool_]
ComplexArray = NDArray[np.complexfloating[Any, Any]]
FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]


def as_floats(values: ArrayLike, masked: float = np.nan) -> FloatArray:
    """A copy in doubles. `np.array` alone would uncover what a masked array hides."""
    floats = np.array(values, np.float64, order="C")
    if isinstance(values, np.ma.MaskedArray):
        floats[np.ma.getmaskarray(values)] = masked
    return floats
