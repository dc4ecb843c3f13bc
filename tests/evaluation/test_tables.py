import csv
from pathlib import Path

import numpy as np

from shapecorr.evaluation import tables
from shapecorr.evaluation.scores import Scores, score_pair
from shapecorr.visualization.curves import curves_image, draw_curves

PAIRS = [score_pair(Path("@a,1.ply"), Path("b.ply"), np.array([0.0, 3]), exact=False)]


def named(name, refined=None):
    return [Scores(name, refined, PAIRS)]


def test_names_are_no_formulas_in_csv():
    (row,) = csv.DictReader(tables.pairs_csv(named('=SUM("1")\n')).splitlines())
    assert (row["name"], row["source"]) == ('\'=SUM("1")?', "'@a,1")
    assert (row["mean_error"], row["exact"], row["within_2"]) == ("1.5", "", "50")
    assert tables.curves_csv(named("-1")).startswith("error,'-1\n0,50\n0.1,50\n")


def test_names_are_no_markup_in_markdown():
    row = tables.markdown_table(named("a|<b>*c*"), "").splitlines()[2]
    assert row.startswith(r"| a\|\<b\>\*c\* | 1 | 0 | 1.50 | n/a | 50.0 |")


def test_names_are_no_commands_in_latex():
    table = tables.latex_table(named(r"[a]_5%&\input{b}"), "#1")
    assert r"{[}a{]}\_5\%\&\textbackslash{}input\{b\} & 1 & 0 & 1.50" in table
    assert r"\caption{\#1}" in table


def test_raw_and_refined_share_a_colour():
    results = [*named("_net", True), *named("_net", False), *named("other")]
    (axes,) = draw_curves(results, error_unit="cm", title="").axes
    refined, raw, other = axes.lines
    assert refined.get_color() == raw.get_color() != other.get_color()
    assert [line.get_linestyle() for line in axes.lines] == ["-", ":", "-"]
    assert [text.get_text() for text in axes.get_legend().texts] == ["_net", "_net (raw)", "other"]
    assert np.interp([2.5, 3.5], *raw.get_data()).tolist() == [50, 100]


def test_names_are_no_mathematics_in_the_figure():
    image = curves_image(named(r"$\unknown$"), error_unit="cm", title="$^$", kind="pdf")
    assert image.startswith(b"%PDF")
