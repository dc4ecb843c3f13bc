"""Every schedule of the fitting loop, and the refiners that `plan.py` names.

A preset is a deformation, its levels, an assignment, and the features that the assignment goes
by. Lengths are shares of the target's sqrt(area).
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy import geomspace

from shapecorr.matching.fit.assignments import (
    PartialTransport,
    Transport,
    closest_planes,
    closest_points,
)
from shapecorr.matching.fit.deformations import AsRigidAsPossible, PartialShells, SmoothShells, Warp
from shapecorr.matching.fit.loop import Features, Fitting, Preset
from shapecorr.matching.fit.surface_flow import FlowLevel
from shapecorr.matching.overlap import trim_to_the_edges
from shapecorr.matching.pins import Pins
from shapecorr.matching.prepared import NORMAL_WEIGHT
from shapecorr.matching.quality.flaws import distortion
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints

OTHER_PROPORTIONS = 0.12  # a distortion: two species have under 0.1, a cartoon and a person 0.3

BY_POSITION = Features(normals=NORMAL_WEIGHT, embedding=0.2)
BY_SHAPE = Features(normals=0.1, curvatures=0.3, pins=True)

# ARAP towards closest points polishes a map that is nearly right. Levels are its stiffness.
_arap = partial(Preset, AsRigidAsPossible, assignment=closest_points, features=BY_POSITION)
FIRM_ARAP = _arap((3, 3, 3, 2, 1.4, 1, 0.7), held=2)
STIFF_ARAP = _arap((8, 8, 8, 8, 6.5, 5, 4, 3.5, 3, 2.5, 2), held=3)  # no far side holds a part
SOFT_ARAP = _arap((0.6, 0.6, 0.6, 0.4, 0.3, 0.2), held=2)  # for proportions that are right
ONTO_PAIRS = _arap((0.4,), held=1)
LAST_ARAP = _arap((0.4, 0.3), held=1)

# Smooth Shells pull whole shapes into place. Levels are numbers of eigenfunctions.
_shells = partial(Preset, SmoothShells, features=BY_SHAPE, held=1)
TRIAL_SHELLS = _shells(geomspace(12, 50, 6), Transport(samples=512, blurs=(0.05, 0.03)))
FULL_SHELLS = _shells(geomspace(12, 100, 8), Transport(samples=1024, blurs=(0.04, 0.02)))
# Twelve eigenfunctions would forget a pose that is already right, such as a curled tail.
POSED_SHELLS = _shells(geomspace(24, 80, 7), Transport(samples=768, blurs=(0.04, 0.023)))

# The same for a part, whose scale they also find.
_covering = PartialTransport(1024, 512, blurs=(0.04, 0.02), reach=0.1, margin=0.04, covering=1)
PARTIAL_SHELLS = Preset(PartialShells, geomspace(12, 80, 12), _covering, BY_SHAPE, held=1)
TRIAL_PARTIAL_SHELLS = replace(
    PARTIAL_SHELLS,
    levels=geomspace(8, 40, 6),
    assignment=replace(_covering, samples=512, fewest=128, blurs=(0.05, 0.03)),
)

# Annealing slides a part whose pose is right. While it is stiff, it averages out the map's noise.
ANNEALED_ARAP = Preset(
    AsRigidAsPossible,
    geomspace(15, 3, 4),
    replace(_covering, fewest=384, blurs=(0.03, 0.02), reach=0.05, covering=0.3),
    BY_SHAPE._replace(embedding=0.3),
)

# A warp of space suits bones, teeth and faces. Levels are widths, in the source's RMS radius.
FULL_WARP = Preset(
    Warp, (1, 0.5, 0.25, 0.125), closest_planes, Features(0.08), rounds=5, finds_overlap=True
)
QUICK_WARP = replace(FULL_WARP, levels=(1, 0.5), rounds=3)


def shells_if_alike(mapping: SampleMap, pins: Pins | None, rough: SampleMap) -> SampleMap:
    """Shells even out areas, which would spread a cartoon's head over a person's chest."""
    is_alike = rough.source.areas @ distortion(rough) < OTHER_PROPORTIONS
    return POSED_SHELLS(mapping, pins) if is_alike else mapping


def toward_the_rough_map(mapping: SampleMap, pins: Pins | None, rough: SampleMap) -> SampleMap:
    """Go nearly half way back: the map of least distortion is the wrong one between species.

    Where the two maps lie far apart, one is simply wrong, and the fitted one is kept.
    """
    assert mapping.moved is not None and rough.moved is not None
    shifts = rough.moved - mapping.moved
    gaps = np.linalg.norm(shifts, axis=1, keepdims=True) / max(1, mapping.scale)
    moved = mapping.moved + 0.45 * shifts * np.exp(-0.5 * (gaps / 0.1) ** 2)
    normals = mapping.source.normals_after(mapping.moved)
    found = SampleMap.placed(*mapping.ends, moved, normals, mapping.scale)
    return replace(found, overlap=mapping.overlap, embedding=mapping.embedding)


polish = Fitting(
    purpose="For maps that are noisy but in place.",
    whole=(FIRM_ARAP,),
    partial=(STIFF_ARAP,),
)
coarse_to_fine = Fitting(
    purpose="For very rough maps: it picks the best of them, and pulls it into place.",
    whole=(TRIAL_SHELLS, FULL_SHELLS, SOFT_ARAP),
    partial=(TRIAL_PARTIAL_SHELLS, PARTIAL_SHELLS, FIRM_ARAP),
)
hold_in_place = Fitting(
    purpose="For maps whose pose is right and whose places are rough.",
    whole=(shells_if_alike, ONTO_PAIRS, toward_the_rough_map, LAST_ARAP),
    partial=(ANNEALED_ARAP, FIRM_ARAP, toward_the_rough_map, LAST_ARAP, trim_to_the_edges),
)
near_rigid = Fitting((FULL_WARP,), purpose="For specimens that differ in shape but not in pose.")
roughly_rigid = Fitting((QUICK_WARP,), purpose="Enough to see whether a rigid pose is right.")


def polish_or_pull(maps: Sequence[SampleMap], hints: Hints) -> list[SampleMap]:
    """For a map that may be in place or may have a limb astray. The verdict chooses."""
    return [*polish(maps, hints), *coarse_to_fine(maps, hints)]


# Where a map misses a pin, one shape is posed by the pins, and then settles on the other.
POSING_ARAP = _arap((3,) * 10, held=10)
SETTLING_ARAP = _arap((8, 8, 8, 8, 8, 8, 5, 5, 3, 3, 2, 2, 1.4, 1, 0.7, 0.5))
RELEASE = Fitting(
    [_arap((8, 8, 8, 5, 3, 2, 1), held=2)], purpose="To see where a map goes unpinned."
)

# Surface flow ends every match: first on the samples, and then on the mesh's own vertices. Each
# width is half the one before. The other numbers weigh the channels that the flow follows.
FLOW_ON_SAMPLES = (
    FlowLevel(width=0.04, steps=4, rounds=40, curvature=0.8, color=0.4, normals=0.1),
    FlowLevel(width=0.02, steps=6, rounds=40, curvature=0.8, color=0.3, normals=0.1),
)
FLOW_ON_VERTICES = (
    FlowLevel(width=0.01, steps=4, rounds=15, curvature=0.3, color=0.2, normals=0.5),
    FlowLevel(width=0.005, steps=2, rounds=15, curvature=0.2, color=0.15, normals=0.5),
)
