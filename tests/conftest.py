import pytest

PREPARED = {}


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's feature cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHAPECORR_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("SHAPECORR_CACHE_GB", raising=False)
        yield


@pytest.fixture
def prepared_once(monkeypatch):
    """For tests of files and batches, which match the same few shapes again and again."""
    from shapecorr.matching.matcher import Matcher

    def prepare(matcher, shape, anew=Matcher.prepare):
        if (key := (shape.fingerprint, shape.name)) not in PREPARED:
            PREPARED[key] = anew(matcher, shape)
        return PREPARED[key]

    monkeypatch.setattr(Matcher, "prepare", prepare)


@pytest.fixture
def no_doubles_on_the_device(monkeypatch):
    """Apple's GPUs have no float64, so none may be sent to a device, even if that is the CPU."""
    import torch

    def to(tensor, *arguments, send=torch.Tensor.to, **options):
        sent = send(tensor, *arguments, **options)
        if any(isinstance(each, torch.device) for each in (*arguments, *options.values())):
            assert sent.dtype != torch.float64
        return sent

    monkeypatch.setattr(torch.Tensor, "to", to)


@pytest.fixture(autouse=True)
def small_previews(monkeypatch):
    """Drawing one at full size takes longer than rigging a test's character."""
    monkeypatch.setattr("shapecorr.workflows.rig_report.PIXELS", 60)
