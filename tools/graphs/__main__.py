"""Measure every cell of docs/graphs.md: python -m tools.graphs DATA OUT [PATTERN ...]

DATA holds the folders planetoid, mnist and 20news. A cell that is already in OUT is only printed.
Patterns such as 'cora*' choose among the cells.
"""

import argparse
import json
import re
import resource
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

from shapecorr.formats.output import write_whole

NODE_ARCHITECTURES = "dcnn", "gcn", "monet"
CELLS = [
    *(f"cora --arch {arch} --runs 50" for arch in NODE_ARCHITECTURES),
    *(f"pubmed --arch {arch} --runs 20" for arch in NODE_ARCHITECTURES),
    *(f"citeseer --arch {arch} --runs 20" for arch in NODE_ARCHITECTURES),
    *(
        f"mnist-{grid} --arch {arch}"
        for grid in ("grid", "quarter")
        for arch in ("lenet", "chebnet", "monet")
    ),
    *(f"mnist-{count} --arch {arch}" for arch in ("monet", "chebnet") for count in (300, 150, 75)),
    *(
        f"mnist-grid --arch {network} --epochs 2"
        for network in (
            "spectral --layers GC10",
            "spline --layers GC10",
            "chebnet --layers GC10",
            "chebnet --layers GC32",
            "chebnet --layers GC32 --graph random",
            "spectral",
            "spline",
            "chebnet",
            "chebnet --graph random",
        )
    ),
    *(f"20news --arch {arch}" for arch in ("chebnet", "svm", "bayes", "softmax", "dense")),
    "20news --arch dense --layers FC2500-FC500",
    *(
        f"20news --arch chebnet --graph {kind}"
        for kind in ("bag-of-words", "approximate", "random")
    ),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("patterns", nargs="*", default=["*"])
    arguments = parser.parse_args()
    for cell in CELLS:
        if any(fnmatch(cell, pattern) for pattern in arguments.patterns):
            folder = arguments.out / re.sub(r" (--\w+ )?", "_", cell)
            record = folder / "cell.json"
            if not record.exists():
                write_whole(record, json.dumps(measure(cell, arguments.data, folder)))
            result = json.loads(record.read_text())
            print(
                f"{cell:66}{result['accuracy_mean']:6.2f} +/- {result['accuracy_std']:4.2f}"
                f"{result['processor_minutes']:6.1f} processor minutes",
                flush=True,
            )


def measure(cell: str, data: Path, folder: Path) -> dict[str, float]:
    """The whole command counts, from importing to drawing."""
    words = cell.split()
    source = next((name for name in ("mnist", "20news") if cell.startswith(name)), "planetoid")
    command = [sys.executable, "-c", "from shapecorr.cli import main; main()", "graph", *words]
    before = _processor_minutes()
    printed = subprocess.check_output([*command, "--data", data / source, "-o", folder, "--json"])
    return json.loads(printed) | {"processor_minutes": _processor_minutes() - before}


def _processor_minutes() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) / 60


if __name__ == "__main__":
    main()
