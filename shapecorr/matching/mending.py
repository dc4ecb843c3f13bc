"""A pin that a map misses decides its limb again, and leaves the rest of the map alone.

The usual cause is a limb that has fused with the body on one shape, and was taken for it. That
shape cannot be bent into the other, but the other can be posed like it. So each in turn is
deformed with the pins as handles, and the one that strains less gives the new map. It tears where
the limbs had fused.
"""

from dataclasses import replace

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.geometry.graph import components
from shapecorr.geometry.threads import in_threads
from shapecorr.geometry.triangles import norms
from shapecorr.matching.fit.presets import POSING_ARAP, SETTLING_ARAP
from shapecorr.matching.pins import Pins
from shapecorr.matching.prepared import SAMPLES, SPACING
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.upsampling import TORN

MISSED = 2 * SPACING  # a map that passes nearer to a pin is only drawn through it
LIMB = 0.25  # the farthest around itself that a pin sets the map free


def misses(mapping: SampleMap, pins: Pins) -> FloatArray:
    """(p,), from where the map takes each pin to where it belongs, in the larger sqrt(area)."""
    images = mapping.forward[pins.source.samples]
    return mapping.sizes[1] * mapping.target.distances[images, pins.target.samples]


def mended(mapping: SampleMap, pins: Pins) -> SampleMap:
    mapping, missed = replace(mapping, vertex_map=None), misses(mapping, pins)
    reaches = np.where(missed > MISSED, np.minimum(2 * missed, LIMB), 0)
    if not reaches.any():
        return mapping
    ours, theirs = (
        np.any(size * shape.distances[at.samples] < reaches[:, None], axis=0)
        for shape, size, at in zip(mapping.ends, mapping.sizes, pins, strict=True)
    )
    freed = ours | theirs[mapping.forward], theirs | ours[mapping.backward]
    held = replace(mapping, embedding=None)
    held = held.within(*(a & ~b for a, b in zip(mapping.shared, freed, strict=True)))

    def posed(is_reversed: bool) -> SampleMap:
        start, handles = (held.reversed(), pins.reversed()) if is_reversed else (held, pins)
        overlap = mapping.overlap.reversed() if is_reversed else mapping.overlap
        return SETTLING_ARAP(replace(POSING_ARAP(start, handles), overlap=overlap), handles)

    forward, backward = in_threads(posed, (False, True))
    found = forward if _strain(forward) < _strain(backward) else backward.reversed()
    return _through_pins(_merged(mapping, found, *freed), pins)


def _through_pins(mapping: SampleMap, pins: Pins) -> SampleMap:
    """A pin that is still far off takes only its own sample along, as on the seam of two limbs."""
    assert mapping.moved is not None
    forward, moved = mapping.forward.copy(), mapping.moved.copy()
    here, there = (end.samples[misses(mapping, pins) > TORN] for end in pins)
    forward[here], moved[here] = there, mapping.target.points[there]
    return replace(mapping, forward=forward, moved=moved)


def _strain(fitted: SampleMap) -> float:
    assert fitted.moved is not None
    graph = fitted.source.samples.graph
    after = norms(fitted.moved[graph.tails] - fitted.moved[graph.heads]) / fitted.scale
    return float(np.mean((after - graph.lengths) ** 2))


def _merged(old: SampleMap, new: SampleMap, ours: BoolArray, theirs: BoolArray) -> SampleMap:
    """The new map in these regions, and as far around them as it differs much from the old."""
    assert old.moved is not None and new.moved is not None
    ours, theirs = _grown(old, new, ours), _grown(old.inverse, new.inverse, theirs)
    merged = replace(
        old,
        forward=np.where(ours, new.forward, old.forward),
        backward=np.where(theirs, new.backward, old.backward),
        moved=np.where(ours[:, None], new.moved, old.moved),
        embedding=None,
    )
    if masks := old.overlap.masks:
        return merged.within(masks[0] | ours, masks[1] | theirs)
    return merged


def _grown(old: SampleMap, new: SampleMap, seeds: BoolArray) -> BoolArray:
    gaps = old.sizes[1] * old.target.distances[old.forward, new.forward]
    changed, edges = gaps > MISSED, old.source.samples.graph.edges
    region = components(SAMPLES, edges[changed[edges].all(axis=1)])
    return changed & np.isin(region, region[seeds])
