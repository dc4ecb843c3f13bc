import numpy as np

from shapecorr import Shape
from tests.matching.pairs import CREATURE, POSED, TRUE_MAP
from tools.results.ablation import effects
from tools.results.trials import Case


def test_an_ablation_reruns_the_stages_that_took_part_and_no_others():
    case = Case(Shape(*CREATURE), Shape(*POSED), np.arange(len(TRUE_MAP)), TRUE_MAP)
    found = effects(lambda: case)
    assert not any("pins" in stage or "polish" in stage for stage in found)
    (copy,) = (effect for stage, effect in found.items() if stage.endswith("copy"))
    assert copy.without == copy.error < 2
    assert any(effect.without > effect.error for effect in found.values())
