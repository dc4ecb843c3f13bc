import json
import re
import shlex
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from typer.testing import CliRunner

import shapecorr
from shapecorr.cli import app
from shapecorr.formats.meshes.writing import write_mesh
from shapecorr.formats.scenes.attributes import read_mesh_attributes
from shapecorr.geometry.triangles import vertex_areas
from shapecorr.statistics.permutation_tests import Hypothesis
from shapecorr.statistics.predictors import predictor
from shapecorr.visualization import shape_changes
from tests import shapes
from tests.statistics.populations import BASE, FACES, SPHERE, ellipsoids

SWELLING = 0.12 * np.exp(15 * (SPHERE[:, 2] - 1))
NONE = np.empty((10, 0))


def test_one_coordinate_gives_the_f_of_an_anova_and_the_exact_p():
    values = np.random.default_rng(0).normal(size=10) + np.repeat([0, 1.2], 5)
    hypothesis = Hypothesis(np.repeat([[0.0], [1]], 5, axis=0), NONE)
    found = hypothesis.test_shapes(values[:, None])
    assert found.f == pytest.approx(stats.f_oneway(values[:5], values[5:]).statistic)
    assert found.r_squared == pytest.approx(stats.pearsonr(values, np.repeat([0, 1], 5))[0] ** 2)
    gaps = np.abs([values[[*some]].mean() - values.mean() for some in combinations(range(10), 5)])
    assert found.p_value == pytest.approx(np.mean(gaps >= gaps[0] - 1e-12), abs=0.01)
    assert hypothesis.test_vertices(np.c_[values, values])[1] == pytest.approx(found.p_value)


def test_with_covariates_it_agrees_with_permuting_residuals_and_fitting_again():
    random = np.random.default_rng(1)
    size, groups = random.normal(size=(15, 1)), np.eye(3)[np.arange(15) % 3, 1:]
    rows = random.normal(size=(15, 20)) + 2 * size + 0.3 * groups[:, :1]
    reduced, full = np.c_[np.ones(15), size], np.c_[np.ones(15), size, groups]

    def residuals(design, data):
        return data - design @ np.linalg.lstsq(design, data)[0]

    def f(data):
        without, within = (np.sum(residuals(each, data) ** 2) for each in (reduced, full))
        return (without - within) / 2 / (within / 11)

    left = residuals(reduced, rows)
    permuted = np.array([f(rows - left + random.permutation(left)) for _ in range(1500)])
    found = Hypothesis(groups, size).test_shapes(rows)
    assert found.f == pytest.approx(f(rows))
    assert found.p_value == pytest.approx(np.mean(permuted >= f(rows)), abs=0.03)
    assert found.z == pytest.approx(stats.norm.isf(found.p_value), abs=0.15)


def test_one_in_twenty_is_significant_where_only_a_correlated_covariate_acts():
    random, found = np.random.default_rng(0), []
    for seed in range(400):
        size = (term := np.repeat([[0.0], [1]], 8, axis=0)) + random.normal(size=(16, 1))
        rows = random.normal(size=(16, 30)) + size * np.arange(30)
        hypothesis = Hypothesis(term, size, 99, seed)
        found.append(
            [hypothesis.test_shapes(rows).p_value, hypothesis.test_vertices(rows)[1].min()]
        )
    assert_allclose(np.mean(np.array(found) <= 0.05, axis=0), 0.05, atol=0.025)


@pytest.mark.parametrize(
    ("cells", "groups"),
    [("m F f M", ["F", "m"]), ("10 9 9.0 10", ["9", "10"]), ("1 2 3 1 2 3", [*"123"]),
     ("1 2 3 1", []), ("1,5 2 2 1,5 3 3", [])],
)  # fmt: skip
def test_a_column_holds_groups_or_a_measure(cells, groups):
    assert predictor("x", cells.split()).groups == groups


