"""Find a file that a mesh names: a material library or an image. Nothing is ever fetched."""

import os
from contextlib import suppress
from pathlib import Path, PureWindowsPath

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
    elsewhere = bool(written.drive) or "://" in name or name.startswith("//")
    if not elsewhere and os.path.isfile(folder / name):  # noqa: PTH113, as Path's can raise
        return folder / name

    absolute = elsewhere or bool(written.root)
    last = name.rpartition("/")[2]
    routes = [] if absolute else [name]
    for route in routes + [str(Path(place, last)) for place in IMAGE_FOLDERS]:
        with suppress(OSError, StopIteration):
            if (found := _in_any_case(folder, route)).is_file():
                return found
    return folder / (last if absolute else name)


def _in_any_case(path: Path, route: str) -> Path:
    for part in Path(route).parts:
        spellings = (each for each in sorted(path.iterdir()) if each.name.lower() == part.lower())
        path = path / part if part == ".." else next(spellings)
    return path
