"""The material libraries and images that must go with an OBJ file into another folder."""

import filecmp
import os
import shutil
from pathlib import Path

from shapecorr.errors import warn
from shapecorr.formats.access import check_readable
from shapecorr.formats.meshes.files import mesh_file
from shapecorr.formats.meshes.mtl import images_of
from shapecorr.formats.output import check_output, whole_file


def belongings_to_copy(obj: Path, folder: Path) -> dict[Path, Path]:
    """Each file that `folder` lacks, by its place there. Warns of those that cannot be copied."""
    with mesh_file(obj) as mesh:
        libraries = mesh.libraries()
        images = [image for each in libraries if each.is_file() for image in images_of(each)]
    copies = {}
    for file in dict.fromkeys(libraries + images):
        if file.absolute().drive != obj.absolute().drive:
            continue  # so it is named in full, which holds from any folder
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


def _warn(message: str) -> None:
    warn(message)
