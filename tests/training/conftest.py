import pytest

from tests import shapes


@pytest.fixture
def poses(tmp_path):
    """Four training shapes and a test shape."""
    return shapes.write_poses(tmp_path / "poses")
