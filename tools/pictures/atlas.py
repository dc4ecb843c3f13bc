"""Draw the picture of docs/atlas.md, from made-up scores: python -m tools.pictures.atlas

Needs chromium.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from shapecorr.visualization.report import Column, document
from shapecorr.visualization.score_chart import SCRIPTS, score_chart
from shapecorr.visualization.score_plot import Scatter

PICTURE = Path(__file__).parents[2] / "assets/pictures/atlas_page.png"
SITES = "coast", "forest", "highland", "island", "river"
COUNT, SPREADS = 200, 0.05 * 0.6 ** np.arange(4)


def main() -> None:
    random, groups = np.random.default_rng(3), np.arange(COUNT) % len(SITES)
    scores = SPREADS * random.normal(random.normal(size=(len(SITES), 4))[groups], 0.45)
    directions, lengths, _ = np.linalg.svd(scores - scores.mean(axis=0), full_matrices=False)
    scores = directions * lengths
    sites, shares = (
        [SITES[group] for group in groups],
        lengths**2 / (lengths @ lengths),
    )
    names = [f"{site}_{at:03}_lower_molar" for at, site in enumerate(sites)]
    scatter = Scatter(names, scores, shares, np.zeros(COUNT, bool), "site", sites)
    strain = Column("Strain", np.sort(random.gamma(30, 0.004, COUNT))[::-1].tolist(), ".2f")
    chart = score_chart(scatter, ["reliable"] * COUNT, [strain], [Column("site", sites)])

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        page = Path(folder, "report.html")
        page.write_text(document("Scores", chart, scripts=SCRIPTS), "utf-8")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 960, "height": 720})
        tab.goto(page.as_uri())
        tab.get_by_text(names[0]).hover()
        tab.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
