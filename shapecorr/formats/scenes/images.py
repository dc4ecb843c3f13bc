"""Texture images, and the sRGB curve that their bytes follow."""

import io
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError
from shapecorr.formats.scenes.appearance import Paint, Pixels

# Named, because Pillow would hand an EPS file to an interpreter.
IMAGE_FORMATS = "PNG", "JPEG", "WEBP", "BMP", "TIFF", "GIF", "DDS", "TGA"
MOST_PIXELS = 16384**2
PNG_EFFORT = 3  # of 9; more takes several times as long to save a few percent


def pixels_of(paint: Paint) -> Pixels:
    """The paint's image, or one white pixel, times its tint."""
    pixels = np.full((1, 1, 4), 255, np.uint8) if paint.image is None else _decode(paint.image)
    levels = np.arange(256) / 255
    for channel, factor in enumerate(np.clip(paint.tint, 0, 1)):
        if factor < 1:
            table = levels * factor if channel == 3 else to_srgb(to_linear(levels) * factor)
            pixels[..., channel] = np.rint(255 * table).astype(np.uint8)[pixels[..., channel]]
    if paint.opaque:
        pixels[..., 3] = 255
    return pixels


def encode_png(pixels: Pixels) -> bytes:
    content = io.BytesIO()
    image = Image.fromarray(pixels if translucent(pixels) else pixels[..., :3])
    image.save(content, "PNG", compress_level=PNG_EFFORT)
    return content.getvalue()


def translucent(pixels: Pixels) -> bool:
    return bool(pixels[..., 3].min() < 255)


def to_linear(srgb: ArrayLike) -> FloatArray:
    value = np.clip(srgb, 0.0, 1.0)
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: FloatArray) -> FloatArray:
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def _decode(source: Path | bytes) -> Pixels:
    what = "an embedded texture" if isinstance(source, bytes) else f"its texture {source}"
    # Pillow's own limit would refuse the 16K images that photogrammetry makes.
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        file = io.BytesIO(source) if isinstance(source, bytes) else source
        with Image.open(file, formats=IMAGE_FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise InputError(
                    f"{what} has {image.width} x {image.height} pixels. "
                    "Scale it down to 16384 x 16384 or less."
                )
            if image.mode.startswith("I;16"):  # converting would clip it to white
                high_bytes = (np.asarray(image) >> 8).astype(np.uint8)
                return np.array(Image.fromarray(high_bytes).convert("RGBA"))
            return np.array(image.convert("RGBA"))
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{what} is missing. Put it there, or pass --checker.") from None
    except PermissionError:
        raise InputError(f"{what} cannot be read. Check its permissions.") from None
    except (OSError, SyntaxError, ValueError):
        raise InputError(
            f"{what} is damaged, or is none of {', '.join(IMAGE_FORMATS)}. Save it again as PNG."
        ) from None
    finally:
        Image.MAX_IMAGE_PIXELS = limit
