"""The report, used in a real browser to check one landmark on one specimen."""

import io
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from shapecorr import transfer_landmarks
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
    tab.keyboard.press("ArrowUp")
    tab.get_by_role("button", name="3 <b>tip 3").click()
    expect(tab.locator("output").last).to_have_text("<b>tip 3: missing")
