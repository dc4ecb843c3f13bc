import subprocess
import sys

import torch

import shapecorr

# In float32, where the order of a sum hardly shows.
SCRIPT = """
import sys, torch, shapecorr
torch.cpu._is_avx512_bf16_supported = lambda: False
shapecorr.train(sys.argv[1], output=sys.argv[2], steps=3, device="cpu")
"""


def test_two_processes_train_the_model_that_one_does(poses, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)

    def weights(name):
        state = shapecorr.load_model(tmp_path / name).network.state_dict()
        return torch.cat([tensor.flatten() for tensor in state.values()])

    (tmp_path / "train.py").write_text(SCRIPT)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    loopback = ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
    loopback += ["--local-addr", "127.0.0.1"]
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")
    subprocess.run([*torchrun, *loopback, "train.py", poses, "group"], cwd=tmp_path, check=True)
    for name, batch in ("alone", 2), ("half", 1):
        shapecorr.train(poses, output=tmp_path / name, steps=3, batch=batch, device="cpu")

    assert shapecorr.load_model(tmp_path / "group").training["batch"] == 2
    gap, control = (torch.dist(weights("group"), weights(name)) for name in ("alone", "half"))
    assert gap < 0.02 * control
