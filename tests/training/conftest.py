import pytest

from tests import shapes
from tests.training.quick import small_resamplings


@pytest.fixture
def poses(tmp_path):
    """Four training shapes and a test shape."""
    with small_resamplings():
        yield shapes.write_poses(tmp_path / "poses")
