"""What the verdict knows of any map, whichever start made it. Higher is worse throughout.

A name that ends in `HERE` has a value at each sample of the source, and the rest one for the map.
"""

from collections.abc import Sequence

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.correspondence import GIVEN
from shapecorr.geometry.procrustes import best_similarity
from shapecorr.matching.quality.flaws import FLOOR, Flaws, flaws_at_samples, mean_flaws
from shapecorr.matching.quality.relief import relief_mismatch
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Evidence

HERE = "_here"
SMOOTHING = 3  # rounds; a flaw makes errors around it likelier too
WORST_SHARE = 0.05  # of the samples: a limb


def measured(mapping: SampleMap) -> Evidence:
    source, target, shared = mapping.source, mapping.target, mapping.shared[0]
    partial = mapping.overlap.is_partial
    at_samples = flaws_at_samples(mapping)
    found: dict[str, float | FloatArray] = {
        "constant": 1,
        "partial": partial,
        "two_parts": mapping.overlap.both_lack,
        "smallness": -np.log(share_covered(mapping)),
        # Little holds a part in place where it is mostly boundary, as on a scan from one side.
        "boundary": 10 * partial * max(source.boundary.mean(), target.boundary.mean()),
        f"boundary{HERE}": np.exp(-source.boundary_distances / 0.05),
    }
    means = mean_flaws(mapping, at_samples)
    for name, mean, values in zip(Flaws._fields, means, at_samples, strict=True):
        found[name], found[name + HERE] = np.log(mean + FLOOR), _local(values, mapping)
    if shared.any():
        distortion = np.asarray(found[f"distortion{HERE}"])[shared]
        found["worst_distortion"] = float(np.quantile(distortion, 1 - WORST_SHARE))
    found |= _curvature_agreement(mapping)
    # As a share of how much curvature varies, or any map of a smooth shape would look right.
    found["curvature_error"] += found.get("flatness", 0)
    mismatch, local = relief_mismatch(mapping)
    return {
        **found,
        "relief_mismatch": np.log(mismatch + FLOOR),
        f"relief_mismatch{HERE}": _local(local, mapping),
        **as_evidence("bending", _bending(mapping), mapping),
    }


def of_a_given_map(mapping: SampleMap) -> Evidence:
    return {**measured(mapping), "kind": GIVEN}


def as_evidence(name: str, lengths: FloatArray, mapping: SampleMap) -> Evidence:
    """For the map and for each sample, from (n,) lengths on the target."""
    lengths = lengths / max(1, mapping.scale)
    return {name: np.log(overall(lengths, mapping) + FLOOR), name + HERE: _local(lengths, mapping)}


def overall(values: FloatArray, mapping: SampleMap) -> float:
    """The mean over what the source shares."""
    return float(np.average(values, weights=mapping.source.areas * mapping.shared[0] + 1e-12))


def smoothed(values: FloatArray, mapping: SampleMap) -> FloatArray:
    return mapping.source.blurred(values, SMOOTHING)


def gaps_between(one: SampleMap, other: SampleMap) -> FloatArray:
    """(n,), along the target. The other map may cover only the leading samples."""
    return one.target.distances[one.forward, other.completed().forward]


def drift(refined: SampleMap, rough: Sequence[SampleMap]) -> Evidence:
    """A wrong map moves far in refinement, even from the rough map that is nearest to it."""
    gaps = min((gaps_between(refined, each) for each in rough), key=np.mean)
    return as_evidence("drift", gaps, refined)


def share_covered(mapping: SampleMap) -> float:
    share = min(mapping.scale, 1 / mapping.scale) ** 2
    if mapping.overlap.both_lack:
        ours, theirs = mapping.shared
        share = min(share, float(mapping.source.areas @ ours), float(mapping.target.areas @ theirs))
    return max(share, FLOOR)


def _local(values: FloatArray, mapping: SampleMap) -> FloatArray:
    return np.log(smoothed(values, mapping) + FLOOR)


def _curvature_agreement(mapping: SampleMap) -> Evidence:
    """Flatness says how far a map may slide, and not whether it is the right one."""
    source, shared, (ours, theirs) = mapping.source, mapping.shared[0], mapping.curvatures
    theirs = theirs[mapping.forward]
    detail = np.abs(ours[:, 0] - ours[source.neighbors, 0].mean(axis=1))
    found: dict[str, float | FloatArray] = {f"flatness{HERE}": -_local(detail, mapping)}
    if shared.sum() > 2:
        ours, theirs = (each[shared] - each[shared].mean(axis=0) for each in (ours, theirs))
        spread = (ours**2 + theirs**2).mean(axis=0) + FLOOR**2
        fine, coarse = np.log(1 + FLOOR - 2 * (ours * theirs).mean(axis=0) / spread)
        found |= {"fine_mismatch": fine, "coarse_mismatch": coarse}
        found["flatness"] = -0.5 * np.log(spread[0])
    return found


def _bending(mapping: SampleMap) -> FloatArray:
    """(n,), how far each sample lands from where the best similarity takes it."""
    assert mapping.moved is not None
    points, shared = mapping.source.points, mapping.shared[0] | (mapping.shared[0].sum() < 4)
    placed = best_similarity(points[shared], mapping.moved[shared])(points)
    return np.linalg.norm(placed - mapping.moved, axis=1)
