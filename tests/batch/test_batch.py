import os
from pathlib import Path

import pytest

from shapecorr.errors import InputError, ShapecorrWarning, warn
from shapecorr.progress import silent
from shapecorr.workflows.batch import Batch


def task(path):
    match path.name:
        case "dies":
            os._exit(1)
        case "refused":
            raise InputError("is refused")
        case "breaks":
            raise ZeroDivisionError
        case "warns":
            warn("take care")
    path.write_text(str(os.getpid()))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failure_costs_only_its_item(tmp_path, workers):
    names = ["dies"] * (workers > 1) + ["first", "refused", "breaks", "warns", "last"]
    with pytest.warns(ShapecorrWarning, match="take care"):
        outcomes = Batch(workers).run(task, [tmp_path / name for name in names], "", silent)
    done = {item.name: outcome for item, outcome in outcomes.items()}
    assert sorted(done) == sorted(names)
    assert isinstance(done["refused"].error, InputError)
    assert "ZeroDivisionError" in str(done["breaks"].error)
    assert done["warns"].warnings == ["take care"]
    assert workers == 1 or "process died" in str(done["dies"].error)
    for name in ("first", "warns", "last"):
        assert (Path(tmp_path, name).read_text() == str(os.getpid())) == (workers == 1)
