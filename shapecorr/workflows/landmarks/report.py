"""What the report says of each specimen, and in which order."""

from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.formats.landmarks.base import is_present
from shapecorr.formats.landmarks.specimen import Specimen
from shapecorr.formats.names import listed
from shapecorr.record import Record
from shapecorr.transfer.template_landmarks import outward_directions
from shapecorr.visualization.landmark_report import Shown, State, preview, report_page
from shapecorr.visualization.report import Card
from shapecorr.workflows.landmarks.templates import Template
from shapecorr.workflows.match_many import Failed
from shapecorr.workflows.scenes import smooth_normals


class PlacedSpecimen(Record):
    target: Path
    error: None
    output: Path
    points: FloatArray  # (p, 3), in the frame of its mesh
    expected_error: FloatArray  # (p,), in its units; NaN where missing, unknown or corrected
    doubtful: list[str]  # those in a doubtful region of the map, or at a break
    missing: list[str]
    estimated: list[str]
    reliable: bool
    reason: str
    mirrored: bool
    confidence: float | None
    spread: float | None  # of several templates' estimates around their median
    relative_spread: float | None
    corrected: bool
    resumed: bool


Row = PlacedSpecimen | Failed


def summary(
    target: Path, output: Path, specimen: Specimen, labels: list[str], corrected: bool
) -> PlacedSpecimen:
    spread = _mean(specimen.spread)
    return PlacedSpecimen(
        target=target,
        error=None,
        output=output,
        points=specimen.points,
        expected_error=specimen.expected_error,
        doubtful=[labels[index] for index in np.flatnonzero(specimen.doubtful)],
        missing=[labels[index] for index in np.flatnonzero(~is_present(specimen.points))],
        estimated=[labels[index] for index in np.flatnonzero(specimen.estimated)],
        reliable=specimen.reliable,
        reason=specimen.reason,
        mirrored=specimen.mirrored,
        confidence=_mean(specimen.confidence),
        spread=spread,
        relative_spread=spread and spread / specimen.size,
        corrected=corrected,
        resumed=False,
    )


def worst_first(rows: list[Row]) -> list[Row]:
    def merit(row: Row) -> tuple[float, ...]:
        if row["error"]:
            return (0,)
        # To correct one landmark says nothing of the others, so that counts only by their marks.
        checked = row["reliable"], -len(row["doubtful"])
        lacking = len(row["missing"] + row["estimated"])
        return 1, *checked, -lacking, -(row["relative_spread"] or 0), row["confidence"] or 0

    return sorted(rows, key=merit)


def landmark_page(templates: list[Template], view: FloatArray, specimens: list[Shown]) -> str:
    first, *others = templates
    card = Card(first.path.name, "template", [f"With {each.path.name}." for each in others])
    states = [State("plain", label) for label in first.file.names]
    template = Shown(card, preview(first.shape, view), first.anchors.points, states)
    outward = outward_directions(first.shape, smooth_normals(first.shape), first.anchors)
    return report_page(first.file.names, template, outward, specimens)


def shown(row: Row, specimen: Specimen | None, labels: list[str]) -> Shown:
    if specimen is None:
        return Shown(Card(Path(row["target"]).name, "failed", [f"Failed: {row['error']}"]))
    states = [_state(row, specimen, index, label) for index, label in enumerate(labels)]
    return Shown(_card(row, specimen), specimen.preview, specimen.points, states)


def _state(row: Row, specimen: Specimen, index: int, label: str) -> State:
    if not is_present(specimen.points)[index]:
        return State("faint", f"{label}: missing")
    if specimen.estimated[index]:
        return State("faint", f"{label}: estimated")
    error = specimen.expected_error[index]
    words = label + (f": expected error {_length(error, specimen)}" if np.isfinite(error) else "")
    return State("doubt" if specimen.doubtful[index] else "plain", words)


def _card(row: Row, specimen: Specimen) -> Card:
    remarks = []
    if row["corrected"]:
        remarks.append("Corrected since it was placed.")
    if not row["reliable"]:
        remarks.append(f"Unreliable: {row['reason']}")
    if row["doubtful"]:
        remarks.append(f"In a doubtful region, or at a break: {listed(row['doubtful'])}.")
    if row["missing"]:
        remarks.append(f"Missing: {listed(row['missing'])}.")
    if row["estimated"]:
        remarks.append(f"Estimated, where the specimen has no surface: {listed(row['estimated'])}.")
    if row["spread"] is not None:
        remarks.append(f"The templates disagree by {_length(row['spread'], specimen)}.")
    if row["confidence"] is not None:
        remarks.append(f"Confidence {row['confidence']:.3f}.")
    if row["mirrored"]:
        remarks.append("A mirror image of the template.")
    kinds = {
        "unreliable": not row["reliable"],
        "doubtful": row["doubtful"],
        "incomplete": row["missing"] or row["estimated"],
    }
    kind = next((kind for kind, holds in kinds.items() if holds), "reliable")
    return Card(Path(row["target"]).name, kind, remarks)


def _length(value: float, specimen: Specimen) -> str:
    """Mesh files do not name their units, so a share says how much it is."""
    share = f" ({value / specimen.size:.1%} of the specimen's radius)" if specimen.size > 0 else ""
    return f"{float(f'{value:.2g}'):g} file units{share}"


def _mean(values: FloatArray) -> float | None:
    return float(np.nanmean(values)) if np.isfinite(values).any() else None
