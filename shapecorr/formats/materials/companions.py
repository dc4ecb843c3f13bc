"""Find a file that a mesh names: a buffer, material library or image. Nothing is ever fetched."""

import os
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from shapecorr.errors import InputError
from shapecorr.formats.access import LFS_POINTER
from shapecorr.formats.limits import limited_size

# Where exporters and asset sites put images, when the name in the mesh no longer holds.
IMAGE_FOLDERS = "", "textures", "../textures"


def find_companion(name: str, folder: Path) -> Path:
    """The file that `name` means in `folder`, or else the place where it should be.

    Names are often written on Windows, where letter case is free, and often hold a folder of the
    machine that they were written on.
    """
    name = name.strip("\"'").replace("\\", "/")
    written = PureWindowsPath(name)
    # Windows would take //host/share to the network.
    remote = "://" in name or name.startswith("//")
    if not remote and os.path.isfile(folder / name):  # noqa: PTH113, as Path's can raise
        return folder / name

    absolute = remote or bool(written.drive or written.root)
    last = name.rpartition("/")[2]
    routes = [] if absolute else [name]
    for route in routes + [str(Path(place, last)) for place in IMAGE_FOLDERS]:
        with suppress(OSError, StopIteration):
            if (found := _in_any_case(folder, route)).is_file():
                return found
    return folder / (last if absolute else name)


def read_companion(path: Path, kind: str, otherwise: str = "export the mesh again") -> bytes:
    what = f"its {kind} {path}"
    try:
        if not os.path.isfile(path):  # noqa: PTH113
            raise InputError(f"{what} is missing. Put it there, or {otherwise}.")
        limited_size(path)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(
            f"{what} cannot be read ({error.strerror}). Check its permissions."
        ) from None
    if data.startswith(LFS_POINTER):
        raise InputError(f"{what} is a Git LFS pointer. Run 'git lfs pull' to get it.")
    return data


def _in_any_case(path: Path, route: str) -> Path:
    for part in Path(route).parts:
        spellings = (each for each in sorted(path.iterdir()) if each.name.lower() == part.lower())
        path = path / part if part == ".." else next(spellings)
    return path
