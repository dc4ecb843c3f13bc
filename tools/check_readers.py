"""Have MeshLab and geomorph read what `transfer landmarks` writes: python -m tools.check_readers

It needs `pip install pymeshlab`, and Rscript with the package geomorph.
"""

import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pymeshlab

from shapecorr import load, transfer_landmarks
from shapecorr.formats.meshes.writing import write_mesh
from tests import shapes

NAMES = "femur_SCALED", "LM=2", "a CURVES b", "plain"  # geomorph searches each line for its keys
READ = """x <- geomorph::readland.tps("out/all.tps", specID="ID", readcurves=TRUE, warnmsg=FALSE)
cat(dim(x), aperm(x, c(2, 1, 3)))"""


def main() -> None:
    vertices, faces = shapes.creature(0, 8)
    rows = [" ".join(map(str, point)) for point in vertices[::100]]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_mesh("template.ply", vertices, faces)
        lines = "LM3=4", *rows[:4], "CURVES=1", "POINTS=3", *rows[4:], "ID=template"
        Path("template.tps").write_text("\n".join(lines) + "\n")
        for seed, name in enumerate(NAMES):
            write_mesh(f"in/{name}.ply", *shapes.moved((vertices, faces), seed))
        found = transfer_landmarks("template.ply", "template.tps", "in", output="out").specimens

        answer = subprocess.run(["Rscript", "-e", READ], capture_output=True, check=True, text=True)
        numbers = np.array(answer.stdout.split(), float)
        assert numbers[:3].tolist() == [7, 3, len(NAMES)]
        ours = [row.points for row in sorted(found, key=lambda row: row.target.name.casefold())]
        np.testing.assert_allclose(np.sort(numbers[3:]), np.sort(ours, axis=None), atol=1e-4)
        print(f"geomorph reads {len(NAMES)} specimens, with 4 landmarks and a curve of 3 points.")

        vertices[5] = np.nan
        for suffix in ".ply", ".obj", ".off":
            write_mesh(path := f"holed{suffix}", vertices, faces)
            (meshes := pymeshlab.MeshSet()).load_new_mesh(path)
            theirs, known = meshes.current_mesh().vertex_matrix(), np.arange(len(vertices)) != 5
            np.testing.assert_allclose(theirs[known], load(path).vertices[known], atol=1e-6)
        print("MeshLab keeps every vertex in its place, beside one that has no position.")


if __name__ == "__main__":
    main()
