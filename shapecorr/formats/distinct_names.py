"""Names that must differ, such as those of a mesh's materials or morph targets."""

from collections.abc import Sequence
from itertools import count

import numpy as np
from numpy.typing import ArrayLike


def distinct_names(names: Sequence[str], sizes: ArrayLike = 0) -> list[str]:
    """Of several things with one name, the largest keeps it, and others get _2, _3 and so on."""
    distinct, taken, seen = list(names), set(names), set()
    for index in np.argsort(-np.broadcast_to(sizes, len(names)), kind="stable"):
        if (name := names[index]) in seen:
            distinct[index] = next(new for k in count(2) if (new := f"{name}_{k}") not in taken)
            taken.add(distinct[index])
        seen.add(name)
    return distinct