def test_a_mark_that_may_be_for_thousands_is_not_taken_for_decimals():
    assert predictor("mass", ["1,250", "2", "3,125"]).columns.max() == 3.125
    with pytest.raises(shapecorr.InputError, match="1,250, whose mark may be"):
        predictor("mass", ["1,250", "950", "3,125"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With the files that every release's atlas has. Odd specimens swell, and 20 is an outlier."""
    folder, scores = tmp_path_factory.mktemp("study"), ["name,centroid_size,side,verdict,PC1"]
    table = ["name;site;dose;lone;gaps;twin;typo"]
    write_mesh(folder / "atlas/mean.ply", BASE, FACES)
    for at, points in enumerate(ellipsoids(21)):
        points = (points + at % 2 * SWELLING[:, None] * SPHERE) * [1, 1, -1 if at % 3 else 1]
        write_mesh(folder / f"atlas/fitted/s{at}.ply", *shapes.moved((points, FACES), at, 5 + at))
        scores.append(f"s{at},{5 + at},same,{'outlier' if at == 20 else 'reliable'},0")
        cells = ["<b>", "=z"][at % 2], at % 2 * 4 + at / 100, at == 3, at or "NA", at % 2, at or "?"
        table.append(";".join(map(str, [f"s{at}", *cells])))
    (folder / "atlas/scores.csv").write_text("\n".join([*scores, "torn,NA,NA,failed,NA"]))
    (folder / "table.csv").write_text("\n".join([*table, "torn;=z"]))
    return folder


@pytest.fixture
def run(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(shape_changes, "SIZE", 30)
    command = "compare atlas --specimens table.csv --permutations 999 "
    return lambda more: CliRunner().invoke(app, shlex.split(command + more), catch_exceptions=False)


def test_a_swelling_is_found_in_its_place_and_at_its_height(run):
    result = run("--by SITE --covariate size")
    summary = json.loads(Path("comparison/summary.json").read_text())
    assert result.exit_code == 0 and summary["groups"] == {"<b>": 10, "=z": 10}
    assert summary["left_out"] == {"torn": "failed", "s20": "outlier"} and "s20" in result.stderr
    maps = dict(read_mesh_attributes(Path("comparison/difference.ply")))
    significant, areas = maps["p_value"] <= 0.05, vertex_areas(BASE, FACES)
    assert significant[SWELLING > 0.08].all() and not significant[SWELLING < 0.005].any()
    assert maps["difference"].max() == pytest.approx(0.12, 0.15)
    assert summary["significant_share"] == pytest.approx(
        100 * areas[significant].sum() / areas.sum(), 0.05
    )
    one, other = (
        shapecorr.load(path).vertices for path in sorted(Path("comparison/means").iterdir())
    )
    assert np.linalg.norm(other - one, axis=1).argmax() == SWELLING.argmax()
    page = Path("comparison/report.html").read_text()
    assert "<b>" not in page and "&lt;b&gt;" in page and "999 permutations" in page


def test_a_measure_gives_the_change_for_one_standard_deviation(run):
    assert json.loads(run("--by dose -o dose --json").stdout)["groups"] == {}
    difference = dict(read_mesh_attributes(Path("dose/difference.ply")))["difference"]
    assert difference.max() == pytest.approx(0.06, 0.15)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--by lone", "a group of one specimen: 'True'"),
        ("--by site --covariate gaps", "'gaps' has no value for s0"),
        ("--by site --covariate twin", "already determine 'site'"),
        ("--by typo", r"holds numbers, and also '\?'"),
        ("--by side", "is 'same' for all"),
        ("--by age", "no column 'age', only site, .*size"),
        ("--by site -o atlas", "is the atlas"),
    ],
)
def test_what_cannot_be_tested_is_refused_with_the_cause(run, options, cause):
    result = run(f"-o refused {options}")
    assert result.exit_code == 2 and re.search(cause, result.stderr)
    assert not Path("refused").exists()
