"""Landmark files as a user edits them, and maps with a known answer."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from shapecorr import load
from shapecorr.correspondence import of_vertex_map, placed

LABELS = "tip", "spur", "ridge", "pit", "notch"


def write_points(path, points, labels=LABELS):
    rows = [",".join(map(str, [label, *p])) for label, p in zip(labels, points, strict=True)]
    Path(path).write_text("\n".join(["label,x,y,z", *rows]))


def points_in(path):
    return np.genfromtxt(path, delimiter=",", skip_header=1, usecols=(1, 2, 3))


def save_map(target, source="a", nudge=0.0):
    """Each of 92 vertices goes to that of the same number, or a share of the way to another."""
    found = placed(of_vertex_map(np.arange(92)), load(f"{source}.ply"), load(target), "")
    points = found.points + nudge * (np.roll(found.points, 1, axis=0) - found.points)
    found = replace(found, points=points, reliable=True, method="rigid")
    found.save(f"maps/{source}__{Path(target).stem}.npz")
