"""How an error is measured, and in which unit."""

from dataclasses import dataclass

DISTANCES = {
    "edges": "shortest path along the target's edges (Dijkstra)",
    "straightened": "the edge path, pulled tight across faces: a locally shortest geodesic",
    "euclidean": "straight line from the matched point to the true one",
}
NORMALIZATIONS = {
    "area": "% of sqrt(area)",
    "whole": "% of sqrt(area of the whole)",
    "diameter": "% of geodesic diameter",
    "cm": "cm",
}
CENTIMETERS_IN = {"m": 100.0, "cm": 1.0, "mm": 0.1}


@dataclass(frozen=True, kw_only=True)
class ErrorMetric:
    distance: str = "edges"  # one of DISTANCES
    normalize: str = "area"  # one of NORMALIZATIONS
    unit: str | None = None  # the files' unit, one of CENTIMETERS_IN; for "cm" only
    whole_area: float | None = None  # for "whole" only
    forgive_flips: bool = False  # also score against the mirrored truth

    @property
    def fixed_scale(self) -> float | None:
        """From the files' unit to that of errors; None if it depends on the target."""
        if self.normalize == "cm":
            return CENTIMETERS_IN[str(self.unit)]
        return 100 / self.whole_area**0.5 if self.whole_area else None
