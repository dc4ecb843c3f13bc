"""What is needed to write a stage for `shapecorr.Matcher`."""

from shapecorr.matching.prepared import Prepared
from shapecorr.matching.refiners.recipes import coarse_to_fine, polish
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Assessment, Detail, Hints, Proposal, Refiner, Start, Verdict
from shapecorr.matching.starts.defaults import default_starts

__all__ = [
    "Assessment",
    "Detail",
    "Hints",
    "Prepared",
    "Proposal",
    "Refiner",
    "SampleMap",
    "Start",
    "Verdict",
    "coarse_to_fine",
    "default_starts",
    "polish",
]
