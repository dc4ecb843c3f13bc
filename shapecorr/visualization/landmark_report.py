"""One page that shows where the landmarks went on each specimen, the most doubtful first."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.formats.tables.spreadsheet import one_line
from shapecorr.shape import Shape
from shapecorr.visualization.still import png_bytes, render, side_by_side

PICTURE_SIZE = 440
COLORS = np.array(
    [
        (220, 40, 50), (30, 110, 220), (40, 160, 70), (250, 150, 20), (140, 60, 190),
        (20, 190, 200), (240, 110, 190), (130, 80, 30), (235, 220, 30), (40, 40, 50),
    ],
    np.uint8,
)  # fmt: skip
FROM_BEHIND = np.diag([-1.0, 1.0, -1.0])
LONGEST_LEGEND = 100
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; margin: 2em }
main { display: flex; flex-wrap: wrap; gap: 1em }
article { border: 1px solid #ccc; border-top: 5px solid #4a9c5d; border-radius: 4px;
  padding: 0 1em 1em; width: min-content; min-width: 19em; overflow-wrap: anywhere }
.failed { border-top-color: #c8313b } .unreliable { border-top-color: #e8960c }
.template { border-top-color: #888 }
h3 { margin: .6em 0 .2em } p { margin: .2em 0 } img { display: block; margin: .6em auto 0 }
ol { columns: 18em; flex: 1; margin: 0 }
"""


class Card(NamedTuple):
    name: str
    kind: str  # "template", "failed", "unreliable" or "reliable"
    remarks: list[str]
    picture: bytes = b""


def landmark_picture(shape: Shape, points: FloatArray, view: FloatArray) -> bytes:
    """A PNG of both sides, in which each landmark has the colour that the page gives its label."""
    present = np.flatnonzero(np.isfinite(points).all(axis=1))
    sides = [
        render(
            shape.vertices,
            shape.faces,
            markers=points[present],
            marker_colors=COLORS[present % len(COLORS)],
            marker_radius=0.011 if len(points) <= LONGEST_LEGEND else 0.005,
            view=each,
            size=PICTURE_SIZE,
        )
        for each in (view, FROM_BEHIND @ view)
    ]
    return png_bytes(side_by_side(sides))


def report_page(labels: Sequence[str], template: Card, specimens: Sequence[Card]) -> str:
    kinds = [card.kind for card in specimens]
    counts = ", ".join(f"{kinds.count(kind)} {kind}" for kind in dict.fromkeys(kinds))
    legend = "".join(
        f'<li><span style="color: #{COLORS[index % len(COLORS)].tobytes().hex()}">&#9679;</span> '
        f"{_text(label)}</li>"
        for index, label in enumerate(labels[:LONGEST_LEGEND])
    )
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Landmarks</title>
<style>{STYLE}</style>
<h1>Landmarks: {counts}</h1>
<h2>Template</h2>
<main>{_card(template)}<ol>{legend}</ol></main>
<h2>Specimens, worst first</h2>
<p>Each is turned, and if need be mirrored, to look like the template, and shown from both sides.
Faint dots lie on the far side.</p>
<main>{"".join(map(_card, specimens))}</main>
</html>
"""


def _card(card: Card) -> str:
    remarks = "".join(f"<p>{_text(remark)}</p>" for remark in card.remarks)
    source = f"data:image/png;base64,{b64encode(card.picture).decode()}"
    picture = f'<img alt="Both sides, with the landmarks" src="{source}">' * bool(card.picture)
    return f'\n<article class="{card.kind}"><h3>{_text(card.name)}</h3>{remarks}{picture}</article>'


def _text(text: str) -> str:
    return escape(one_line(text))
