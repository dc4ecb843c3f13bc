"""Arguments and printing. Commands import their workflow late, so that --help is quick."""

import gc
import os
import sys
from typing import Annotated

import typer

from shapecorr import __version__
from shapecorr.cli import (
    atlas,
    attributes,
    cache,
    evaluate,
    graph,
    info,
    landmarks,
    match,
    morphs,
    rangemaps,
    register,
    rig,
    study,
    texture,
    train,
    view,
)

YOUNG_OBJECTS = 50_000  # between two collections of garbage

app = typer.Typer(
    name="shapecorr", no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
transfer = typer.Typer(no_args_is_help=True, help="Carry data from one shape to another.")
transfer.command()(texture.texture)
transfer.command()(attributes.attributes)
transfer.command()(landmarks.landmarks)
transfer.command()(rig.rig)
transfer.command()(morphs.morphs)
app.command()(match.match)
app.command()(match.judge)
app.add_typer(transfer, name="transfer")
app.command()(register.register)
app.command()(atlas.atlas)
app.command()(study.fit)
app.command()(study.compare)
app.command()(atlas.validate)
app.command()(view.view)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(rangemaps.rangemaps)
app.command()(graph.graph)
app.command()(info.info)
app.command()(cache.cache)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"shapecorr {__version__}")
        raise typer.Exit


@app.callback()
def _shapecorr(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find, for every point of one 3D shape, the same point on another."""


def main() -> None:
    # The libraries make many lasting objects. Searching those for garbage as they load,
    # and again on leaving, would take a fifth of a match's time.
    gc.set_threshold(YOUNG_OBJECTS)
    # Matching holds BLAS to one thread, and Apple's Accelerate can be told so only before it loads.
    if sys.argv[1:2] not in (["train"], ["graph"]):
        os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")
    try:
        app(prog_name="shapecorr")
    finally:
        gc.freeze()
