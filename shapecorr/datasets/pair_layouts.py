"""The ways in which benchmarks say which shape is to be matched to which."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import dropwhile
from pathlib import Path

from shapecorr.datasets.folders import WHOLES_FOLDER, companions, files_in, meshes_in, meshes_under
from shapecorr.datasets.listed_pairs import BARYCENTRIC, TO_REFERENCE, ListedPairs, Pair
from shapecorr.errors import InputError
from shapecorr.formats.access import naming
from shapecorr.formats.ground_truth import read_pair_list
from shapecorr.formats.meshes.files import MESH_SUFFIXES
from shapecorr.formats.names import composed
from shapecorr.formats.output import PathLike
from shapecorr.formats.tables.rows import Row
from shapecorr.inputs import check_choice

LISTS = ("pairs.csv", "pairs.tsv", "pairs.txt")
MAP_FOLDERS, MAP_SUFFIXES = ("maps", "corres"), (".vts", ".map", ".txt")
TRUE_POSITIONS, PAIR_NAMES = "truth.npy", (("a", "b"), ("source", "target"))


def find_listed_pairs(
    given: Path, meshes: Sequence[Path], reference: PathLike | None, base: int | None
) -> ListedPairs | None:
    """Of a folder or a list of pairs. None if its ground truth does not go by pairs."""
    if base is not None:
        check_choice("truth-base", str(base), ("0", "1"))
    if not given.is_dir():
        if truth := _in_a_list(given, meshes):
            return ListedPairs(truth, base, list_file=given)
        raise InputError(
            f"{given}: is no folder, and lists no pairs of meshes. Write a source, a target and a "
            "truth file in each row."
        )
    for path in files_in(given):
        if path.name.lower() in LISTS and (truth := _in_a_list(path, meshes)):
            return ListedPairs(truth, base, list_file=path)
    if truth := _in_folders_of_their_own(given):
        return ListedPairs(truth)
    if truth := _to_wholes(given, meshes):
        return ListedPairs(truth, 1 if base is None else base, to_wholes=True)
    truth = _to_one_reference(given, meshes, reference) or _named_after_pairs(given, meshes)
    return ListedPairs(truth, base) if truth else None


def _in_a_list(path: Path, meshes: Sequence[Path]) -> dict[Pair, Path]:
    """Rows of source, target and truth. Without the last, the file is named after the pair."""
    by_name = {composed(name): mesh for mesh in meshes for name in (mesh.stem, mesh.name)}
    named = cache(lambda: _named_after_pairs(path.parent, meshes))

    def file(cell: str) -> Path:
        return path.parent / cell.replace("\\", "/")

    def mesh(cell: str) -> Path | None:
        is_mesh = file(cell).suffix.lower() in MESH_SUFFIXES
        return by_name.get(composed(cell)) or (file(cell) if is_mesh else None)

    def entry(row: Row) -> tuple[Pair, Path]:
        source, target = mesh(row.at(0)), mesh(row.at(1))
        if not (source and source.is_file() and target and target.is_file()):
            lacking = row.at(1 if source and source.is_file() else 0)
            raise row.error(f"names '{lacking[:80]}', which is no mesh here. Correct it.")
        truth = file(row.at(2)) if row.at(2) else named().get((source, target))
        if not (truth and truth.is_file()):
            raise row.error("names no truth file that exists. Give its path in the third column.")
        return (source, target), truth

    def is_title(row: Row) -> bool:
        names_a_file = re.fullmatch(r"(?i).+\.[a-z][a-z_]+", row.at(2))
        return not (names_a_file or any(map(mesh, row.cells[:2])))

    rows, has_header = read_pair_list(path)
    body = rows if has_header else list(dropwhile(is_title, rows))
    truth, lines = {}, dict[Pair, int]()
    with naming(path):
        for row in rows[: len(rows) - len(body)] if body and body[0].width == 2 else ():
            if row.width == 2:
                raise row.error(
                    "names no mesh, so it is a heading or a wrong pair. Correct it, or write the "
                    "header source,target below it."
                )
        for row in body:
            pair, found = entry(row)
            if lines.setdefault(pair, row.line) != row.line:
                raise row.error(f"repeats the pair of line {lines[pair]}. Keep one of the two.")
            truth[pair] = found
    return truth


def _in_folders_of_their_own(folder: Path) -> dict[Pair, Path]:
    """Two shapes and `truth.npy`, in this folder or in each one inside it."""

    def pair_in(home: Path) -> Pair:
        meshes = {mesh.stem.lower(): mesh for mesh in meshes_in(home)}
        for source, target in PAIR_NAMES:
            if source in meshes and target in meshes:
                return meshes[source], meshes[target]
        raise InputError(
            f"{home}: holds {TRUE_POSITIONS}, but no shapes called a and b, or source and target. "
            "Rename them, or name them in a list of pairs."
        )

    files = (path for home in (folder, *files_in(folder)) for path in files_in(home))
    return {pair_in(path.parent): path for path in files if path.name.lower() == TRUE_POSITIONS}


def _to_wholes(folder: Path, meshes: Sequence[Path]) -> dict[Pair, Path]:
    """Parts with a truth file each, whose names hold that of a whole (Cosmo et al. 2016)."""
    homes = (folder, folder.parent, folder.resolve().parent)
    wholes = next(filter(None, (meshes_under(home / WHOLES_FOLDER) for home in homes)), [])
    # Without wholes, the rows of a .vts file are a template's points and not the part's vertices.
    if not (
        truth := companions(folder, meshes, [BARYCENTRIC, ".vts"] if wholes else [BARYCENTRIC])
    ):
        return {}
    _check_complete(meshes, truth)

    def whole_of(part: Path) -> Path:
        def is_named(whole: Path) -> bool:
            return bool(re.search(rf"(?i)(?<![a-z]){re.escape(whole.stem)}(?![a-z])", part.stem))

        if not (fitting := wholes if len(wholes) == 1 else list(filter(is_named, wholes))):
            raise InputError(
                f"{part}: its whole shape is missing. Put that in a folder '{WHOLES_FOLDER}' "
                "beside the parts' folder, under a name that the part's name contains."
            )
        return max(fitting, key=lambda whole: len(whole.stem))

    return {(part, whole_of(part)): path for part, path in truth.items()}


def _to_one_reference(
    folder: Path, meshes: Sequence[Path], wanted: PathLike | None
) -> dict[Pair, Path]:
    """A `_ref.txt` or `_ref.vts` file for each shape but the reference (Lähner et al. 2016)."""
    truth, stems = companions(folder, meshes, TO_REFERENCE), {mesh.stem for mesh in meshes}
    if all(path.stem in stems for path in truth.values()):  # the labels of a mesh called NAME_ref
        return {}
    bare = [mesh for mesh in meshes if mesh not in truth]
    if not (bare or (wanted and Path(wanted).is_file())):
        raise InputError(f"{folder}: lacks the shape that its truth refers to. Add --reference.")
    reference, *others = bare or [Path(wanted or "")]
    _check_complete(others, truth)
    return {(mesh, reference): path for mesh, path in truth.items()}


def _named_after_pairs(folder: Path, meshes: Sequence[Path]) -> dict[Pair, Path]:
    """Files `SOURCE_TARGET`. Two underscores would make the name of a map that is to be scored."""
    truth: dict[Pair, Path] = {}
    for home in dict.fromkeys(mesh.parent for mesh in meshes):
        ours = {mesh.stem: mesh for mesh in meshes if mesh.parent == home}
        every = {mesh.stem: mesh for mesh in meshes} | ours
        for place in dict.fromkeys(
            up / name for up in (folder, home.parent) for name in MAP_FOLDERS
        ):
            for path in files_in(place):
                if path.suffix.lower() not in MAP_SUFFIXES or path.stem in every:
                    continue
                for cut in re.finditer("_", path.stem):
                    source, target = path.stem[: cut.start()], path.stem[cut.end() :]
                    if source not in ours or target not in every:
                        continue
                    other = truth.setdefault((ours[source], every[target]), path)
                    if not other.samefile(path):
                        raise InputError(
                            f"{path}: is ground truth for the same pair as {other}. Remove one, or "
                            "name the right one in a list of pairs."
                        )
    return truth


def _check_complete(meshes: Sequence[Path], truth: dict[Path, Path]) -> None:
    if lacking := [mesh for mesh in meshes if mesh not in truth]:
        raise InputError(
            f"{lacking[0]}: has no ground truth file, though other shapes do. Add one or remove it."
        )
