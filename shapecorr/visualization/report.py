"""The parts of a report: one page with no script, which holds its pictures. Text stays text."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from shapecorr.formats.tables.spreadsheet import one_line

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; margin: 2em }
body > p { max-width: 52em; margin: .6em 0 } body > img { margin: .6em 0; max-width: 100% }
main { display: flex; flex-wrap: wrap; gap: 1em }
article { border: 1px solid #ccc; border-top: 5px solid #e8960c; border-radius: 4px;
  padding: 0 1em 1em; width: min-content; min-width: 19em; overflow-wrap: anywhere }
.reliable { border-top-color: #4a9c5d } .failed { border-top-color: #c8313b }
.template { border-top-color: #888 }
h3 { margin: .6em 0 .2em } p { margin: .2em 0 } img { display: block; margin: .6em auto 0 }
article img { max-width: 38em }
ol { columns: 18em; flex: 1 1 18em; margin: 0; padding: 0; list-style-position: inside;
  overflow-wrap: anywhere }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15em .8em; text-align: right; border-bottom: 1px solid #e3e5e9 }
tr > :first-child { text-align: left }
"""


class Card(NamedTuple):
    name: str
    kind: str  # "template", "reliable", "failed", or a word for what is doubtful
    remarks: list[str]
    picture: bytes = b""


def document(title: str, *parts: str) -> str:
    body = "\n".join(parts)
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{text(title.partition(":")[0])}</title>
<style>{STYLE}</style>
<h1>{text(title)}</h1>
{body}
</html>
"""


def heading(words: str, level: int = 2) -> str:
    return f"<h{level}>{text(words)}</h{level}>"


def paragraph(words: str) -> str:
    return f"<p>{text(words)}</p>"


def image(png: bytes, description: str) -> str:
    return f'<img alt="{text(description)}" src="data:image/png;base64,{b64encode(png).decode()}">'


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header."""
    lines = (
        "<tr>" + "".join(f"<{tag}>{text(cell)}</{tag}>" for cell in row) + "</tr>"
        for index, row in enumerate(rows)
        for tag in ["td" if index else "th"]
    )
    return "<table>" + "\n".join(lines) + "</table>"


def cards(shown: Iterable[Card]) -> str:
    return f"<main>{''.join(map(article, shown))}</main>"


def article(card: Card) -> str:
    parts = heading(card.name, 3), *map(paragraph, card.remarks)
    picture = image(card.picture, "Both sides, with the landmarks") * bool(card.picture)
    return f'\n<article class="{card.kind}">{"".join(parts)}{picture}</article>'


def text(words: str) -> str:
    return escape(one_line(words))
