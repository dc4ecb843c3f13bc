"""A message may advise only options of the command that prints it, or must name another command.

Which messages a command can print is worked out from the source: those in every definition that its
function refers to, directly or not.
"""

import ast
import re
from functools import cache
from pathlib import Path

import pytest
from typer.main import get_command

from shapecorr.cli import app

ROOT = Path(__file__).parents[1]
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
# Their messages are about an option that was given, so a command without it cannot print them.
ONLY_IF_GIVEN = "check_options", "refuse_depth_image", "ViewLabeller"


def leaves(command, name=""):
    if not hasattr(command, "commands"):
        return {name.strip(): command}
    inner = (leaves(each, f"{name} {word}") for word, each in command.commands.items())
    return {name: leaf for each in inner for name, leaf in each.items()}


COMMANDS = leaves(get_command(app))
OPTIONS = {
    name: {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
    for name, command in COMMANDS.items()
}


@cache
def scope(module):
    """Each name of a module: the node that defines it, or the module and name that it imports."""
    path = ROOT / module.replace(".", "/")
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    if not (module.startswith("shapecorr") and path.exists()):
        return {}
    names = {}
    for node in ast.parse(path.read_text("utf-8")).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names[node.name] = node
        elif isinstance(node, ast.Assign):
            targets = (each for target in node.targets for each in ast.walk(target))
            names |= {each.id: node.value for each in targets if isinstance(each, ast.Name)}
        elif isinstance(node, ast.ImportFrom):
            names |= imported(node)
    return names


def imported(node):
    return {each.asname or each.name: (node.module, each.name) for each in node.names}


def running(node):
    """The nodes within, less annotations and docstrings."""
    yield node
    for field, value in ast.iter_fields(node):
        for each in value if isinstance(value, list) else [value]:
            is_docstring = isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant)
            if isinstance(each, ast.AST) and field not in ("annotation", "returns"):
                yield from () if is_docstring else running(each)


@cache
def contents(module, name):
    """The texts of a definition, and the definitions that it refers to."""
    node = scope(module).get(name)
    if not isinstance(node, ast.AST):
        return [], [node] if node else []
    texts, uses, pieces = [], [], set()
    for each in running(node):
        match each:
            case ast.JoinedStr(values):
                pieces.update(values)
                texts.append(
                    "".join(v.value if isinstance(v, ast.Constant) else "_" for v in values)
                )
            case ast.Constant(str(text)) if each not in pieces:
                texts.append(text)
            case ast.ImportFrom():
                uses += imported(each).values()
            case ast.Attribute(ast.Name(owner), attribute):
                if isinstance(origin := scope(module).get(owner), tuple):
                    uses.append((".".join(origin), attribute))
            case ast.Name(used):
                uses.append((module, used))
    return texts, uses


def messages(command):
    function = command.callback
    pending, seen = [(function.__module__, function.__name__)], set()
    while pending:
        if (definition := pending.pop()) not in seen:
            seen.add(definition)
            texts, uses = contents(*definition)
            pending += uses
            yield from ((".".join(definition), text) for text in texts if " " in text)


def lacking(text, command):
    """The options that a text advises, and that neither this command has nor one that it names."""
    named = [name for name in COMMANDS if re.search(rf"'(shapecorr )?{name}\b|{name} --", text)]
    return set(OPTION.findall(text)).difference(*(OPTIONS[name] for name in (command, *named)))


@pytest.mark.parametrize("name", COMMANDS)
def test_advice_can_be_followed(name):
    found = [(where, text) for where, text in messages(COMMANDS[name]) if lacking(text, name)]
    assert [each for each in found if not each[0].endswith(ONLY_IF_GIVEN)] == []


def test_the_search_reaches_the_readers_and_knows_each_commands_options():
    (advice,) = {text for _, text in messages(COMMANDS["evaluate"]) if "--intrinsics fx" in text}
    assert not lacking(advice, "evaluate")
    assert lacking(advice.replace("'shapecorr match'", "it"), "evaluate") == {"--intrinsics"}
