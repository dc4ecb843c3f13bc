"""The material libraries and images that must go with an OBJ file into another folder."""

import filecmp
import os
import re
import shutil
import warnings
from collections.abc import Iterator
from pathlib import Path

from shapecorr.errors import ShapecorrWarning
from shapecorr.formats.access import check_readable
from shapecorr.formats.output import check_output, whole_file
from shapecorr.formats.scenes.companions import find_companion
from shapecorr.formats.scenes.mtl import uncommented
from shapecorr.formats.scenes.obj_appearance import obj_libraries

_IMAGE_STATEMENT = re.compile(r"(?im)^[ \t]*(?:map_\w+|bump|disp|decal|norm|refl)[ \t]+(.+)")
LONGEST_NAME = 16  # words


def belongings_to_copy(obj: Path, folder: Path) -> dict[Path, Path]:
    """Each file that `folder` lacks, by its place there. Warns of those that cannot be copied."""
    copies = {}
    for file in _named_files(obj):
        route = Path(os.path.relpath(file, obj.parent))
        copy = Path(os.path.normpath(folder / route))
        if not os.path.isfile(file):  # noqa: PTH113, as Path's can raise
            _warn(f"{obj}: needs {file}, which is missing. The fitted mesh will lack it too.")
        elif copy.exists():
            if not filecmp.cmp(file, copy, shallow=False):
                _warn(f"{copy}: differs from the template's {file}, and is left as it is.")
        elif route.parts[0] == "..":
            _warn(f"{file}: lies outside the template's folder, and is not copied to {folder}.")
        else:
            check_readable(file, "material")
            copies[check_output(copy)] = file
    return copies


def copy_belongings(copies: dict[Path, Path]) -> None:
    for copy, file in copies.items():
        with whole_file(copy) as partial:
            shutil.copyfile(file, partial)


def _named_files(obj: Path) -> list[Path]:
    libraries = obj_libraries(obj.read_bytes(), obj.parent)
    images = [image for each in libraries if each.is_file() for image in _images(each)]
    return list(dict.fromkeys(libraries + images))


def _images(library: Path) -> Iterator[Path]:
    """Options come before a name, which may hold spaces: take the longest ending that exists."""
    check_readable(library, "material")
    for statement in _IMAGE_STATEMENT.findall(library.read_text("utf-8-sig", "surrogateescape")):
        if words := uncommented(statement).split()[-LONGEST_NAME:]:
            endings = (" ".join(words[first:]) for first in range(len(words)))
            paths = [find_companion(name, library.parent) for name in endings]
            yield next(filter(os.path.isfile, paths), paths[-1])


def _warn(message: str) -> None:
    warnings.warn(message, ShapecorrWarning, stacklevel=3)
