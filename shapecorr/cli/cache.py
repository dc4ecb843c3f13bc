from typing import Annotated

from typer import Option

from shapecorr.cli import options
from shapecorr.cli.console import reporting, show


def cache(
    clear: Annotated[bool, Option("--clear", help="Delete its entries.")] = False,
    as_json: options.Json = False,
) -> None:
    """Show or clear the cache of descriptors and patches."""
    with reporting():
        from shapecorr.workflows.cache import cache

        facts = cache(clear=clear)
    sizes = f"{facts['bytes'] / 1e9:.2f} of {facts['capacity'] / 1e9:g} GB"
    show(facts, f"{facts['folder']}: {facts['entries']:,} entries, {sizes}.", as_json)
