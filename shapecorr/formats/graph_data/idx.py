"""MNIST's IDX files: a big-endian header, then one byte a value."""

import gzip
import math
import struct
from pathlib import Path

import numpy as np

from shapecorr.arrays import IntArray
from shapecorr.errors import InputError
from shapecorr.formats.access import check_readable, downloaded, require

MOST_VALUES = 256 << 20  # MNIST has 47 million
UNSIGNED_BYTES = 8
SIDE, DIGITS = 28, 10


def read_mnist(folder: Path, split: str) -> tuple[IntArray, IntArray]:
    """The images (n, 28, 28) and digits (n,) of the split "train" or "t10k"."""
    image_file, label_file = (
        plain if plain.is_file() else plain.with_suffix(".gz")
        for plain in (folder / f"{split}-images-idx3-ubyte", folder / f"{split}-labels-idx1-ubyte")
    )
    images, labels = read_idx(image_file, 3), read_idx(label_file, 1)
    if images.shape[1:] != (SIDE, SIDE) or not len(images):
        raise InputError(f"{image_file}: holds no {SIDE} x {SIDE} images. Download MNIST again.")
    if len(labels) != len(images) or labels.max() >= DIGITS:
        raise InputError(f"{label_file}: has not one digit for each image. Download it again.")
    return images, labels


def read_idx(path: Path, dimensions: int) -> IntArray:
    check_readable(path, "MNIST")
    with downloaded(path), gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        magic, *shape = struct.unpack(f">{1 + dimensions}I", file.read(4 + 4 * dimensions))
        require(magic == UNSIGNED_BYTES << 8 | dimensions, "it has another header")
        require(math.prod(shape) <= MOST_VALUES, f"it declares over {MOST_VALUES >> 20} MiB")
        content = file.read(math.prod(shape) + 1)  # going past the end makes gzip check its sum
        require(len(content) == math.prod(shape), "its length differs from what it declares")
    return np.frombuffer(content, np.uint8).reshape(shape).copy()
