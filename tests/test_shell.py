import shlex
import sys

import pytest

from shapecorr.shell import command_line


def test_a_posix_shell_gets_the_words_back(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    words = ["match", "my scan.ply", "$(ls)'"]
    assert shlex.split(command_line(*words)) == words


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"C:\scans\a.ply", r"C:\scans\a.ply"),
        (r"C:\my scans\a & b.ply", r'"C:\my scans\a & b.ply"'),
        ("my scans\\", '"my scans\\\\"'),
        ("it's $5.ply", "'it''s $5.ply'"),
    ],
)
def test_windows_has_its_own_quotes(monkeypatch, word, quoted):
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line(word) == quoted
