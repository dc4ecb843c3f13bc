"""The atlas's plot and table of 200 specimens with long names, in a real browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from shapecorr.visualization.report import Column, document
from shapecorr.visualization.score_chart import SCRIPTS, score_chart
from shapecorr.visualization.score_plot import Scatter, short_names

NAMES = [
    f"Museum_of_Natural_History_{at:03}_molar_<img src=x>$table_</script>" for at in range(200)
]
SCORES = np.random.default_rng(0).normal(size=(200, 12)) * 0.05
SCORES[7], SCORES[8] = 0.3, np.nan
FLAGGED = np.isin(np.arange(200), [7, 8])
OWN = [
    Column("<i>genus", [("Loris", "<b>", "Tupaia", "")[at % 4] for at in range(200)]),
    Column("mass", [f"{at},5" if at else "" for at in range(200)]),
]


@pytest.fixture
def page(tmp_path):
    scatter = Scatter(NAMES, SCORES, np.full(12, 1 / 12), FLAGGED, "<i>genus", OWN[0].cells)
    chart = score_chart(scatter, np.where(FLAGGED, "outlier", "reliable").tolist(), [], OWN)
    (path := tmp_path / "report.html").write_text(
        document("Atlas", chart, scripts=SCRIPTS), "utf-8"
    )
    return path


def places(tab):
    return np.array(
        tab.locator("#plot .found").evaluate_all(
            "dots => dots.map((dot) => dot.getScreenCTM()).map(({ e, f }) => [e, f])"
        )
    )


def test_a_dot_lies_at_its_scores_and_says_who_it_is(new_tab, page):
    tab = new_tab(page)
    expect(tab.locator("#count")).to_contain_text("for lack of a value: 1.")
    assert tab.locator("#legend button").all_inner_texts() == [
        "<b>",
        "Loris",
        "Tupaia",
        "not given",
    ]
    assert tab.locator("img, i").count() == 0
    tab.get_by_label("Up").select_option(label="PC3 (8.3%)")
    dots, scores = places(tab), np.delete(SCORES, 8, axis=0)[:, [0, 2]] * [1, -1]
    scale = dots[:, 0].std() / scores[:, 0].std()  # one for both axes
    np.testing.assert_allclose(dots - dots[0], scale * (scores - scores[0]), atol=0.1)

    tab.mouse.move(*dots[7])
    expect(tab.locator("#tip")).to_contain_text(f"{NAMES[7]}Verdict: outlier")
    expect(tab.locator("tr[aria-current]")).to_contain_text(f"{NAMES[7]}outlier0.3000")
    tab.get_by_label("Show those kept out").uncheck()
    assert len(places(tab)) == 198 and places(tab)[:, 0].std() > 1.3 * dots[:, 0].std()


def test_on_a_phone_specimens_are_found_and_sorted_and_nothing_overflows(new_tab, page):
    tab = new_tab(page, 360, 640, is_mobile=True)
    rows = tab.locator("tbody tr:not([hidden])")
    tab.get_by_role("searchbox").fill("TUPAIA _19")
    expect(rows).to_have_count(3)
    assert len(places(tab)) == 3 and "194" in tab.locator("#plot .name").all_text_contents()
    tab.get_by_role("searchbox").fill("")
    tab.locator("#legend button").first.click()
    expect(rows).to_have_count(50)
    tab.get_by_label("Colour by").select_option(label="mass")
    assert tab.locator("#ramp span").all_inner_texts() == ["1.5", "199.5"]
    for first in 199, 1:
        tab.locator("th").last.dispatch_event("click")
        expect(rows.first).to_contain_text(NAMES[first])
        expect(rows.last).to_contain_text(NAMES[0])
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_long_names_keep_what_tells_them_apart():
    names = [f"Museum_of_Natural_History_{each}_cleaned" for each in ("12.4_Loris", "3-b")]
    assert short_names(names) == ["12.4_Loris", "3-b"]
    assert short_names(["tooth_1", "tooth_2"]) == ["tooth_1", "tooth_2"]
    assert len({*short_names(["a" * 40 + "1", "a" * 40 + "2"])}) == 2
