"""What is needed to write a stage for `shapecorr.Matcher`."""

from shapecorr.matching.filters.zoomout import zoomout
from shapecorr.matching.fit.presets import coarse_to_fine, polish
from shapecorr.matching.plan import default_starts
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.sample_map import Overlap, SampleMap
from shapecorr.matching.search import Search, Step
from shapecorr.matching.stages import (
    Assessment,
    Detail,
    Errors,
    Hints,
    Proposal,
    Refiner,
    Start,
    Verdict,
)
from shapecorr.matching.starts.features import FeatureStart

__all__ = [
    "Assessment",
    "Detail",
    "Errors",
    "FeatureStart",
    "Hints",
    "Overlap",
    "Prepared",
    "Proposal",
    "Refiner",
    "SampleMap",
    "Search",
    "Start",
    "Step",
    "Verdict",
    "coarse_to_fine",
    "default_starts",
    "polish",
    "zoomout",
]
