"""Draw the picture of docs/registration.md: python -m tools.pictures.registration"""

from pathlib import Path

import numpy as np
from PIL import Image

import shapecorr
from shapecorr.visualization.still import CLAY, render, side_by_side
from shapecorr.visualization.viewpoint import default_view

ASSETS = Path(__file__).parents[2] / "assets"
SIZE = 520
HOLE = 0.09  # of the body's length
KEPT = (0.45, 0.65, 0.9)


def main() -> None:
    template, body = (shapecorr.load(ASSETS / f"body_{name}.ply") for name in "ab")
    view = default_view(body.vertices, body.faces)
    seen = body.vertices @ view.T
    # The scan lacks the hand on the right of the picture, and the foot on the left.
    hand = seen[
        np.linalg.norm(seen - np.percentile(seen, [62, 72, 95], axis=0).diagonal(), axis=1).argmin()
    ]
    gaps = [np.linalg.norm(seen - center, axis=1) for center in (hand, seen[seen[:, 0].argmin()])]
    lost = np.minimum(gaps[0], gaps[1] / 2.5) < HOLE * np.ptp(seen, axis=0).max()
    scan = body.vertices, body.faces[~lost[body.faces].any(axis=1)]

    fit = shapecorr.register(template, scan)
    colors = np.where(np.isnan(fit["distances"])[:, None], KEPT, CLAY)
    pictures = [
        render(template.vertices, template.faces, size=SIZE),
        render(*scan, view=view, size=SIZE),
        render(fit["positions"], template.faces, colors=colors, view=view, size=SIZE),
    ]
    sheet = side_by_side(pictures, ["template", "scan", "the fitted template"])
    Image.fromarray(sheet).save(ASSETS / "pictures" / "registration.png", optimize=True)


if __name__ == "__main__":
    main()
