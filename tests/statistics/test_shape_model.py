import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import procrustes

from shapecorr import InputError, load_shape_model
from shapecorr.formats.npz import read_npz, write_npz
from shapecorr.statistics.model_quality import model_quality
from shapecorr.statistics.posterior import posterior
from tests import shapes
from tests.statistics.populations import BASE, FACES, SPHERE, X, ellipsoids, model_of

MEMBERS = ellipsoids(40)
MODEL = model_of([shapes.moved((points, FACES), at)[0] for at, points in enumerate(MEMBERS)])


def test_all_modes_give_each_member_back_and_scores_are_procrustes_distances():
    assert MODEL.modes.shape == (39, len(X), 3) and MODEL.shares.sum() == pytest.approx(1)
    assert_allclose(np.cov(MODEL.member_scores.T), np.diag(MODEL.variances), atol=1e-12)
    for points, scores in zip(MEMBERS[:3], MODEL.member_scores, strict=False):
        assert procrustes(points, MODEL.vertices(scores))[2] < 1e-10
        assert_allclose(MODEL.project(7 * points * [1, -1, 1] + 3), scores, atol=1e-6)
        distance = procrustes(MODEL.mean[MODEL.samples], points[MODEL.samples])[2] ** 0.5
        assert np.linalg.norm(scores) == pytest.approx(distance, 0.01)
    assert_allclose(model_of(MEMBERS[::-1]).member_scores[::-1], MODEL.member_scores, atol=1e-6)


def test_with_size_the_mean_has_the_average_size_and_the_first_mode_is_growth():
    model = model_of([scale * BASE for scale in (2, 3, 7)], with_size=True)
    assert_allclose(model.mean - model.mean[0], 4 * (BASE - BASE[0]), atol=1e-9)
    assert_allclose(np.abs(model.member_scores), [[0.5, 0], [0.25, 0], [0.75, 0]], atol=1e-6)


def test_random_shapes_have_the_models_variances_and_project_back():
    scores = np.array([MODEL.project(each) for each in MODEL.sample(300, modes=2, seed=1)])
    assert_allclose(scores.var(axis=0)[:2], MODEL.variances[:2], 0.2)
    assert np.abs(scores[:, 2:]).max() < 1e-5
    with pytest.raises(InputError, match="Use 'shapecorr fit'"):
        MODEL.project(BASE[:-1])


def test_a_saved_model_comes_back_and_a_damaged_or_later_one_is_refused(tmp_path):
    MODEL.save(path := tmp_path / "model.npz")
    loaded, stored = load_shape_model(path), read_npz(path)
    assert_allclose(loaded.sample(), MODEL.sample())
    assert loaded.with_size is False and (loaded.faces == FACES).all()
    for change, cause in [
        ({"shape_model_version": 2}, "Upgrade shapecorr"),
        ({"modes": MODEL.modes[1:]}, "is damaged"),
        ({"faces": FACES + 1}, "is damaged"),
        ({"space": np.array([print], object)}, "is damaged"),
    ]:
        write_npz(path, stored | change)
        with pytest.raises(InputError, match=cause):
            load_shape_model(path)


def test_the_posterior_beats_the_mean_and_its_bounds_hold_nine_times_in_ten():
    lost, found = X > 0.35, []
    for seed, points in enumerate(ellipsoids(100, seed=1)):
        truth = shapes.moved((points * [1, 1, -1], FACES), seed, 10)[0]
        whole = posterior(MODEL, np.where(lost[:, None], np.nan, truth), mirrored=True)
        assert (whole.points[~lost] == truth[~lost]).all() and not whole.error_bound[~lost].any()
        errors = np.linalg.norm(whole.points - truth, axis=1)[lost]
        plain = 10 * np.linalg.norm(points - MEMBERS.mean(axis=0), axis=1)[lost].mean()
        held = np.mean(errors < whole.error_bound[lost])
        found.append([errors.mean(), plain, whole.expected_error[lost].mean(), held])
    error, plain, expected, held = np.mean(found, axis=0)
    assert error < plain / 2 and expected == pytest.approx(error, 0.3) and 0.85 < held < 0.98


def test_new_specimens_rank_evenly_and_a_change_that_no_member_has_ranks_last():
    usual = [posterior(MODEL, points, False) for points in ellipsoids(30, seed=2)]
    assert 35 < np.mean([each.percentile for each in usual]) < 65
    assert np.median([each.unusualness for each in usual]) == pytest.approx(1, abs=0.2)
    wart = 0.25 * np.exp(30 * (SPHERE[:, 2:] - 1)) * SPHERE
    odd = posterior(MODEL, MEMBERS.mean(axis=0) + wart, False)
    assert odd.percentile == 100 and np.linalg.norm(wart) < np.linalg.norm(MEMBERS.std(axis=0))


def test_generalisation_is_the_miss_of_a_model_made_without_each_member():
    quality, misses = model_quality(model_of(members := MEMBERS[:6])), []
    for at, points in enumerate(members):
        others = model_of(np.delete(members, at, axis=0))
        gaps = others.alignment(points)(points) - others.vertices(others.project(points)[:2])
        misses.append(np.sqrt(np.mean(gaps[others.samples] ** 2) * 3))
    assert quality.generalisation[1] == pytest.approx(np.mean(misses), 0.02)
    assert quality.compactness[-1] == pytest.approx(1)
    # Of two members at -d and d, a normal draw of deviation d * sqrt(2) misses the nearer by this.
    pair = model_of(MEMBERS[:2])
    d = np.sqrt(3 * np.mean((pair.vertices(pair.member_scores[0]) - pair.mean)[pair.samples] ** 2))
    assert model_quality(pair).specificity[0] == pytest.approx(0.67 * d, 0.06)
