import shutil

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
SOFTWARE_WEBGL = "--enable-unsafe-swiftshader"  # for machines without a GPU


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[SOFTWARE_WEBGL])


@pytest.fixture
def new_tab(browser):
    """Opens a file, and fails on any error or use of the network."""
    tabs, troubles = [], []

    def opened(path, width=900, height=520, **options):
        tab = browser.new_page(viewport={"width": width, "height": height}, offline=True, **options)
        tab.on("pageerror", lambda error: troubles.append(error))
        tab.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        tab.on("request", lambda asked: asked.url[:4] == "http" and troubles.append(asked.url))
        tab.goto(path.as_uri())
        tabs.append(tab)
        return tab

    yield opened
    for tab in tabs:
        tab.close()
    assert not troubles
