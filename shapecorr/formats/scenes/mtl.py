"""Wavefront material libraries: the diffuse colour or image of each material."""

import re
from pathlib import Path

from shapecorr.errors import InputError
from shapecorr.formats.meshes.words import plain_text
from shapecorr.formats.scenes.appearance import GRAY, Paint, Wrap
from shapecorr.formats.scenes.companions import find_companion
from shapecorr.formats.scenes.images import to_linear

_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
_OPTION = re.compile(
    rf"-(s|o|t|mm|bm|boost|texres)((?:\s+{_NUMBER}(?=\s)){{1,3}})\s+"
    r"|-(clamp|blendu|blendv|cc|imfchan|type|colorspace)\s+(\S+)\s+",
    re.IGNORECASE,
)


def plain_paint(color: list[float]) -> Paint:
    return Paint(tint=(*to_linear(color).tolist(), 1))


UNPAINTED = plain_paint([level / 255 for level in GRAY[:3]])


def read_mtl(path: Path) -> dict[str, Paint]:
    """By name. An image takes the place of Kd, which exporters leave at black or grey beside it."""
    paints: dict[str, Paint] = {}
    name = None
    for number, line in enumerate(_text(path).split("\n"), start=1):
        keyword, rest = [*line.split(maxsplit=1), "", ""][:2]
        keyword, rest = keyword.lower(), rest.strip()
        if keyword == "newmtl":
            name = rest
            paints[name] = UNPAINTED
        elif name is None:
            continue
        elif keyword == "map_kd" and rest:
            paints[name] = _image_paint(rest, path.parent)
        elif keyword == "kd" and paints[name].image is None:
            levels = rest.partition("#")[0].strip()
            if not re.fullmatch(rf"{_NUMBER}((\s+{_NUMBER}){{2,3}})?", levels):
                raise InputError(
                    f"line {number} of {path} ({line.strip()[:60]!r}) is not a colour. "
                    "Write it as 'Kd red green blue'."
                )
            paints[name] = plain_paint((_numbers(levels) * 3)[:3])
    if not paints:
        raise InputError(
            f"its material library {path} has no 'newmtl' line in ASCII or UTF-8. "
            "Export the mesh again, or pass --checker."
        )
    return paints


def as_name(text: bytes) -> str:
    """Bytes that are not UTF-8 are kept, so that a file with that name is still found."""
    return text.decode(errors="surrogateescape").strip()


def uncommented(text: str) -> str:
    """A hash may belong to a name, as in 'Material #25', but not with a space after it."""
    return re.sub(r"\s#\s.*", "", text).strip()


def _text(path: Path) -> str:
    try:
        if not path.is_file():
            raise InputError(
                f"its material library {path} is missing. Put it there, or pass --checker."
            )
        return plain_text(path.read_bytes()).decode(errors="surrogateescape")
    except OSError as error:
        raise InputError(
            f"its material library {path} cannot be read ({error.strerror}). Check its permissions."
        ) from None


def _image_paint(statement: str, folder: Path) -> Paint:
    """Options come first, and all that follows is the file's name, spaces and all."""
    options = {}
    while option := _OPTION.match(statement):
        options[(option[1] or option[3]).lower()] = option[2] or option[4]
        statement = statement[option.end() :]
    wrap = Wrap.CLAMP if options.get("clamp", "").lower() == "on" else Wrap.REPEAT
    return Paint(
        find_companion(uncommented(statement), folder),
        wrap=(wrap, wrap),
        scale=(*_numbers(options.get("s", "")), 1, 1)[:2],
        offset=(*_numbers(options.get("o", "")), 0, 0)[:2],
    )


def _numbers(text: str) -> list[float]:
    return [float(word.replace(",", ".")) for word in text.split()]
