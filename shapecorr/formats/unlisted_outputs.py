"""The files that release 0.1, which kept no ledger, left in a folder: known by how they begin."""

import re
from collections.abc import Iterator
from pathlib import Path

from shapecorr.formats.access import opening

PNG, TPS, PLY = rb"\x89PNG", rb"LM3=\d+\n", rb"ply\nformat binary_little_endian 1.0\nelement"

# For each command. The first file is like nobody else's, and vouches for the plainer ones.
OPENINGS = (
    {
        "all.csv": rb"specimen,label,x,y,z,confidence,mirrored,reliable",
        "all.tps": TPS,
        "report.html": rb"<!DOCTYPE html>.*<title>Landmarks</title>",
        "aligned/landmarks.tps": TPS,
        "aligned/mean.ply": PLY,
        "aligned/specimens/*.ply": PLY,
    },
    {
        "summary.json": rb'{\n  "protocol": {\n',
        "pairs.csv": rb"name,refined,source,target,mean_error,exact,",
        "curves.csv": rb"error,",
        "curves.pdf": rb"%PDF",
        "table.md": rb".*\| Method \| Pairs \| Failed \|",
        "table.tex": rb"\\begin{table}.*Method & Pairs & Failed &",
        **{f"{name}.png": PNG for name in ("curves", "errors", "colors", "texture", "weights")},
    },
    {
        "summary.json": rb'{\n  "dataset": "[^"]+",\n  "arch": "[^"]+",\n  "runs": ',
        "runs.csv": rb"seed,epochs,validation,test",
        "predictions.csv": rb"node,predicted,confidence,label,split",
        "graph.png": PNG,
    },
)


def unlisted_outputs(folder: Path) -> Iterator[Path]:
    for openings in OPENINGS:
        witness, first = next(iter(openings.items()))
        if _begins(folder / witness, first):
            for names, pattern in openings.items():
                yield from (path for path in folder.glob(names) if _begins(path, pattern))


def _begins(path: Path, pattern: bytes) -> bool:
    return bool(re.match(pattern, opening(path), re.DOTALL))
