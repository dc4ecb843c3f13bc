"""How long jobs report, since the library itself prints nothing."""

from collections.abc import Callable

# Called with the stage's name, the share of it that is done, and a remark that may be empty.
Progress = Callable[[str, float, str], None]


def silent(stage: str, done: float, remark: str) -> None:
    """Report to nobody."""
