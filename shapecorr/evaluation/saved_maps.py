"""A folder of anyone's maps, named `<source stem>__<target stem>.txt` or `.npz`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shapecorr.arrays import IntArray
from shapecorr.correspondence import Correspondence, load_map, of_vertex_map, placed
from shapecorr.datasets.listed_pairs import Pair
from shapecorr.errors import InputError
from shapecorr.formats.maps import map_name
from shapecorr.formats.tables.indices import read_indices
from shapecorr.shape import Shape

FORWARD, BACKWARD = DIRECTIONS = ("source-to-target", "target-to-source")


class SavedMaps:
    """`direction` and `index_base` describe the text files; a .npz map describes itself.

    Attributes:
        pairs: the protocol's pairs as the maps run. Most maps have no inverse, so one that runs
            from target to source is scored that way, with its errors measured on the source.
        files: the map of each of those pairs that has one.
    """

    def __init__(
        self, folder: Path, pairs: Sequence[Pair], *, direction: str = FORWARD, index_base: int = 0
    ) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder. Name the folder that holds the maps.")
        self.direction, self.index_base = direction, index_base
        found = {pair: path for pair in pairs if (path := _find(folder, *pair))}
        _check_found(folder, pairs, found)
        self.pairs = [(a, b) if direction == FORWARD else (b, a) for a, b in pairs]
        self.files = {
            run: found[pair] for run, pair in zip(self.pairs, pairs, strict=True) if pair in found
        }

    def read(self, path: Path, source: Shape, target: Shape) -> tuple[Correspondence, bool | None]:
        """The map, counted from 0, and the verdict if the file has one."""
        saved = load_map(path)
        if path.suffix == ".txt":
            self._check_length(path, len(saved.vertex_map), source, target)
            numbers = read_indices(path, self.index_base)
            self._check_range(path, numbers, target)
            return of_vertex_map(np.maximum(numbers - self.index_base, -1)), None
        if self.direction != FORWARD:
            raise InputError(f"{path}: a .npz map runs as it is named. Use --direction {FORWARD}.")
        placed(saved, source, target, str(path))
        return saved, saved.reliable

    def _check_length(self, path: Path, rows: int, source: Shape, target: Shape) -> None:
        if rows != (count := len(source.vertices)):
            other = BACKWARD if self.direction == FORWARD else FORWARD
            raise InputError(
                f"{path}: has {rows} rows, but {_name(source)} has {count} vertices. "
                + (
                    f"It fits {_name(target)}, so it runs the other way: use --direction {other}."
                    if rows == len(target.vertices)
                    else "Write one row for each, with -1 for no match."
                )
            )

    def _check_range(self, path: Path, numbers: IntArray, target: Shape) -> None:
        count, highest = len(target.vertices), numbers.max()
        if self.index_base == 1 and (numbers == 0).any():
            raise InputError(
                f"{path}: names vertex 0, so it does not count from 1. Use --index-base 0, or "
                "write -1 for no match."
            )
        if highest >= count + self.index_base:
            raise InputError(
                f"{path}: names vertex {highest}, but those of {_name(target)} end at "
                f"{count - 1 + self.index_base}. "
                + (
                    "If it counts from 1, use --index-base 1."
                    if highest == count
                    else "Check that it was made for this shape."
                )
            )


def _find(folder: Path, source: Path, target: Path) -> Path | None:
    """Where pairs have a folder each, so may their maps."""
    stored = [home / map_name(source, target) for home in (folder / source.parent.name, folder)]
    try:
        return next((p for s in stored for p in (s, s.with_suffix(".txt")) if p.is_file()), None)
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror}). Check it.") from None


def _check_found(folder: Path, pairs: Sequence[Pair], found: dict[Pair, Path]) -> None:
    if not found:
        expected = Path(map_name(*pairs[0])).stem
        swapped = any(_find(folder, target, source) for source, target in pairs)
        remedy = "Check the names, --protocol, --reference and --test."
        if swapped:
            remedy = "Its maps are named the other way round: choose the --protocol that they fit, "
            remedy += "such as to-reference or from-reference."
        raise InputError(f"{folder}: holds none of the maps, such as {expected}.txt. {remedy}")
    owners: dict[Path, Pair] = {}
    for pair, path in found.items():
        if owners.setdefault(path, pair) != pair:
            raise InputError(
                f"{path}: fits two pairs, since shapes share a stem. Put each map in a folder that "
                f"is named as its source's is, such as {folder / pair[0].parent.name}."
            )


def _name(shape: Shape) -> str:
    return Path(shape.name).name
