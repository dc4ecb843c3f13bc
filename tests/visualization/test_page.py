"""The page, used in a real browser as a person would use it."""

import io
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from scipy.ndimage import binary_erosion

import shapecorr
from shapecorr.correspondence import of_vertex_map, placed
from shapecorr.errors import warn
from shapecorr.formats.tables.pins import read_pins
from shapecorr.matching.strain import StrainedPins
from shapecorr.visualization import pair_picture, skins
from shapecorr.workflows import view
from tests import shapes, textures

NAME = "<!--<script><img src=x onerror=alert(1)>$scene é.ply"
SOURCE = shapes.creature(0, 24)  # enough triangles for several runs
SCALE, TURN, SHIFT = 1000, np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]]), [5e6, 0, -300]
OLD_PIN = [*SOURCE.vertices[0], *(SCALE * SOURCE.vertices[0] @ TURN + SHIFT)]


def true_match(points):
    return SCALE * points @ TURN + SHIFT


@pytest.fixture
def opened(new_tab, tmp_path):
    """Opens the page of a map to a moved copy."""

    def open_page(*, cloud=False, matched=True, facts=(), screen=(), **options):
        side = [-1 if "mirrored" in facts else 1, 1, 1]
        copy, order = shapes.shuffled((true_match(SOURCE.vertices * side), SOURCE.faces))
        source = shapecorr.Shape(*SOURCE, name=NAME)
        target = shapecorr.Shape(copy.vertices, None if cloud else copy.faces)
        mapping = placed(of_vertex_map(np.where(matched, order, -1)), source, target, "map")
        known = {
            "confidence": np.full(len(order), 0.07),
            "expected_error": np.full(len(order), 250),
        }
        mapping = replace(mapping, method="given", reliable=True, **known | dict(facts))
        shapecorr.view(source, target, map=mapping, output=tmp_path / "page.html", **options)
        tab = new_tab(tmp_path / "page.html", **dict(screen))
        tab.get_by_text("To make a pin").wait_for(state="attached")
        return tab, *tab.locator("canvas").all()

    return open_page


def pixels(tab):
    screen = np.asarray(Image.open(io.BytesIO(tab.screenshot())).convert("RGB"), float)
    boxes = (
        [round(n) for n in each.bounding_box().values()] for each in tab.locator("canvas").all()
    )
    return [screen[y + 2 : y + high - 2, x + 2 : x + wide - 2] for x, y, wide, high in boxes]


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
    assert tab.locator("figcaption").first.inner_text().strip() == f"Source {NAME}"
    assert tab.locator("img").count() == 0
    colors, twin = pixels(tab)
    assert np.abs(colors - twin).mean() < 2

    for pane in left, right:
        pane.hover()
        here, there = readouts(tab)
        assert np.allclose(true_match(here), there, rtol=0, atol=3)
    expect(tab.locator("output").first).to_contain_text("confidence 0.07, expected error 0.25")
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
    with pytest.warns(shapecorr.ShapecorrWarning, match="do not change a saved map"):
        tab, left, right = opened(cloud=True, matched=False, pins=[OLD_PIN])
    expect(tab.locator("#notes")).to_contain_text("The pins are shown, but do not change")
    for _ in range(2):
        left.click()
        right.dblclick()  # which ends a pin, and begins no other
        expect(tab.get_by_text("To make a pin")).to_be_visible()
        tab.wait_for_timeout(450)
    expect(tab.locator("output").first).to_have_text("no match")
    listed = tab.locator("#pins li")
    tab.get_by_title("Remove pin 1").dblclick()
    expect(listed).to_have_count(2)
    expect(tab.locator("#pin-note")).to_be_hidden()
    tab.keyboard.press("Control+z")
    tab.get_by_title("Remove pin 2").click()
    leaving = "!window.dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    assert tab.evaluate(leaving)
    with tab.expect_download() as download:
        tab.get_by_text("Download pins").click()
    assert not tab.evaluate(leaving)
    expect(tab.locator("code")).to_have_text('pins="pins.csv"')  # these shapes have no files
    old, new = read_pins(download.value.path())
    assert old.tolist() == OLD_PIN
    assert np.linalg.norm(SOURCE.vertices - new[:3], axis=1).min() < 0.1
    assert np.linalg.norm(true_match(SOURCE.vertices) - new[3:], axis=1).min() < 0.1
    assert np.linalg.norm(true_match(new[:3]) - new[3:]) < 0.15 * SCALE


def test_a_mirrored_pair_turns_as_mirror_images_and_zooms_to_the_pointer(opened):
    tab, left, _ = opened(facts={"mirrored": True})
    expect(tab.locator("#notes")).to_contain_text("matched as a mirror image")
    before = pixels(tab)[0]
    drag(tab)
    tab.get_by_text("Roll", exact=True).click()
    shown, twin = (each.min(axis=2) < 250 for each in pixels(tab))
    assert (
        (shown != twin[:, ::-1]).mean() < 0.01 < 0.03 < (shown != (before.min(axis=2) < 250)).mean()
    )

    y, x = np.argwhere(binary_erosion(shown, iterations=5))[0] + 2
    left.hover(position={"x": int(x), "y": int(y)})
    pointed = readouts(tab)[0]
    tab.mouse.wheel(0, -600)
    left.hover(position={"x": int(x) + 1, "y": int(y)})
    assert readouts(tab)[0] == pytest.approx(pointed, abs=0.03)
    assert (pixels(tab)[0].min(axis=2) < 250).mean() > 2 * shown.mean()

    tab.keyboard.press("f")
    tab.mouse.wheel(0, -600)
    left.hover()
    assert readouts(tab)[0] == pytest.approx(pointed, abs=0.03)


