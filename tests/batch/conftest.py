import pytest

from tests import shapes


@pytest.fixture
def scans(tmp_path, monkeypatch):
    """Works beside template.ply and scans/0.ply to 2.ply, which are moved copies of it."""
    monkeypatch.chdir(tmp_path)
    shapes.write_ply("template.ply", *(template := shapes.creature(0, 6)))
    return [shapes.write_ply(f"scans/{k}.ply", *shapes.moved(template, k)) for k in range(3)]
