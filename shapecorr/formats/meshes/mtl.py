"""Wavefront material libraries: the colour, opacity and other maps of each material."""

import re
from collections.abc import Iterator
from pathlib import Path

from shapecorr.errors import InputError
from shapecorr.formats.materials.appearance import UNPAINTED, Paint, Wrap
from shapecorr.formats.materials.companions import find_companion, read_companion
from shapecorr.formats.meshes.words import plain_text
from shapecorr.formats.tables.rows import NUMBER, is_number, number

# Each kind of map: the keyword of its plain value, those of its image, and how it is read.
MAPS = {
    "normal": ("", ("map_Bump", "norm", "bump"), Paint(pivot=0.5)),
    "roughness": ("Pr", ("map_Pr",), Paint(pivot=0, channel=0)),
    "metalness": ("Pm", ("map_Pm",), Paint(pivot=0, channel=0)),
    "occlusion": ("", ("map_ao",), Paint(pivot=1, channel=0)),
    "emission": ("Ke", ("map_Ke",), Paint()),
}
_MAP = re.compile(r"map_\w+|bump|disp|decal|norm|refl")
_LEVELS = re.compile(rf"{NUMBER}((\s+{NUMBER}){{2,3}})?")
_OPTION = re.compile(
    rf"-(s|o|t|mm|bm|boost|texres)((?:\s+{NUMBER}(?=\s)){{1,3}})\s+"
    r"|-(clamp|blendu|blendv|cc|imfchan|type|colorspace)\s+(\S+)\s+",
    re.IGNORECASE,
)


def read_mtl(path: Path) -> dict[str, Paint]:
    """By name. An image takes the place of Kd, which exporters leave at black or grey beside it.

    Kd is linear, as Blender has it. Tr is passed over: some programs mean d by it, and some 1 - d.
    """
    paints: dict[str, Paint] = {}
    name = None
    for line, keyword, rest in _statements(path):
        if keyword == "newmtl":
            paints[name := rest] = UNPAINTED
        if name is None:
            continue
        paint, levels = paints[name], rest.partition("#")[0].strip()
        if keyword == "map_kd" and rest:
            own = _image_paint(rest, path.parent)
            paint = own._replace(
                tint=(1, 1, 1, paint.tint[3]), opacity=paint.opacity, maps=paint.maps
            )
        elif keyword == "map_d" and rest:
            paint = paint._replace(opacity=_image_and_options(rest, path.parent)[0])
        elif keyword == "d" and is_number(levels):
            paint = paint._replace(tint=(*paint.tint[:3], number(levels)))
        elif keyword == "kd" and paint.image is None:
            if not _LEVELS.fullmatch(levels):
                raise InputError(
                    f"line {line} of {path} ('Kd {rest[:60]}') is not a colour. "
                    "Write it as 'Kd red green blue'."
                )
            paint = paint._replace(tint=(*(_numbers(levels) * 3)[:3], paint.tint[3]))
        paints[name] = _with_map(paint, keyword, rest, path.parent)
    if not paints:
        raise InputError(
            f"its material library {path} has no 'newmtl' line in ASCII or UTF-8. "
            "Export the mesh again."
        )
    return paints


def _with_map(paint: Paint, keyword: str, rest: str, folder: Path) -> Paint:
    maps, levels = dict(paint.maps), rest.partition("#")[0].strip()
    for kind, (plain, images, reading) in MAPS.items():
        if rest and keyword in map(str.lower, images):
            maps[kind] = reading._replace(image=_image_and_options(rest, folder)[0])
        elif keyword == plain.lower() and kind not in maps and _LEVELS.fullmatch(levels):
            tint = (_numbers(levels) * 3)[:3]
            maps |= {kind: reading._replace(tint=(*tint, 1))} if any(tint) or plain == "Pr" else {}
    return paint._replace(maps=tuple(maps.items()))


def images_of(library: Path) -> list[Path]:
    """All that it names, for any purpose."""
    named = [rest for _, keyword, rest in _statements(library) if _MAP.fullmatch(keyword) and rest]
    return [_image_and_options(rest, library.parent)[0] for rest in named]


def uncommented(text: str) -> str:
    """A hash may belong to a name, as in 'Material #25', but not with a space after it."""
    return re.sub(r"\s#\s.*", "", text).strip()


def _statements(path: Path) -> Iterator[tuple[int, str, str]]:
    """The number of each line, its keyword in lower case, and the rest."""
    text = plain_text(read_companion(path, "material library")).decode(errors="surrogateescape")
    for line, statement in enumerate(text.split("\n"), start=1):
        keyword, rest = [*statement.split(maxsplit=1), "", ""][:2]
        yield line, keyword.lower(), rest.strip()


def _image_and_options(statement: str, folder: Path) -> tuple[Path, dict[str, str]]:
    """Options come first, and all that follows is the file's name, spaces and all."""
    options = {}
    while option := _OPTION.match(statement):
        options[(option[1] or option[3]).lower()] = option[2] or option[4]
        statement = statement[option.end() :]
    return find_companion(uncommented(statement), folder), options


def _image_paint(statement: str, folder: Path) -> Paint:
    image, options = _image_and_options(statement, folder)
    wrap = Wrap.CLAMP if options.get("clamp", "").lower() == "on" else Wrap.REPEAT
    scale = (*_numbers(options.get("s", "")), 1, 1)[:2]
    offset = (*_numbers(options.get("o", "")), 0, 0)[:2]
    return Paint(image, wrap=(wrap, wrap), scale=scale, offset=offset)


def _numbers(text: str) -> list[float]:
    return [*map(number, text.split())]
