"""Sizes that are refused before any memory is spent on them. Real scans stay far below."""

from pathlib import Path

from shapecorr.errors import InputError

LARGEST_MESH_FILE = 4 << 30
MOST_IMAGE_BYTES = 2 << 30  # of a label image, once unpacked
MOST_VERTICES = MOST_TRIANGLES = 50_000_000
MOST_SCENE_PARTS = 200_000


def check_counts(vertices: int, triangles: int) -> None:
    claims = (vertices, "vertices", MOST_VERTICES), (triangles, "faces", MOST_TRIANGLES)
    for count, kind, most in claims:
        if count > most:
            raise InputError(
                f"claims {count:,} {kind}, and the limit is {most:,}. "
                "Decimate it, or export it again if it is damaged."
            )


def limited_size(path: Path) -> int:
    if (size := path.stat().st_size) > LARGEST_MESH_FILE:
        raise InputError(
            f"takes {size / 2**30:.1f} GiB, and the limit is {LARGEST_MESH_FILE >> 30} GiB. "
            "Decimate it, or export it as binary PLY."
        )
    return size
