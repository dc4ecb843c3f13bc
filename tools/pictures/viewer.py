"""Draw the pictures of docs/viewer.md: python -m tools.pictures.viewer [MAP]

Needs chromium. MAP is a saved map between the demo bodies, in place of matching them.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import shapecorr

ASSETS = Path(__file__).parents[2] / "assets"
BODIES = ASSETS / "body_a.ply", ASSETS / "body_b.ply"
CLICKS = (290, 224), (858, 275), (366, 284)  # both left shoulders, then one wrist
POINTER = 256, 445


def main() -> None:
    mapping = sys.argv[1] if len(sys.argv) > 1 else shapecorr.match(*BODIES)
    still, screenshot = ASSETS / "pictures/view_still.png", ASSETS / "pictures/view_page.png"
    shapecorr.view(*BODIES, map=mapping, output=still, paint="checker")
    with Image.open(still) as picture:
        picture.reduce(2).save(still, optimize=True)

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        page = shapecorr.view(*BODIES, map=mapping, output=Path(folder, "page.html"))["output"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1100, "height": 700})
        tab.goto(page.as_uri())
        tab.get_by_text("To make a pin").wait_for()
        for click in CLICKS:
            tab.mouse.click(*click)
        tab.mouse.move(*POINTER)
        tab.screenshot(path=screenshot)


if __name__ == "__main__":
    main()
