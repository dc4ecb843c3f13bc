"""The library leaves the process as it found it, whichever threads call it."""

import io
import logging
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import pytest
import torch
from PIL import Image
from typer.testing import CliRunner

import shapecorr
from shapecorr.cli import app
from shapecorr.core import GaussianKernels
from shapecorr.errors import held_warnings, warn
from shapecorr.formats.materials.images import open_image
from shapecorr.geometry.threads import in_threads
from shapecorr.models.devices import mixed_precision
from shapecorr.workflows.batch.outcome import attempt


def test_overlapping_batches_keep_their_own_warnings_and_silence_no_others():
    first_inside, second_inside, first_done = (threading.Event() for _ in range(3))

    def task(item):
        (first_inside if item.name == "first" else second_inside).set()
        assert (second_inside if item.name == "first" else first_done).wait(20)
        warn(item.name)

    with pytest.warns(shapecorr.ShapecorrWarning) as shown, ThreadPoolExecutor(2) as pool:
        before = warnings.filters[:], warnings.showwarning
        first = pool.submit(attempt, task, Path("first"))
        assert first_inside.wait(20)
        warn("meanwhile")
        second = pool.submit(attempt, task, Path("second"))
        assert first.result().warnings == ["first"]
        first_done.set()
        assert second.result().warnings == ["second"]
        assert (warnings.filters, warnings.showwarning) == before
        warn("afterwards")
    assert [str(each.message) for each in shown] == ["meanwhile", "afterwards"]
    assert {each.filename for each in shown} == {__file__}


def test_warnings_are_held_in_the_threads_that_a_block_starts(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    with held_warnings() as held:
        in_threads(warn, "ab")
    assert sorted(map(str, held)) == ["a", "b"]


def test_images_that_are_opened_at_once_leave_pillows_limit(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 12345)
    Image.effect_noise((300, 300), 50).save(content := io.BytesIO(), "PNG")
    files = [io.BytesIO(content.getvalue()) for _ in range(40)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda file: open_image(file, "it", ("PNG",), 300), files))
    assert Image.MAX_IMAGE_PIXELS == 12345


def test_a_command_gives_the_logger_back():
    logger = logging.getLogger("shapecorr")
    assert CliRunner().invoke(app, "info absent.ply").exit_code == 2
    assert (logger.handlers, logger.propagate, logger.level) == ([], True, logging.NOTSET)


def test_a_device_needs_no_autocast():
    device = torch.device("meta")  # like "mps" before PyTorch 2.5, it has none
    with mixed_precision(device):
        assert GaussianKernels(2, 3).to(device)(torch.zeros(5, 2, device=device)).shape == (5, 3)
