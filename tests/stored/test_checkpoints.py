"""Training that an earlier release left unfinished."""

import shutil
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from safetensors.numpy import load_file

import shapecorr

CHECKPOINTS = sorted(Path(__file__).parent.glob("*/unfinished.checkpoint"))


@pytest.mark.parametrize("checkpoint", CHECKPOINTS, ids=lambda path: path.parent.name)
def test_a_stored_checkpoint_resumes_from_its_own_step_and_weights(checkpoint, tmp_path):
    shutil.copy(checkpoint, tmp_path)
    shares = []
    trained = shapecorr.train(
        checkpoint.with_name("poses"),
        output=tmp_path / "unfinished",
        resume=True,
        progress=lambda stage, done, remark: shares.append(done) if stage == "training" else None,
    )
    assert shares == pytest.approx([2 / 3, 1])
    before = load_file(checkpoint)
    for name, after in shapecorr.load_model(trained.model).network.state_dict().items():
        assert_allclose(after.numpy(), before[name], atol=0.02)  # two steps move them this little
