"""What becomes of one item of a batch."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from shapecorr.errors import ShapecorrError, ShapecorrWarning

Task = Callable[[Path], Any]


class Outcome(NamedTuple):
    item: Path
    error: ShapecorrError | None
    result: Any = None
    warnings: Sequence[str] = ()


def attempt(task: Task, item: Path) -> Outcome:
    error = result = None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ShapecorrWarning)
        try:
            result = task(item)
        except ShapecorrError as expected:
            error = expected
        except Exception as other:
            error = ShapecorrError(f"{item}: failed with {other!r}. Check it with shapecorr info.")
    return Outcome(item, error, result, [str(each.message) for each in caught])
