"""Print which extras resolve to wheels on which platform and Python. It needs `pip install uv`."""

import subprocess
import sys
import tomllib
from pathlib import Path

PROJECT = Path(__file__).parents[1] / "pyproject.toml"
PLATFORMS = "x86_64-manylinux_2_35", "x86_64-pc-windows-msvc", "aarch64-apple-darwin"
PYTHONS = "3.11", "3.12", "3.13", "3.14"


def resolves(extra: str, platform: str, python: str) -> bool:
    command = [sys.executable, "-m", "uv", "pip", "compile", PROJECT, "--only-binary", ":all:"]
    command += ["--extra", extra, "--python-platform", platform, "--python-version", python]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def main() -> None:
    extras = tomllib.loads(PROJECT.read_text())["project"]["optional-dependencies"]
    print("| Extra |", *(f"{each} |" for each in PLATFORMS))
    print("|---" * (1 + len(PLATFORMS)) + "|")
    for extra in extras:
        found = ([p for p in PYTHONS if resolves(extra, each, p)] for each in PLATFORMS)
        print(f"| {extra} |", *(f"{', '.join(each)} |" for each in found), flush=True)


if __name__ == "__main__":
    main()
