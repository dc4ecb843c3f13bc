"""The same template fitted to one scan after another, in whichever process is asked."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.correspondence import GIVEN, Correspondence
from shapecorr.correspondence.caveats import DoubtfulRegion
from shapecorr.errors import InputError, warn
from shapecorr.geometry.repair.cleaning import Cleaned, clean
from shapecorr.inputs import as_pins
from shapecorr.matching.colors import colors_of_vertices
from shapecorr.matching.detail.face.anatomy import Face
from shapecorr.matching.detail.face.finding import ON_A_BUST, expected_face
from shapecorr.matching.given import MapLike
from shapecorr.matching.pins import place_pins
from shapecorr.matching.prepared import Prepared
from shapecorr.record import Record
from shapecorr.shape import Shape
from shapecorr.transfer.registration.covered_skin import covering, uncovered
from shapecorr.transfer.registration.deformation import deform
from shapecorr.transfer.registration.face_pins import face_pins
from shapecorr.transfer.registration.nonrigid_icp import FINE_ROUNDS, ROUNDS
from shapecorr.transfer.registration.precision import follows_color
from shapecorr.workflows.options import MatchOptions
from shapecorr.workflows.part_choice import PartChoice
from shapecorr.workflows.template_matcher import TemplateMatcher

# Each round of the fit factorises a matrix over the template, whose memory outgrows its size.
MOST_TEMPLATE_POINTS = 1_000_000


class FitSummary(Record):
    output: Path | None
    textured: list[Path]
    vertices: int
    on_scan: int
    mean_distance: float | None  # of the vertices on the scan
    triangles: int
    folded: int
    left_out: int  # the scan's vertices that were masked, or taken for hair or a collar
    mirrored: bool
    reliable: bool | None  # None if the map could not be judged
    reason: str
    doubtful_regions: list[DoubtfulRegion]


class Registered(FitSummary):
    positions: FloatArray  # (n, 3), the template's vertices in the scan's frame and units
    distances: FloatArray  # (n,), from each to the scan; NaN where it has no surface for one


class TemplateFitter:
    """Prepares the template once in each process."""

    def __init__(self, template: Shape, options: MatchOptions) -> None:
        self.template, self.options = template, options
        self.matcher = TemplateMatcher([template], options)
        self.rest = clean(PartChoice.of(options)(template), split=False)
        if len(self.rest.surface) > MOST_TEMPLATE_POINTS:
            raise InputError(
                f"{template.name}: has {len(self.rest.surface):,} vertices, where a template may "
                f"have {MOST_TEMPLATE_POINTS:,}. Name the template before the scan, or decimate it."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return TemplateFitter, (self.template, self.options)

    def cleaned(self, scan: Shape) -> Cleaned:
        return clean(self.matcher.parts.among(scan, self.template)[0])

    def pins(self, scan: Cleaned, given: MapLike | None) -> FloatArray:
        """(p, 6), the user's. Beside a `given` map no match checks them, so this does."""
        pins = as_pins(self.options.get("pins"))
        if given is not None and len(pins.rows):
            place_pins(*pins, Prepared(clean(self.template)), Prepared(scan))
        return pins.rows

    def fit(
        self,
        scan: Cleaned,
        mapping: Correspondence,
        pins: FloatArray,
        *,
        tracked: bool = False,
        left_out: BoolArray | None = None,
    ) -> Registered:
        """`left_out` are vertices of the scan; by default its hair and collar."""
        colors = self._colors_of(scan.shape)
        is_precise = tracked or (len(pins) == 0 and self._is_precise(scan.shape, mapping, colors))
        rounds = FINE_ROUNDS if is_precise else ROUNDS
        # Another program's map is used as it is.
        if mapping.method not in ("", GIVEN) and self._face and (face := self._face_of(scan)):
            ends = self.rest, scan, (self._face, face)
            pins = np.vstack([pins, face_pins(*ends, mapping, pins, is_precise)])
            if left_out is None and mapping.transform is None:
                left_out = covering(self._face, face, (self._colors, colors), mapping.doubtful > 0)
        if left_out is not None and left_out.any():
            scan, mapping = uncovered(scan, mapping, left_out)
        positions, distances, folded = deform(self.rest, scan, mapping, pins, rounds)
        measured = distances[np.isfinite(distances)]
        return Registered(
            positions=positions,
            distances=distances,
            output=None,
            textured=[],
            vertices=len(positions),
            on_scan=len(measured),
            mean_distance=float(measured.mean()) if len(measured) else None,
            triangles=len(self.template.faces),
            folded=folded,
            left_out=0 if left_out is None else int(left_out.sum()),
            mirrored=mapping.mirrored,
            reliable=mapping.reliable if mapping.method else None,
            reason=mapping.reason,
            doubtful_regions=mapping.doubtful_regions,
        )

    def warn_if_mirrored(self, fit: Registered, scan: Shape) -> None:
        if fit.mirrored and fit.triangles:
            warn(
                f"{scan.name} is a mirror image of {self.template.name}, so the fitted mesh's "
                "faces, which keep their corners' order, wind the other way. Flip them to turn it "
                "outside out."
            )

    def _is_precise(self, scan: Shape, mapping: Correspondence, colors: FloatArray | None) -> bool:
        if mapping.transform is not None:
            return True
        if colors is None or self._colors is None:
            return False
        return follows_color(self.rest, scan, mapping, self._colors, colors)

    def _colors_of(self, shape: Shape) -> FloatArray | None:
        return colors_of_vertices(shape) if self.options.get("color", True) else None

    @cached_property
    def _colors(self) -> FloatArray | None:
        return self._colors_of(self.template)

    @cached_property
    def _face(self) -> Face | None:
        return self._face_of(clean(self.rest.shape))

    def _face_of(self, shape: Cleaned) -> Face | None:
        return expected_face(Prepared(shape), ON_A_BUST, color=self.options.get("color", True))
