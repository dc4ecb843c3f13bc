"""Install as users do, and match outside the checkout: python -m tools.check_install

It tries a built wheel and the last commit by git URL, each also with the package and the home
folder read-only. The packages that shapecorr needs are borrowed from this environment.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import time
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
PIP = sys.executable, "-m", "pip", "--quiet"
# Permissions do not bind root until it gives up these powers.
BOUND = ("setpriv", "--bounding-set=-dac_override,-dac_read_search") if os.geteuid() == 0 else ()


def installed(requirement: str, place: Path) -> Path:
    subprocess.run([*PIP, "install", "--no-deps", "--target", place, requirement], check=True)
    assert (place / "shapecorr/py.typed").exists()
    return place


def run(package: Path, home: Path, work: Path, *arguments: str) -> str:
    """Without `site`, so that an editable installation cannot stand in for a missing file."""
    search = os.pathsep.join([str(package), sysconfig.get_path("purelib")])
    command = [*BOUND, sys.executable, "-S", package / "bin/shapecorr", *arguments]
    environment = {"PYTHONPATH": search, "HOME": str(home), "PATH": os.environ["PATH"]}
    began = time.perf_counter()
    done = subprocess.run(command, cwd=work, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    note = ", and says that it compiles" * ("compiling" in done.stderr)
    return f"{time.perf_counter() - began:.1f} s{note}"


def check(name: str, requirement: str, work: Path) -> None:
    package, home = installed(requirement, work / name), work / f"{name} home"
    home.mkdir()
    pair = "body_a.ply", "body_b.ply", "--strict"
    subprocess.run(["chmod", "-R", "a-w", package, home], check=True)
    print(f"{name}, nothing writable: {run(package, home, work, 'match', *pair)}")
    home.chmod(0o700)
    for turn in "first", "second":
        print(f"{name}, read-only, {turn} run: {run(package, home, work, 'match', *pair)}")
    print(f"{name}, view: {run(package, home, work, 'view', *pair)}")


def main() -> None:
    with TemporaryDirectory() as scratch:
        work = Path(scratch)
        for body in (ROOT / "assets").glob("body_?.ply"):
            shutil.copy(body, work)
        subprocess.run(["git", "clone", "--quiet", ROOT, work / "source"], check=True)
        subprocess.run([*PIP, "wheel", "--no-deps", "-w", work, work / "source"], check=True)
        check("wheel", str(next(work.glob("*.whl"))), work)
        check("git", f"git+{ROOT.as_uri()}", work)


if __name__ == "__main__":
    main()
