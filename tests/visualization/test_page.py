"""The page, used in a real browser as a person would use it."""

import io
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import shapecorr
from shapecorr.correspondence import of_vertex_map, placed
from shapecorr.formats.tables.pins import read_pins
from tests import shapes

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
SOFTWARE_WEBGL = "--enable-unsafe-swiftshader"  # for machines without a GPU
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")

NAME = "<!--<script><img src=x onerror=alert(1)>$scene é.ply"
SOURCE = shapes.creature(0, 24)  # enough triangles for several runs
SCALE, TURN, SHIFT = 1000, np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]]), [5e6, 0, -300]
OLD_PIN = [*SOURCE.vertices[0], *(SCALE * SOURCE.vertices[0] @ TURN + SHIFT)]


def true_match(points):
    return SCALE * points @ TURN + SHIFT


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[SOFTWARE_WEBGL])


@pytest.fixture
def opened(browser, tmp_path):
    """Opens the page of a map to a moved copy, and fails on any error or use of the network."""
    tab = browser.new_page(viewport={"width": 900, "height": 440}, offline=True)
    troubles = []
    tab.on("pageerror", lambda error: troubles.append(error))
    tab.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    tab.on("request", lambda request: request.url[:4] == "http" and troubles.append(request.url))

    def open_page(*, cloud=False, matched=True, **options):
        copy, order = shapes.shuffled((true_match(SOURCE.vertices), SOURCE.faces))
        source = shapecorr.Shape(*SOURCE, name=NAME)
        target = shapecorr.Shape(copy.vertices, None if cloud else copy.faces)
        mapping = placed(of_vertex_map(np.where(matched, order, -1)), source, target, "map")
        mapping = replace(mapping, confidence=np.full(len(order), 0.07))
        shapecorr.view(source, target, map=mapping, output=tmp_path / "page.html", **options)
        tab.goto((tmp_path / "page.html").as_uri())
        tab.get_by_text("To make a pin").wait_for()
        return tab, *tab.locator("canvas").all()

    yield open_page
    tab.close()
    assert not troubles


def pixels(tab):
    """The middle of each pane, clear of captions."""
    screen = np.asarray(Image.open(io.BytesIO(tab.screenshot())).convert("RGB"), float)
    return screen[120:300, 100:350], screen[120:300, 550:800]


def readouts(tab):
    lines = [text.splitlines()[0] for text in tab.locator("output").all_inner_texts()]
    return np.array([line.split(",") for line in lines], float)


def drag(tab):
    tab.mouse.move(225, 220)
    tab.mouse.down()
    tab.mouse.move(285, 200)
    tab.mouse.up()
    tab.mouse.move(0, 0)


def test_paints_cameras_and_pointing(opened):
    tab, left, right = opened()
    assert tab.locator("b").first.inner_text() == NAME and tab.locator("img").count() == 0
    colors, twin = pixels(tab)
    assert np.abs(colors - twin).mean() < 2

    for pane in left, right:
        pane.hover()
        here, there = readouts(tab)
        assert np.allclose(true_match(here), there, rtol=0, atol=3)
    expect(tab.locator("output").first).to_contain_text("confidence 0.07")
    assert (pixels(tab)[0].max(axis=2) < 30).sum() > 40 > (colors.max(axis=2) < 30).sum()

    drag(tab)
    turned, twin = pixels(tab)
    assert np.abs(turned - twin).mean() < 2 < 5 < np.abs(turned - colors).mean()
    tab.get_by_text("Checker", exact=True).click()
    checker, twin = pixels(tab)
    assert np.abs(checker - twin).mean() < 2 < 3 < np.abs(checker - turned).mean()
    tab.get_by_text("Confidence", exact=True).click()
    doubtful = pixels(tab)[0]
    assert (doubtful[doubtful.min(axis=2) < 250].argmax(axis=1) == 0).all()
    expect(tab.get_by_text("Download pins")).to_be_disabled()  # a drag is no click
    expect(tab.get_by_text("To make a pin")).to_be_visible()


def test_clicked_pairs_are_added_to_the_pins_in_the_files_coordinates(opened):
    tab, left, right = opened(cloud=True, matched=False, pins=[OLD_PIN])
    for pane in left, right, right, left:
        pane.click()
    expect(tab.locator("output").last).to_have_text("no match")
    tab.get_by_title("Remove pin 2").click()
    with tab.expect_download() as download:
        tab.get_by_text("Download pins").click()
    old, new = read_pins(download.value.path())
    assert old.tolist() == OLD_PIN
    assert np.linalg.norm(SOURCE.vertices - new[:3], axis=1).min() < 0.1
    assert np.linalg.norm(true_match(SOURCE.vertices) - new[3:], axis=1).min() < 0.1
    assert np.linalg.norm(true_match(new[:3]) - new[3:]) < 0.15 * SCALE
