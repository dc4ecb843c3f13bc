"""TPS, the file that geomorph and MorphoJ read: LM3=p, p rows, and then ID= and other keys."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError
from shapecorr.formats.landmarks.base import LandmarkFile, Placed, position, written
from shapecorr.formats.names import folded
from shapecorr.formats.tables.rows import is_number, number
from shapecorr.formats.tables.spreadsheet import one_line

_KEY = re.compile(r"(\w+)\s*=\s*(.*)")


@dataclass(frozen=True, eq=False)
class Tps(LandmarkFile):
    def text_for(self, placed: Placed) -> str:
        return tps_record(placed.name, placed.points, self.curves)


def tps_record(name: str, points: FloatArray, curves: Sequence[int] = ()) -> str:
    rows = [" ".join(written(point, "NA")) for point in points]
    done = len(rows) - sum(curves)
    lines = [f"LM3={done}", *rows[:done]]
    if curves:
        lines.append(f"CURVES={len(curves)}")
    for size in curves:
        lines += [f"POINTS={size}", *rows[done : done + size]]
        done += size
    return "\n".join([*lines, f"ID={_identifier(name)}", ""])


@dataclass
class _Record:
    line: int
    sizes: list[int]  # as declared: the fixed landmarks, and then each curve
    blocks: list[list[list[float]]]
    scale: float = 1.0
    names: set[str] = field(default_factory=set)


def read_tps(text: str, stem: str) -> Tps:
    """From a file of several specimens, the one whose ID or IMAGE is `stem`."""
    records = _records(text)
    if not records:
        raise InputError("has no line LM3=. Start each specimen with LM3= and its number of rows.")
    own = [record for record in records if folded(_identifier(stem)) in record.names]
    if len(records) > 1 and len(own) != 1:
        raise InputError(
            f"holds {len(records)} specimens, and {len(own) or 'none'} of them with ID={stem}. "
            "Give that ID to the template's alone."
        )
    record = (own or records)[0]
    for size, block in zip(record.sizes, record.blocks, strict=True):
        if size != len(block):
            raise InputError(
                f"the specimen at line {record.line} declares {size} points and has {len(block)}. "
                "Correct the count, and write NA NA NA for a missing landmark."
            )
    points = record.scale * np.array([point for block in record.blocks for point in block])
    return Tps([""] * len(points), points, "", curves=record.sizes[1:])


def _records(text: str) -> list[_Record]:
    records: list[_Record] = []
    for count, line in enumerate(map(str.strip, text.split("\n")), 1):
        found = _KEY.fullmatch(line)
        key, value = (found[1].upper(), found[2]) if found else ("", line)
        if key == "LM":
            raise InputError(f"line {count}: LM= starts 2D landmarks. For 3D ones write LM3=.")
        if key == "LM3":
            records.append(_Record(count, [int(_amount(value, count))], [[]]))
        elif not records or not line or line.startswith("#"):
            continue
        elif key == "POINTS":
            records[-1].sizes.append(int(_amount(value, count)))
            records[-1].blocks.append([])
        elif key == "SCALE":
            records[-1].scale = _amount(value, count)
        elif key in ("ID", "IMAGE"):
            records[-1].names |= {folded(value), folded(PureWindowsPath(value).stem)}
        elif not key:
            records[-1].blocks[-1].append(position(line.split(), f"line {count}"))
    return records


def _amount(value: str, line: int) -> float:
    if not (is_number(value) and 0 <= number(value) < 1e100):
        raise InputError(f"line {line}: {value[:20]!r} is no count or scale. Correct the line.")
    return number(value)


def _identifier(name: str) -> str:
    """geomorph takes any line that holds SCALE, in capitals, for the scale; and so on."""
    keys = "(SCALE|IMAGE|CURVES|POINTS)[A-Z]*"
    return re.sub(keys, lambda key: key[0].capitalize(), one_line(name).replace("=", "_"))
