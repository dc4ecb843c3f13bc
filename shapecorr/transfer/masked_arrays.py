"""Masked values travel as those of an unmatched vertex do: as NaN, the label -1, or grey."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapecorr.formats.materials.appearance import GRAY


def filled(values: np.ma.MaskedArray, *, color: bool, blend: bool) -> NDArray[Any]:
    if values.dtype.kind not in "biuf":
        return values.data
    if color:
        gray = np.array(GRAY[: values.shape[-1]]) / (255 if values.max() < 2 else 1)
        return np.where(values.mask, gray, values.data)
    if blend or values.dtype.kind == "f":
        return np.where(values.mask, np.nan, values.data)
    return np.where(values.mask, -1, values.data.astype(np.int64))


def masked_again(values: NDArray[Any]) -> np.ma.MaskedArray:
    return np.ma.masked_array(
        values, np.isnan(values) if values.dtype.kind == "f" else values == -1
    )
