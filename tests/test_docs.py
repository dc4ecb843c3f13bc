import re
from pathlib import Path

import numpy as np
import pytest

import shapecorr
from tests import shapes
from tools import api_reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def run(page):
    """The names that the page's Python blocks leave behind."""
    names, text = {}, (ROOT / "docs" / page).read_text(encoding="utf-8")
    for block in re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        exec(block, names)
    return names


def test_the_api_reference_is_current():
    is_current = api_reference.PAGE.read_text(encoding="utf-8") == api_reference.page()
    assert is_current, "run: python -m tools.api_reference"


def test_the_tutorial_does_what_it_says(monkeypatch):
    monkeypatch.chdir(ROOT)
    got = run("tutorial.md")
    mapping, size = got["a_to_b"], np.sqrt(got["basis"].areas.sum())
    assert mapping.reliable and got["error"] < 3
    assert np.nanmedian(got["drift"]) < 0.005 * size
    assert np.nanmedian(np.abs(got["smooth_x"] - mapping.points[:, 0])) < 0.02 * size
    images = got["noisy"], got["mended"].vertex_map
    gaps = np.linalg.norm(got["b"].vertices[np.array(images)] - mapping.points, axis=2)
    before, after = (gaps > 0.1 * size).mean(axis=1)
    assert after < 0.1 * before
    assert got["accuracy"] > 1.5 * got["guessing"]


def test_the_contributors_start_and_layer_work():
    got, shape = run("contributing.md"), shapes.creature(0, 12)
    (step,) = (step for step in got["matcher"].starts if step.name == "shot")
    ends = (got["matcher"].prepare(each) for each in (shape, (2 * shape.vertices, shape.faces)))
    (proposal,) = step(*ends, shapecorr.matching.Hints())
    assert np.mean(proposal.maps[0].forward == np.arange(2048)) > 0.9
    assert got["layer"](*shapecorr.monet_inputs(shape)).shape == (len(shape.vertices), 32)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles]
