"""Keep a sample of each stored format for the tests: python -m tools.stored_samples FOLDER

Run it once for each new format or recipe version, into a new folder under tests/stored. The
networks are tiny and trained on the tests' own creature. Beside each lies the map that it gives.
With --only, the folder holds a map, and those of the samples that are named.
"""

import argparse
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import shapecorr
from shapecorr.models import atlas
from shapecorr.models.model import PairModel
from shapecorr.models.multiscale import MultiscaleNet
from shapecorr.models.pair.module import PairModule
from shapecorr.models.vertex_inputs import Recipe, choose_recipe
from shapecorr.training import fine_tuning, multiscale_task, vertex_design, vertex_task
from tests import shapes

LABELS, PAIR_WIDTH, VERTEX_WIDTH = 128, 16, 8
SMALL_MULTISCALE_NET = partial(
    MultiscaleNet, widths=(16, 16, 16), blocks_down=(1, 1), blocks_up=(1, 1), bottom_blocks=1
)
ON_MESHES, ON_VIEWS = ("monet", "gcnn", "acnn", "multiscale"), ("monet", "cnn-depth", "cnn-shot")
SAMPLES = ("checkpoint", "pair", *dict.fromkeys(ON_MESHES + ON_VIEWS))


def wide_recipe(arch: str, unit: float | None) -> Recipe:
    """The usual ball holds no neighbour on a mesh this coarse."""
    return choose_recipe(arch, unit)._replace(shot_radius=0.3)


def keep_model(collection: Path, arch: str, source: Path) -> None:
    model = source.with_name(f"{source.stem}_{arch}.safetensors")
    # Until the multiscale network has learned, ties in the sampling decide its answers.
    steps = 4000 if arch == "multiscale" else 120
    shapecorr.train(collection, output=model, arch=arch, steps=steps, batch=1)
    found = shapecorr.match(source, source.with_name("reference.ply"), model=model, refine=False)
    found.save(model.with_suffix(".txt"))


def keep_pair_model(source: Path) -> None:
    """A narrow network stands in for the shipped one, and has everything to learn."""
    with (
        TemporaryDirectory() as scratch,
        patch.multiple(
            fine_tuning, load_model=lambda _: PairModel(PairModule(PAIR_WIDTH)), RATE=1e-2
        ),
    ):
        keep_model(shapes.write_poses(Path(scratch), 5, 3), "pair", source)


def keep_checkpoint(folder: Path) -> None:
    """Of the first of three steps, with the network at its real size: a checkpoint names none."""

    def interrupt(stage: str, done: float, remark: str) -> None:
        if stage == "training" and done > 0.5:
            raise KeyboardInterrupt

    poses = shapes.write_poses(folder / "poses", 3, 3)
    with suppress(KeyboardInterrupt):
        shapecorr.train(poses, output=folder / "unfinished", steps=3, progress=interrupt)


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.stored_samples", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--only", nargs="+", default=SAMPLES, choices=SAMPLES)
    arguments = parser.parse_args()
    (folder := arguments.folder).mkdir(parents=True)
    reference = shapes.write_ply(folder / "reference.ply", *shapes.creature(0, 3))
    mesh = shapes.write_ply(folder / "mesh.ply", *shapes.shuffled(shapes.creature(1, 3))[0])
    if "pair" in arguments.only:
        keep_pair_model(mesh)
    shapecorr.match(mesh, reference).save(folder / "map.npz")
    shapecorr.load_map(folder / "map.npz").save(folder / "map.txt")
    if "checkpoint" in arguments.only:
        keep_checkpoint(folder)
    with (
        TemporaryDirectory() as scratch,
        patch.object(vertex_task, "WIDTH", VERTEX_WIDTH),
        patch.object(vertex_design, "choose_recipe", wide_recipe),
        patch.multiple(multiscale_task, MultiscaleNet=SMALL_MULTISCALE_NET, LABELS=LABELS),
        patch.object(atlas, "LABELS", LABELS),
    ):
        poses, views = shapes.write_poses(Path(scratch, "poses"), 5, 3), Path(scratch, "views")
        for arch in set(ON_MESHES).intersection(arguments.only):
            keep_model(poses, arch, mesh)
        shapecorr.rangemaps(poses, output=views, views=2, resolution=(48, 48))
        view = min(views.rglob("*.png"))
        shutil.copyfile(view, folder / "view.png")
        shutil.copyfile(view.with_suffix(".camera.json"), folder / "view.camera.json")
        for arch in set(ON_VIEWS).intersection(arguments.only):
            keep_model(views, arch, folder / "view.png")


if __name__ == "__main__":
    main()
