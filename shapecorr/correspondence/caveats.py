"""What a user must know of a map beside its verdict."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from shapecorr.record import Record

if TYPE_CHECKING:
    from shapecorr.correspondence import Correspondence

PARTIAL = {
    "source": "The source shows only part of the target.",
    "target": "The target shows only part of the source.",
    "both": "Each shape lacks parts of the other.",
}


class DoubtfulRegion(Record):
    """Vertices of the source that lie together, and are likely matched wrongly."""

    number: int  # from 1, the gravest first
    vertex: int  # the most doubtful of them: the place for a pin
    position: list[float]  # where that vertex lands on the target
    share: float  # of the source's vertices
    expected_error: float  # their mean


def doubtful_regions(mapping: "Correspondence") -> list[DoubtfulRegion]:
    regions, known = [], np.isfinite(mapping.expected_error) & (mapping.vertex_map >= 0)
    for number in np.unique(mapping.doubtful[known & (mapping.doubtful > 0)]).tolist():
        inside = np.flatnonzero(known & (mapping.doubtful == number))
        worst = int(inside[mapping.expected_error[inside].argmax()])
        regions.append(
            DoubtfulRegion(
                number=number,
                vertex=worst,
                position=mapping.points[worst].tolist(),
                share=len(inside) / len(known),
                expected_error=float(mapping.expected_error[inside].mean()),
            )
        )
    return regions


def caveats(mapping: "Correspondence") -> list[str]:
    return peculiarities(mapping) + [described(region) for region in mapping.doubtful_regions]


def peculiarities(mapping: "Correspondence") -> list[str]:
    sentences = [PARTIAL[mapping.partial]] if mapping.partial in PARTIAL else []
    if mapping.partial in ("target", "both"):
        sentences[0] += f" {np.mean(mapping.vertex_map < 0):.0%} of the source has no match."
    if mapping.mirrored:
        sentences.append("The target was matched as a mirror image.")
    return sentences


def described(region: DoubtfulRegion, names: Sequence[str] = ("the source", "the target")) -> str:
    place = ", ".join(f"{coordinate:.3g}" for coordinate in region.position)
    return (
        f"Doubtful region {region.number}: {region.share:.1%} of the vertices, which land around "
        f"({place}) on {names[1]}, may be off by {region.expected_error:.2g}. "
        f"Pin vertex {region.vertex} of {names[0]}."
    )
