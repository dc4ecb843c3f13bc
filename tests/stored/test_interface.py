"""What is public stays for good, so interface.txt changes only on purpose.

`python -m tests.stored.test_interface > tests/stored/interface.txt` writes it again.
"""

import inspect
from importlib import import_module
from pathlib import Path

from typer.main import get_command

from shapecorr.cli import app


def python_names():
    for package in "shapecorr", "shapecorr.core", "shapecorr.matching", "shapecorr.visualization":
        module = import_module(package)
        for name in module.__all__:
            thing = getattr(module, name)
            is_error = inspect.isclass(thing) and issubclass(thing, Exception)
            yield f"{package}.{name}{'' if is_error else parameters(thing)}"


def parameters(thing):
    bare = {"annotation": inspect.Parameter.empty, "default": inspect.Parameter.empty}
    given = inspect.signature(thing).parameters.values()
    return inspect.Signature([each.replace(**bare) for each in given])


def commands(command, name):
    yield " ".join([name, *(o for p in command.params for o in (*p.opts, *p.secondary_opts))])
    for word, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{name} {word}")


def interface():
    return [*python_names(), *commands(get_command(app), "shapecorr")]


def test_the_public_names_are_those_that_we_mean_to_keep():
    assert interface() == Path(__file__).with_name("interface.txt").read_text().splitlines()


if __name__ == "__main__":
    print(*interface(), sep="\n")
