"""Texture images."""

import hashlib
import io
import re
import threading
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

from shapecorr.errors import InputError
from shapecorr.formats.materials.appearance import Paint, Pixels, to_linear, to_srgb, translucent
from shapecorr.formats.materials.companions import read_companion

# Named, because Pillow would hand an EPS file to an interpreter.
IMAGE_FORMATS = "PNG", "JPEG", "WEBP", "BMP", "TIFF", "GIF", "DDS", "TGA"
AVIF, KTX2 = "image/avif", "image/ktx2"
SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8",
    "image/webp": rb"RIFF....WEBP",
    "image/vnd-ms.dds": rb"DDS ",
    AVIF: rb"....ftyp(.{4}){0,8}avi[fs]",  # as the main brand, or a compatible one
    KTX2: rb"\xabKTX 20",
}
LONGEST_SIDE = 16384
PNG_EFFORT = 3  # of 9; more takes several times as long to save a few percent
_limit_lifted = threading.Lock()  # a second thread would restore the lifted limit


def pixels_of(paint: Paint) -> Pixels:
    """The paint's image, or one white pixel, times its tint."""
    pixels = np.full((1, 1, 4), 255, np.uint8) if paint.image is None else _decode(paint.image)
    if paint.opacity is None:
        pixels[..., 3] = 255
    elif paint.opacity != paint.image:
        pixels = _with_opacity(pixels, _decode(paint.opacity))
    levels = np.arange(256) / 255
    if paint.channel is not None:
        pixels[..., :3] = pixels[..., [paint.channel]]
    for channel, factor in enumerate(np.nan_to_num(paint.tint).clip(-1e3, 1e3)):
        if factor != 1:
            pivot = 0 if channel == 3 else paint.pivot
            scaled = (
                to_linear(levels) * factor if pivot is None else pivot + (levels - pivot) * factor
            )
            table = (to_srgb(scaled.clip(0)) if pivot is None else scaled).clip(0, 1)
            pixels[..., channel] = np.rint(255 * table).astype(np.uint8)[pixels[..., channel]]
    if paint.cutoff is not None:
        pixels[..., 3] = np.uint8(255) * (pixels[..., 3] >= 255 * paint.cutoff)
    return pixels


def pixel_key(pixels: Pixels) -> tuple:
    """Equal for equal images."""
    return pixels.shape, hashlib.sha256(np.ascontiguousarray(pixels).data).digest()


def media_type(content: bytes) -> str | None:
    """Of an image in one of the formats that glTF and its extensions allow."""
    return next((k for k, start in SIGNATURES.items() if re.match(start, content, re.DOTALL)), None)


def encode_png(pixels: Pixels) -> bytes:
    content = io.BytesIO()
    image = Image.fromarray(pixels if translucent(pixels) else pixels[..., :3])
    image.save(content, "PNG", compress_level=PNG_EFFORT)
    return content.getvalue()


def open_image(file: BinaryIO, what: str, formats: tuple[str, ...], side: int) -> Image.Image:
    """With at most `side` squared pixels."""
    # Pillow's own limit would refuse the 16K images that photogrammetry makes.
    _limit_lifted.acquire()
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        image = Image.open(file, formats=formats)
        if image.width * image.height > side**2:
            raise InputError(f"{what} has over {side} x {side} pixels. Scale it down.")
        image.load()
        return image
    except (OSError, RuntimeError, SyntaxError, ValueError):
        raise InputError(
            f"{what} is damaged, or is not in {'/'.join(formats)} format. Save it again as PNG."
        ) from None
    finally:
        Image.MAX_IMAGE_PIXELS = limit
        _limit_lifted.release()


def _with_opacity(pixels: Pixels, other: Pixels) -> Pixels:
    """Another image gives it by its fourth channel, or else by its brightness."""
    alpha = Image.fromarray(other).getchannel("A" if translucent(other) else "G")
    image = Image.fromarray(pixels)
    if image.size == (1, 1):
        image = image.resize(alpha.size)
    image.putalpha(alpha.resize(image.size))
    return np.array(image)


def _decode(source: Path | bytes) -> Pixels:
    data = source if isinstance(source, bytes) else read_companion(source, "texture")
    what = "an embedded texture" if isinstance(source, bytes) else f"its texture {source}"
    kind = media_type(data)
    if kind == KTX2:
        raise InputError(
            f"{what} is a KTX2 image, which is not read. Export it again with PNG or JPEG textures."
        )
    if kind == AVIF and ".avif" not in Image.registered_extensions():
        raise InputError(f"{what} is an AVIF image. Install Pillow 11.3 or later to read it.")
    formats = ("AVIF",) if kind == AVIF else IMAGE_FORMATS
    image = open_image(io.BytesIO(data), what, formats, LONGEST_SIDE)
    if image.mode.startswith("I"):  # converting would clip it to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.array(image.convert("RGBA"))
