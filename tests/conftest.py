import pytest


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's feature cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHAPECORR_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("SHAPECORR_CACHE_GB", raising=False)
        yield
