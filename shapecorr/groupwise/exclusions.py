"""Whether the specimens that an atlas leaves out are mostly of one group, which biases a study."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

FEWEST = 2  # that a group must lose
LOPSIDED = 3  # times the share that the other groups lose


def lopsided_exclusions(
    columns: Mapping[str, Mapping[Path, str]], members: Collection[Path]
) -> Iterator[str]:
    """A sentence for each such group in the user's table."""
    for heading, cells in columns.items():
        sizes = Counter(cells.values())
        losses = Counter(group for path, group in cells.items() if path not in members)
        for group, lost in losses.most_common():
            others, others_lost = len(cells) - sizes[group], losses.total() - lost
            if others and lost >= FEWEST and lost * others >= LOPSIDED * others_lost * sizes[group]:
                yield (
                    f"{lost} of the {sizes[group]} specimens with {heading} '{group}' are left out "
                    f"of the mean, and {others_lost} of the other {others}. That can bias a "
                    "comparison, so look at them in the report."
                )
