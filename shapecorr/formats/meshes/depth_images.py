"""16-bit depth PNGs, and the JSON files that describe their cameras."""

import io
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from shapecorr.errors import InputError
from shapecorr.formats.access import check_readable, naming, read_text
from shapecorr.formats.materials.images import open_image
from shapecorr.formats.output import PathLike, write_whole
from shapecorr.range_map import Camera, RangeMap

DEPTH_SUFFIX, CAMERA_SUFFIX = ".png", ".camera.json"
LONGEST_SIDE = 4096

# A JSON file, or fx, fy, cx, cy and perhaps the depth scale, as numbers or as text with commas.
Intrinsics = PathLike | Sequence[float] | None


def read_depth_image(path: PathLike, intrinsics: Intrinsics) -> RangeMap:
    image = _pixels(path)
    if not image.any():
        raise InputError(f"{path}: is an empty view: every depth is 0. Check the capture.")
    given = _camera_beside(Path(path)) if intrinsics is None else intrinsics
    view = RangeMap.of_image(image, _camera(given, image.shape), name=os.fspath(path))
    if len(view.faces) == 0:
        raise InputError(f"{path}: no three neighbouring pixels form a surface. Check the capture.")
    return view


def write_depth_image(path: Path, image: np.ndarray, camera: Camera) -> None:
    """The camera goes beside it, in the form that Open3D reads."""
    content = io.BytesIO()
    Image.fromarray(image).save(content, "PNG")
    write_whole(path, content.getvalue())
    height, width = image.shape
    columns = [camera.fx, 0, 0, 0, camera.fy, 0, camera.cx, camera.cy, 1]
    facts = {"width": width, "height": height, "intrinsic_matrix": columns}
    facts["depth_scale"] = camera.depth_scale
    write_whole(path.with_suffix(CAMERA_SUFFIX), json.dumps(facts) + "\n")


def _pixels(path: PathLike) -> np.ndarray:
    check_readable(path, "depth image")
    with naming(path), Path(path).open("rb") as file:
        image = open_image(file, "the image", ("PNG",), LONGEST_SIDE)
        if image.mode not in ("I;16", "I"):
            raise InputError(
                "is a picture, not a 16-bit depth image. "
                "Export the sensor's raw depth, with 0 for the background."
            )
    return np.array(image)


def _camera_beside(path: Path) -> Path:
    names = f"{path.stem}{CAMERA_SUFFIX}", f"{path.stem}.json", "camera.json", "intrinsics.json"
    for name in names:
        if path.with_name(name).is_file():
            return path.with_name(name)
    raise InputError(
        f"{path}: a depth image needs its camera's intrinsics. Put {names[0]} beside it, "
        "or give 'shapecorr match' --intrinsics fx,fy,cx,cy."
    )


def _camera(given: PathLike | Sequence[float], size: tuple[int, ...]) -> Camera:
    name = given if isinstance(given, str | os.PathLike) else "intrinsics"
    try:
        if isinstance(given, str) and "," in given and not Path(given).exists():
            values: Sequence[Any] = given.split(",")
        elif isinstance(given, str | os.PathLike):
            values = _values_in(given, size)
        else:
            values = given
        camera = Camera(*map(float, values))
        usable = max(np.abs(camera)) < 1e30 and min(*camera[:2], camera.depth_scale) > 1e-30
        if usable and np.isfinite(camera).all():
            return camera
    except json.JSONDecodeError as error:
        raise InputError(f"{name}: is not JSON ({error}). Correct it there.") from None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, OverflowError):
        pass
    raise InputError(
        f"{name}: is no camera. Give fx,fy,cx,cy in pixels, or a JSON file with those four or an "
        "'intrinsic_matrix'. Focal lengths and the depth scale must be above zero."
    )


def _values_in(path: PathLike, size: tuple[int, ...]) -> list[float]:
    facts = {name.lower(): value for name, value in json.loads(read_text(path)).items()}
    height, width = size
    if (facts.get("width", width), facts.get("height", height)) != (width, height):
        raise InputError(
            f"{path}: describes an image of another size than {width} x {height}. "
            "Give the intrinsics of the depth camera, at this resolution."
        )
    if "intrinsic_matrix" in facts:
        matrix = np.array(facts["intrinsic_matrix"], np.float64).reshape(3, 3)
        center = matrix[2, :2] + matrix[:2, 2]  # by columns, as in Open3D, or by rows
        values = [matrix[0, 0], matrix[1, 1], *center]
    else:
        values = [facts[name] for name in ("fx", "fy", "cx", "cy")]
    return [*values, facts["depth_scale"]] if "depth_scale" in facts else values
