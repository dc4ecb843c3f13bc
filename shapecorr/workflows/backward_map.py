"""To carry data from A onto B, each point of B needs its place on A: a map from B to A."""

from typing import Unpack

import numpy as np

from shapecorr.correspondence import Correspondence, placed
from shapecorr.correspondence.caveats import DoubtfulRegion
from shapecorr.correspondence.inverse import inverted
from shapecorr.errors import warn
from shapecorr.formats.names import stem_of
from shapecorr.inputs import as_pins
from shapecorr.matching.given import MapLike, map_name, read_given
from shapecorr.record import Record
from shapecorr.shape import Shape
from shapecorr.workflows.given_map import map_between, refuse_idle_options
from shapecorr.workflows.options import MatchOptions


def backward_map(
    source: Shape, target: Shape, given: MapLike | None, **options: Unpack[MatchOptions]
) -> Correspondence:
    """From `target` to `source`. A given map may run either way; pins have the source first."""
    refuse_idle_options(given, options)
    if given is None:
        options["pins"] = as_pins(options.get("pins")).reversed()
        if (initial := options.get("initial")) is not None:
            initial, backward = _either_way(initial, source, target)
            options["initial"] = initial if backward else inverted(initial, source, target)
        return map_between(target, source, None, **options)

    mapping, backward = _either_way(given, source, target)
    if backward:
        return map_between(target, source, mapping)
    return inverted(map_between(source, target, mapping), source, target)


def _either_way(given: MapLike, source: Shape, target: Shape) -> tuple[Correspondence, bool]:
    mapping, name = read_given(given), map_name(given)
    if _runs_backward(mapping, source, target, name):
        return placed(mapping, target, source, name), True
    return placed(mapping, source, target, name), False


class Coverage(Record):
    vertices: int  # of the target
    matched: int
    reliable: bool | None  # None if the map could not be judged
    doubtful_regions: list[DoubtfulRegion]


def coverage(mapping: Correspondence) -> Coverage:
    found = mapping.summary()
    return Coverage(
        vertices=found.vertices,
        matched=found.matched,
        reliable=found.reliable if found.method else None,
        doubtful_regions=found.doubtful_regions,
    )


def _runs_backward(mapping: Correspondence, source: Shape, target: Shape, name: str) -> bool:
    """Fingerprints tell; for a text map its length does, or failing that its name."""
    if mapping.source_fingerprint:
        return mapping.source_fingerprint == target.fingerprint
    if not len(mapping.vertex_map) == len(source.vertices) == len(target.vertices):
        return len(mapping.vertex_map) == len(target.vertices)

    ends = stem_of(source.name), stem_of(target.name)
    forward, backward = "__".join(ends), "__".join(reversed(ends))
    identity = (mapping.vertex_map == np.arange(len(mapping.vertex_map))).all()
    if not (identity or stem_of(name) in (forward, backward)):
        warn(
            f"{name}: could run either way, and is taken to run from {source.name} to "
            f"{target.name}. If it runs the other way, name it {backward}.txt."
        )
    return bool(identity) or (stem_of(name) == backward != forward)
