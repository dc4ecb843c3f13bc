import signal
import sys
from contextlib import contextmanager

import pytest
import torch
from torch.distributed.launcher import LaunchConfig, elastic_launch

import shapecorr
from shapecorr.training.process_group import _own_device

# What torchrun does, except that it forks, which spares each process the import of PyTorch.
TORCHRUN = LaunchConfig(
    min_nodes=1,
    max_nodes=1,
    nproc_per_node=2,
    run_id="test",
    rdzv_backend="c10d",
    rdzv_endpoint="127.0.0.1:0",
    local_addr="127.0.0.1",
    start_method="fork",
    max_restarts=0,
)


@contextmanager
def kept_signal_handlers():
    """The launcher installs its own, and leaves them."""
    signals = signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT
    handlers = {each: signal.getsignal(each) for each in signals}
    try:
        yield
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)


def test_two_processes_train_the_model_that_one_does(poses, tmp_path, monkeypatch):
    # In float32, where the order of a sum hardly shows.
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False, raising=False)

    def weights(name):
        state = shapecorr.load_model(tmp_path / name).network.state_dict()
        return torch.cat([tensor.flatten() for tensor in state.values()])

    def member():
        torch.set_num_threads(1)  # OpenMP's threads do not survive a fork
        shapecorr.train(poses, output=tmp_path / "group", steps=3, device="cpu")

    for name, batch in ("alone", 2), ("half", 1):
        shapecorr.train(poses, output=tmp_path / name, steps=3, batch=batch, device="cpu")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")
    with kept_signal_handlers():
        elastic_launch(TORCHRUN, member)()

    assert shapecorr.load_model(tmp_path / "group").training["batch"] == 2
    gap, control = (torch.dist(weights("group"), weights(name)) for name in ("alone", "half"))
    assert gap < 0.02 * control


def test_more_processes_than_gpus_use_the_processor_or_are_refused(monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "1")
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert _own_device("auto") == _own_device("cuda") == "cuda:1"
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    with pytest.warns(shapecorr.ShapecorrWarning, match="all use the processor"):
        assert _own_device("auto") == "cpu"
    with pytest.raises(shapecorr.InputError, match="2 processes here, where there are 1 GPUs"):
        _own_device("cuda")
