"""What `register` does with each file of a folder."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.formats.meshes.files import load
from shapecorr.matching.given import MapLike
from shapecorr.matching.prepared import Prepared
from shapecorr.record import Record
from shapecorr.transfer.tracking import Tracker
from shapecorr.workflows.given_map import saved_map
from shapecorr.workflows.template_fitter import FitSummary, Registered, TemplateFitter


class FailedScan(Record):
    scan: Path
    error: str


class FittedScan(FitSummary):
    scan: Path
    error: None
    output: Path
    tracked: bool  # it was followed from an earlier frame, and not matched to the template
    resumed: bool  # it was kept from an earlier run


class ScanFit(NamedTuple):
    fit: Registered
    space: str  # of the scan
    tracked: bool


@dataclass
class EachAlone:
    fitter: TemplateFitter
    given: MapLike | None = None

    def __call__(self, path: Path) -> ScanFit:
        fitter, scan = self.fitter, self.fitter.matcher.load(path)
        pins = fitter.pins(surface := fitter.cleaned(scan), self.given)
        if self.given is None:
            (mapping,) = fitter.matcher(scan)
        else:
            mapping = saved_map(self.given, fitter.template, scan)
        fitter.warn_if_mirrored(fit := fitter.fit(surface, mapping, pins), scan)
        return ScanFit(fit, scan.space, tracked=False)


class InSequence:
    """It knows the earlier frames only by their files in `done`, so a run can go on anywhere."""

    def __init__(
        self,
        fitter: TemplateFitter,
        given: MapLike | None,
        paths: list[Path],
        done: dict[Path, FittedScan],
    ) -> None:
        self.fitter, self.paths, self.done = fitter, paths, done
        self.given, self._trackers = given, dict[Path, Tracker]()

    def __call__(self, path: Path) -> ScanFit:
        before = self.paths[: self.paths.index(path)]
        earlier = [self.done[each] for each in reversed(before) if each in self.done]
        if not earlier:
            return self._unguided(path) if before else EachAlone(self.fitter, self.given)(path)
        first = next((row for row in earlier if not row.tracked), earlier[-1])
        sound = next((row for row in earlier if row.reliable is not False), None)
        scan = self.fitter.matcher.load(path)
        frame, tracker = Prepared(self.fitter.cleaned(scan)), self._tracker(first)

        # A frame that shows something else must not lead the next astray. But after a long run of
        # doubted frames, the nearest may be the better start.
        mapping = tracker(load((sound or earlier[0]).output).vertices, frame)
        if not mapping.reliable and sound not in (None, earlier[0]):
            mapping = tracker(load(earlier[0].output).vertices, frame)
        if not (mapping.reliable or sound) and (fresh := self._unguided(path)).fit.reliable:
            return fresh  # the first frame was the odd one
        mapping = replace(mapping, mirrored=first.mirrored)
        fit = self.fitter.fit(frame.cleaned, mapping, np.empty((0, 6)), tracked=True)
        return ScanFit(fit, scan.space, tracked=True)

    @cached_property
    def _unguided(self) -> EachAlone:
        """Pins and maps lead to the first file alone."""
        options = self.fitter.options | {"pins": None, "initial": None}
        return EachAlone(TemplateFitter(self.fitter.template, options))

    def _tracker(self, first: FittedScan) -> Tracker:
        if first.scan not in self._trackers:
            fitter, color = self.fitter, self.fitter.options.get("color", True)
            frame, fitted = fitter.cleaned(fitter.matcher.load(first.scan)), load(first.output)
            self._trackers = {first.scan: Tracker(fitter.rest.shape, frame, fitted.vertices, color)}
        return self._trackers[first.scan]
