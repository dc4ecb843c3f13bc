"""Networks in the notation of Defferrard et al. 2016, such as GC32-P4-GC64-P4-FC512."""

import re
from dataclasses import dataclass
from typing import Self

from shapecorr.errors import InputError

CHANNELS, WIDTH = r"[1-9]\d{0,2}", r"[1-9]\d{0,3}"
CONVOLUTIONAL = re.compile(rf"(GC{CHANNELS}-(P[248]-)?){{1,8}}(FC{WIDTH}-){{0,8}}")
DENSE = re.compile(rf"(FC{WIDTH}-){{1,8}}")


@dataclass(frozen=True)
class Layout:
    channels: tuple[int, ...]  # of each convolution
    halvings: tuple[int, ...]  # of the graph after each convolution: P4 is two
    hidden: tuple[int, ...]  # the widths of the fully connected layers before the output

    @classmethod
    def parse(cls, text: str, *, convolves: bool = True) -> Self:
        words = text.strip().upper() + "-"
        if not convolves and not DENSE.fullmatch(words):
            raise InputError(f"layers '{text}' cannot be read. Write them as FC2500-FC500.")
        if convolves and not CONVOLUTIONAL.fullmatch(words):
            raise InputError(
                f"layers '{text}' cannot be read. Write convolutions, each with P2, P4, P8 or no "
                "pooling, and then any fully connected layers: GC32-P4-GC64-P4-FC512. The widest "
                "are GC999 and FC9999."
            )
        stages = re.findall(r"GC(\d+)(?:-P(\d))?", words)
        return cls(
            channels=tuple(int(channels) for channels, _ in stages),
            halvings=tuple(int(pool or 1).bit_length() - 1 for _, pool in stages),
            hidden=tuple(map(int, re.findall(r"FC(\d+)", words))),
        )
