"""The report, used in a real browser to check one landmark on one specimen."""

import io
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from shapecorr import Shape, transfer_landmarks
from shapecorr.visualization.landmark_report import Shown, State, preview, report_page
from shapecorr.visualization.report import Card
from tests import shapes

CREATURE = shapes.creature(0, 8)
TIPS = [(CREATURE.vertices @ direction).argmax() for direction, _ in shapes.LIMBS]


def test_a_swap_shows_on_the_landmark_and_saving_again_is_no_correction(
    tmp_path, monkeypatch, new_tab
):
    monkeypatch.chdir(tmp_path)
    shapes.write_ply("template.ply", *CREATURE)
    rows = [f"<b>tip {n},{x},{y},{z}" for n, (x, y, z) in enumerate(CREATURE.vertices[TIPS], 1)]
    Path("template.csv").write_text("\n".join(["label,x,y,z", *rows]))
    for seed, name in enumerate(("resaved", "short", "swapped")):
        shapes.write_ply(f"specimens/{name}.ply", *shapes.moved(CREATURE, seed))

    def edit(name, change):
        path = Path(f"landmarks/{name}.csv")
        cells = [line.split(",") for line in path.read_text().splitlines()]
        change(cells)
        path.write_text("".join(",".join(row) + "\r\n" for row in cells))

    def swap(cells):
        cells[1][1:], cells[2][1:] = cells[2][1:], cells[1][1:]

    transfer_landmarks("template.ply", "template.csv", "specimens")
    edit("resaved", len)
    edit("swapped", swap)
    edit("short", lambda cells: cells[3].__setitem__(slice(1, None), ["NA"] * 3))
    rows = transfer_landmarks("template.ply", "template.csv", "specimens").specimens
    assert {row.target.stem for row in rows if row.corrected} == {"short", "swapped"}

    tab = new_tab(tmp_path / "landmarks/report.html", 1000, 480)
    expect(tab.locator("article.incomplete h3")).to_have_text("short.ply")
    tab.get_by_role("button", name="1 <b>tip 1").click()

    def difference(name):
        tab.get_by_role("heading", name=name).click()
        expect(tab.locator("figcaption b").last).to_have_text(f"{name}.ply")
        shots = (Image.open(io.BytesIO(each.screenshot())) for each in tab.locator("canvas").all())
        ours, theirs = (np.asarray(shot.convert("RGB"), float)[:200, :300] for shot in shots)
        return np.abs(ours - theirs).mean()

    assert difference("resaved") < 2 < 8 < difference("swapped")
    tab.get_by_role("heading", name="short").click()
    tab.get_by_role("button", name="3 <b>tip 3").click()
    expect(tab.locator("output").last).to_have_text("<b>tip 3: missing")


def test_among_200_on_a_phone_quick_steps_show_the_specimen_that_is_marked(tmp_path, new_tab):
    """The second is far larger than the third, and so is unpacked after it."""
    small, large = (preview(Shape(*shapes.creature(0, n)), np.eye(3)) for n in (3, 16))
    marks = CREATURE.vertices[TIPS[:1]], [State("plain", "tip")]
    names = [f"Museum_of_Natural_History_Mammalogy_lower_second_molar_{at}" for at in range(200)]
    shown = [
        Shown(Card(n, "reliable", []), large if n == names[1] else small, *marks) for n in names
    ]
    (path := tmp_path / "report.html").write_text(
        report_page(["tip"], shown[0], marks[0], shown), "utf-8"
    )
    tab = new_tab(path, 360, 640, is_mobile=True)
    tab.get_by_text("Click a landmark").wait_for(state="attached")
    tab.get_by_label("Next specimen").evaluate("button => (button.click(), button.click())")
    tab.wait_for_timeout(500)
    for marked in "article[aria-current]:focus h3", "figure + figure b":
        expect(tab.locator(marked)).to_have_text(names[2])
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    assert min(each.bounding_box()["height"] for each in tab.locator("canvas").all()) > 140