def test_a_doubtful_region_is_shown_up_close_on_either_side_of_the_shape(opened):
    doubtful = np.zeros(len(SOURCE.vertices), int)
    ends = [np.argmax(SOURCE.vertices @ [0.1, way, 0.1]) for way in (-1, 1)]
    doubtful[ends] = 1, 2
    with pytest.warns(shapecorr.ShapecorrWarning, match="Doubtful region"):
        tab, left, _ = opened(facts={"doubtful": doubtful}, screen={"width": 720})
    box = left.bounding_box()
    for number, vertex in enumerate(ends, 1):
        tab.get_by_text(f"Show ?{number}").click()
        left.hover()
        assert readouts(tab)[0] == pytest.approx(SOURCE.vertices[vertex], abs=0.05)
    left.hover(position={"x": box["width"] / 2 + 10, "y": box["height"] / 2})
    unzoomed = 10 * np.ptp(SOURCE.vertices, axis=0).max() / box["height"]
    assert np.linalg.norm(readouts(tab)[0] - SOURCE.vertices[vertex]) < unzoomed / 2


def test_a_texture_shows_on_both_and_a_pins_warning_follows_the_pin(new_tab, tmp_path, monkeypatch):
    vertices, faces = shapes.plane(3)
    image = np.random.default_rng(0).integers(2, size=(8, 8, 3), dtype=np.uint8) * 255
    image = image.repeat(16, 0).repeat(16, 1)
    source = textures.write_obj(tmp_path / "a.obj", vertices, faces, vertices[faces, :2], [image])
    shapes.write_ply(target := tmp_path / "b.ply", *shapes.plane(5))

    def strained(*_, **__):
        warn(StrainedPins([1]))
        return textures.closest_map(source, target)

    monkeypatch.setattr(view, "map_between", strained)
    monkeypatch.setattr(skins, "TEXELS", 20_000)
    monkeypatch.setattr(pair_picture, "SIZE", 100)
    pins = np.hstack([vertices[[0, 8]]] * 2)
    with pytest.warns(StrainedPins):
        for name in "page.html", "still.png":
            shapecorr.view(source, target, paint="texture", pins=pins, output=tmp_path / name)
    tab = new_tab(tmp_path / "page.html")
    tab.get_by_text("strained at pin 2.").wait_for()
    tab.get_by_title("Remove pin 1").click()
    expect(tab.locator("#notes")).to_contain_text("strained at pin 1.")
    tab.get_by_title("Remove pin 1").click()
    expect(tab.locator("#notes")).to_have_text("")

    for shown in *pixels(tab), *np.hsplit(np.array(Image.open(tmp_path / "still.png"))[:100], 2):
        y, x = np.nonzero(shown.min(axis=2) < 100)
        square = Image.fromarray(shown[y.min() : y.max(), x.min() : x.max()].astype(np.uint8))
        found = np.asarray(square.resize((64, 64))) > 110
        assert (found == (image[::2, ::2] > 0)).mean() > 0.95


def test_on_a_phone_a_tap_shows_the_twin_and_no_words_cover_the_shapes(opened):
    height = SOURCE.vertices[:, 2]
    facts = {"partial": "target", "doubtful": (height > 3) * 1}
    screen = {"width": 390, "height": 800, "has_touch": True, "is_mobile": True}
    with pytest.warns(shapecorr.ShapecorrWarning, match="Doubtful region 1"):
        tab, left, right = opened(matched=height > -1.5, facts=facts, screen=screen)
    assert min(each.bounding_box()["height"] for each in (left, right)) > 250
    tab.locator("summary").tap()
    notes = tab.locator("#notes").inner_text()
    tab.locator("summary").tap()
    assert f"{(height <= -1.5).mean():.0%} of the source has no match" in notes
    assert "Doubtful region 1" in notes
    left.tap()
    here, there = readouts(tab)
    assert np.allclose(true_match(here), there, rtol=0, atol=10)
    expect(tab.locator("#prompt")).to_contain_text("To make a pin")
    boxes = [each.bounding_box() for each in (left, right, tab.locator("#legend"))]
    assert all(a["y"] + a["height"] <= b["y"] for a, b in pairwise(boxes))


def test_without_webgl_the_page_says_so(browser, tmp_path):
    shapecorr.view(SOURCE, SOURCE, output=tmp_path / "page.html")
    tab = browser.new_page()
    tab.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
    tab.goto((tmp_path / "page.html").as_uri())
    expect(tab.locator("#prompt")).to_contain_text("no WebGL 2")
    expect(tab.locator("#verdict")).to_contain_text("Reliable")
    tab.close()
