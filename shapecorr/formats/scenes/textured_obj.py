"""A textured mesh as an OBJ file with its MTL and PNG files beside it."""

import hashlib
import re
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import warn
from shapecorr.formats.access import naming, opening
from shapecorr.formats.distinct_names import distinct_names
from shapecorr.formats.materials.appearance import (
    Appearance,
    Layout,
    Wrap,
    is_plain,
    to_linear,
    translucent,
)
from shapecorr.formats.materials.images import encode_png
from shapecorr.formats.meshes.base import space_comment, with_stand_ins
from shapecorr.formats.meshes.mtl import MAPS
from shapecorr.formats.meshes.words import lines_of
from shapecorr.shape import Shape

# Before there was a ledger beside it, an MTL file began so, and went on with its images' digests.
SIGNATURE = b"# Written by shapecorr, with the images"
LONGEST_MTL = 1 << 20


def obj_files(path: Path, image_count: int) -> list[Path]:
    """The OBJ, the MTL and the images. Many readers would cut their names at a space or hash."""
    stem = re.sub(r"^-|[\s#\\]", "_", path.stem)
    numbers = [f"_{number + 1}" for number in range(image_count)] if image_count != 1 else [""]
    images = [path.with_name(f"{stem}{number}.png") for number in numbers]
    return [path, path.with_name(f"{stem}.mtl"), *images]


def signed_files(path: Path, image_count: int) -> list[Path]:
    """Those of an OBJ's files that its MTL lists as ours."""
    _, library, *images = obj_files(path, image_count)
    if not (text := opening(library, LONGEST_MTL)).startswith(SIGNATURE):
        return []
    with naming(path):
        listed = [p for p in images if p.is_file() and _digest(p.read_bytes()) in text.split()]
    return [library, *listed]


def textured_obj(
    path: Path, shape: Shape, normals: FloatArray, look: Appearance
) -> dict[Path, bytes]:
    """The content of each of the `obj_files`. Vertices and triangles keep their order."""
    _warn_of_wrapping(path, look)
    files = obj_files(path, len(look.images))
    names = _material_names(look.layout.names)
    uvs, corner_uvs = look.layout.shared_uvs()
    obj = (
        f"{space_comment(shape.space)}mtllib {files[1].name}\n"
        + lines_of("v %r %r %r\n", with_stand_ins(shape.vertices, shape.faces))
        + lines_of("vt %.7f %.7f\n", uvs)
        + lines_of("vn %.4f %.4f %.4f\n", normals)
        + _faces(shape.faces, corner_uvs, look.layout, names)
    )
    texts = [text.encode(errors="surrogateescape") for text in (obj, _mtl(look, names, files[2:]))]
    return dict(zip(files, [*texts, *map(encode_png, look.images)], strict=True))


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest()[:16].encode()


def _warn_of_wrapping(path: Path, look: Appearance) -> None:
    outside = (np.abs(look.layout.uvs - 0.5) > 0.501).any(axis=(1, 2))
    if any(set(look.materials[s].wrap) != {Wrap.REPEAT} for s in set(look.layout.slots[outside])):
        message = f"{path}: repeats a texture that should clamp or mirror. Write a .glb instead."
        warn(message)


def _material_names(names: list[str]) -> list[str]:
    """One word each, and no two alike."""
    return distinct_names([re.sub(r"[^\w.-]+", "_", name) or "material" for name in names])


def _faces(faces: IntArray, uvs: IntArray, layout: Layout, names: list[str]) -> str:
    """A fan becomes its polygon again, unless a seam now runs through it."""
    same_material = np.diff(layout.slots, prepend=-1) == 0
    joined = layout.in_fan & same_material
    joined[1:] &= (uvs[1:, :2] == uvs[:-1, ::2]).all(axis=1)

    leads = np.full(faces.shape, "", object)
    leads[:, 0] = "\nf"
    switches = np.array([f"\nusemtl {name}\nf" for name in names], object)
    leads[~same_material, 0] = switches[layout.slots[~same_material]]
    written = np.column_stack([~joined, ~joined, np.ones(len(faces), bool)])
    corners = np.dstack([leads, faces + 1, uvs + 1, faces + 1])[written]
    return lines_of("%s %d/%d/%d", corners).lstrip() + "\n"


def _mtl(look: Appearance, names: list[str], images: list[Path]) -> str:
    lines = []
    for name, material in zip(names, look.materials, strict=True):
        lines += [f"newmtl {name}", "illum 1"]
        if material.plain:
            *color, opacity = material.pixels[0, 0] / 255
            lines += ["Kd {:.5f} {:.5f} {:.5f}".format(*to_linear(color)), f"d {opacity:.4f}"]
        else:
            image = images[look.image_number(material.pixels)].name
            lines += ["Kd 1 1 1", f"map_Kd {image}"]
            lines += [f"map_d {image}"] * translucent(material.pixels)
        for kind, pixels in material.maps.items():
            plain, (keyword, *_), reading = MAPS[kind]
            if not is_plain(pixels):
                lines.append(f"{keyword} {images[look.image_number(pixels)].name}")
            elif plain:
                shares = pixels[0, 0, :3] / 255
                levels = to_linear(shares) if reading.pivot is None else shares[:1]
                lines.append(" ".join([plain, *(f"{level:.4f}" for level in levels)]))
        lines.append("")
    return "\n".join(lines)
