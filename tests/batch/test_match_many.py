from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from shapecorr import InputError, ShapecorrWarning, load_map, load_model, match, match_many
from shapecorr.matching.matcher import Matcher
from shapecorr.workflows.options import settings_key
from tests import shapes
from tests.faults import visible

QUICK = {"method": "rigid", "refine": False}
pytestmark = pytest.mark.usefixtures("prepared_once")


def prepared_by_a_run(**options):
    with patch.object(Matcher, "prepare", autospec=True, side_effect=Matcher.prepare) as prepare:
        rows = match_many("template.ply", "scans", **QUICK | options)
    names = [Path(call.args[1].name).stem for call in prepare.call_args_list]
    assert [row["target"].stem for row in rows if not row["resumed"]] == names[1:]
    return names


def test_the_template_is_prepared_once_and_only_what_changed_is_matched_again(scans):
    assert prepared_by_a_run() == ["template", "0", "1", "2"]
    for scan in scans:
        assert np.mean(load_map(f"maps/template__{scan.stem}.npz").vertex_map == range(362)) > 0.8
    assert prepared_by_a_run() == ["template"]

    Path("maps/template__0.npz").write_bytes(Path("maps/template__0.npz").read_bytes()[:-50])
    shapes.write_ply(scans[2], *shapes.creature(0, 5))
    assert prepared_by_a_run() == ["template", "0", "2"]
    assert prepared_by_a_run(seed=1) == ["template", "0", "1", "2"]


def test_maps_of_other_options_are_not_seen_beside_the_old_ones(scans):
    def stop(stage, done, remark):
        raise KeyboardInterrupt

    match_many("template.ply", scans[:2], **QUICK)
    before = visible("maps")
    with pytest.raises(KeyboardInterrupt):
        match_many("template.ply", scans[:2], seed=1, progress=stop, **QUICK)
    assert visible("maps") == before
    rows = match_many("template.ply", scans[:2], seed=1, **QUICK)
    assert [row.resumed for row in rows] == [True, False]
    assert visible("maps").keys() == before.keys() and not visible("maps").items() & before.items()


def test_a_map_that_was_corrected_on_its_own_is_kept(scans):
    match("template.ply", scans[0], **QUICK).save(corrected := Path("maps/template__0.npz"))
    before = corrected.stat().st_ino
    with pytest.warns(ShapecorrWarning, match="may hold pins"):
        assert prepared_by_a_run() == ["template", "1", "2"]
    assert corrected.stat().st_ino == before


def test_a_file_that_is_no_map_is_left_and_costs_only_its_target(scans):
    Path("maps").mkdir()
    np.savez(mine := Path("maps/template__0.npz"), mine=[1, 2])
    rows = match_many("template.ply", scans[:2], **QUICK)
    assert "is yours" in rows[0]["error"] and rows[1]["error"] is None
    assert np.load(mine)["mine"].tolist() == [1, 2]


def test_a_loaded_model_is_known_by_its_weights():
    stored = Path(__file__).parents[1] / "stored/1"
    first, again, other = (
        settings_key({"model": load_model(stored / f"mesh_{arch}.safetensors")})
        for arch in ("monet", "monet", "gcnn")
    )
    assert first == again != other


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "workers must be"),
        ({"workers": 2, "scheduler": "tcp://127.0.0.1:1"}, "brings its own workers"),
        ({"method": "guess"}, "method 'guess' is unknown"),
    ],
)
def test_a_bad_option_is_one_message_for_the_whole_batch(scans, options, message):
    with pytest.raises(InputError, match=message):
        match_many("template.ply", scans, **options)
    assert not Path("maps").exists()
