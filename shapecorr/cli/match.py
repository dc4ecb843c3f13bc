from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from shapecorr.cli import options
from shapecorr.cli.console import (
    FAILED,
    UNRELIABLE,
    is_doubted,
    reporting,
    show,
    tell,
    tell_how_to_pin,
    warn,
)
from shapecorr.errors import InputError


@options.matching()
def match(
    source: Annotated[Path, Argument(help="A mesh, cloud or depth PNG. The map starts here.")],
    targets: Annotated[list[Path], Argument(help="One shape, several, or a folder of them.")],
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            help="MAP.npz or MAP.txt; a folder for several targets. "
            "Default: SOURCE__TARGET.npz, or the folder 'maps'.",
        ),
    ] = None,
    *,
    matching: options.Matching,
    features: Annotated[
        tuple[Path, Path] | None,
        Option(
            metavar="FILE FILE",
            help="Values to follow as colour is: for the source and for the target, a NumPy or CSV "
            "file with a row for each vertex.",
        ),
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    strict: options.Strict = False,
    as_json: options.Json = False,
) -> None:
    """Find each vertex of SOURCE on one target or many."""
    matching |= {"features": features}
    if len(targets) == 1 and not targets[0].is_dir() and not scheduler:
        trusted = _match_one(source, targets[0], output, matching, as_json)
    else:
        settings = matching | {"workers": workers, "scheduler": scheduler}
        trusted = _match_several(source, targets, output or Path("maps"), settings, as_json)
    if strict and not trusted:
        raise typer.Exit(UNRELIABLE)


def judge(
    source: Annotated[Path, Argument(help="A mesh, cloud or depth PNG. The map starts here.")],
    target: Annotated[Path, Argument(help="The shape that it leads to.")],
    map: Annotated[Path, Argument(help="MAP.npz, or MAP.txt with a target vertex a line, from 0.")],
    output: Annotated[
        Path | None,
        Option("-o", "--output", help="Also write the map, with its confidence, to this .npz."),
    ] = None,
    intrinsics: options.Intrinsics = None,
    label: options.Label = None,
    strict: options.Strict = False,
    as_json: options.Json = False,
) -> None:
    """Say whether a map from SOURCE to TARGET can be trusted. It may come from any program."""
    with reporting():
        from shapecorr.formats.output import check_output
        from shapecorr.workflows.match import judge

        if output:
            if output.suffix.lower() != ".npz":
                raise InputError(f"{output}: only a .npz file holds a verdict. Use that suffix.")
            check_output(output, [source, target, map])
        result = judge(source, target, map, intrinsics=intrinsics, label=label)
        if output:
            result.save(output)
    facts = {"source": source, "target": target, "map": map, "output": output} | result.summary()
    show(facts, f"{map}: {_described(facts)}" + f"\nWrote {output}." * bool(output), as_json)
    if is_doubted(facts):
        tell("note: to mend the map with pins, give 'shapecorr match' --initial and --pins.")
    if strict and is_doubted(facts):
        raise typer.Exit(UNRELIABLE)


def _match_one(
    source: Path, target: Path, output: Path | None, matching: options.Matching, as_json: bool
) -> bool:
    with reporting():
        from shapecorr.formats.maps import check_map_suffix, map_name
        from shapecorr.formats.output_folder import DefaultName, OutputFile
        from shapecorr.workflows.given_map import files_named
        from shapecorr.workflows.match import match

        path: Path | str = (output := output or Path())
        if output.is_dir() or not output.suffix:
            path = DefaultName(output := output / map_name(source, target))
        check_map_suffix(output)
        features = matching["features"] or ()
        outputs = OutputFile(path, files_named(source, target, *matching.values(), *features))
        result = match(source, target, **matching)
        with outputs:
            result.save(outputs.draft(outputs.name))
    if not result.reliable:
        warn(f"the map is unreliable: {result.reason}")
    facts = {"source": source, "target": target, "output": output} | result.summary()
    show(facts, f"Wrote {output}: {_described(result.summary())}", as_json)
    return not is_doubted(facts)


def _match_several(
    source: Path, targets: list[Path], output: Path, settings: dict[str, Any], as_json: bool
) -> bool:
    with reporting("Run the same command to go on.") as progress:
        if features := settings.pop("features"):
            raise InputError(f"{features[1]}: features belong to one target. Name a single one.")
        for name, what in ("pins", "pins belong"), ("initial", "an initial map belongs"):
            if path := settings.pop(name):
                raise InputError(f"{path}: {what} to one pair of shapes. Name a single target.")
        from shapecorr.workflows.match_many import match_many

        items = match_many(source, targets, output=output, progress=progress, **settings)
    lines = []
    for item in items:
        if item["error"]:
            tell(f"error: {item['error']}")
            continue
        lines.append(
            f"{'Kept' if item['resumed'] else 'Wrote'} {item['output']}: {_described(item)}"
        )
        if not item["reliable"]:
            warn(f"the map to {item['target']} is unreliable: {item['reason']}")
    if any(is_doubted(item) for item in items if not item["error"]):
        tell_how_to_pin()
    show({"source": source, "output": output, "maps": items}, "\n".join(lines), as_json)
    if any(item["error"] for item in items):
        raise typer.Exit(FAILED)
    return not any(map(is_doubted, items))


def _described(facts: dict[str, Any]) -> str:
    origin = "" if facts["method"] == "given" else f", from the {facts['method']} start"
    sentences = [
        f"{facts['matched']:,} of {facts['vertices']:,} vertices matched{origin}.",
        f"{'Reliable' if facts['reliable'] else 'UNRELIABLE'}: {facts['reason']}",
    ]
    if facts["reliable"] and facts["expected_error"] and not facts["transform"]:
        sentences += [f"Expected error: {facts['expected_error']:.2g}, in the target's units."]
    sentences += facts["caveats"]
    if rows := facts["transform"]:
        sentences += [
            f"Rigid, to within {facts['residual']:.2g} RMS. From the source to the target:",
            *("".join(f"{entry:>15.8g}" for entry in row) for row in rows[:3]),
        ]
    return "\n".join(sentences)
