"""The parts of a report: one page that holds its pictures and its code. Text stays text."""

from base64 import b64encode
from collections.abc import Collection, Iterable, Sequence
from html import escape
from string import Template
from typing import Any, NamedTuple

import numpy as np

from shapecorr.formats.tables.spreadsheet import one_line
from shapecorr.visualization.page import part

LONG_CELL = 24  # characters, beyond which it wraps


class Card(NamedTuple):
    name: str
    kind: str  # "template", "reliable", "failed", or a word for what is doubtful
    remarks: list[str]
    pictures: Sequence[bytes] = ()  # of its front and its back


class Column(NamedTuple):
    heading: str
    cells: Collection[Any]  # text, or numbers that are None or NaN where unknown
    format: str = ""  # of numbers, as in an f-string


class Statistic(NamedTuple):
    name: str
    value: str
    grade: str  # "good", "fair" or "poor"; empty if the value is unknown
    meaning: str


def document(title: str, *parts: str, scripts: Sequence[str] = ()) -> str:
    return Template(part("report.html")).substitute(
        kind=text(title.partition(":")[0]),
        style=part("report.css"),
        title=text(title),
        body="\n".join(parts),
        scripts="\n".join(map(part, ("dom.js", "tables.js", *scripts))),
    )


def heading(words: str, level: int = 2) -> str:
    return f"<h{level}>{text(words)}</h{level}>"


def paragraph(words: str) -> str:
    return f"<p>{text(words)}</p>"


def notice(title: str, messages: Iterable[object], kind: str = "doubtful") -> str:
    """A box that the reader should not miss; nothing if there is no message."""
    items = [f"<li>{text(str(each))}</li>" for each in messages if each]
    counted = f"{title} ({len(items)})" if len(items) > 1 else title
    box = f'<aside data-kind="{kind}">{heading(counted, 3)}<ul>{"".join(items)}</ul></aside>'
    return box if items else ""


def image(png: bytes, description: str) -> str:
    return f'<img alt="{text(description)}" src="data:image/png;base64,{b64encode(png).decode()}">'


def table(*columns: Column, kinds: Sequence[str] = ()) -> str:
    """A click on a heading sorts it. Each row has one of the `kinds`, as a card has."""
    header = "".join(
        f"<th{' data-numbers' * bool(each.format)}><button>{text(each.heading)}</button></th>"
        for each in columns
    )
    cells = ([_cell(cell, each.format) for cell in each.cells] for each in columns)
    starts = [f'<tr data-kind="{kind}">' for kind in kinds] or ["<tr>"] * len(columns[0].cells)
    body = "".join(f"\n{''.join(row)}</tr>" for row in zip(starts, *cells, strict=True))
    return f'<div class="table"><table><thead><tr>{header}</tr></thead>{body}</table></div>'


def statistics(shown: Iterable[Statistic]) -> str:
    return f"<dl>{''.join(map(_entry, shown))}</dl>"


def cards(shown: Iterable[Card]) -> str:
    return f'<div class="cards">{"".join(map(_article, shown))}</div>'


def text(words: str) -> str:
    return escape(one_line(words))


def _cell(value: Any, format: str) -> str:
    if not format and len(value) > LONG_CELL:
        return f'<td class="long">{text(value).replace("_", "_<wbr>")}</td>'
    if not format:
        return f"<td>{text(value)}</td>"
    if value is None or not np.isfinite(value):
        return "<td></td>"
    return f'<td data-number="{value:.7g}">{f"{value:{format}}".rstrip(".")}</td>'


def _entry(statistic: Statistic) -> str:
    name, value, grade, meaning = map(text, statistic)
    graded = f"<strong>{value}, {grade}</strong>" if grade else f"<strong>{value}</strong>"
    return f'\n<div data-kind="{grade}"><dt>{name}</dt><dd>{graded}{meaning}</dd></div>'


def _article(card: Card) -> str:
    words = heading(card.name, 3) + "".join(map(paragraph, card.remarks))
    pictures = "".join(map(image, card.pictures, ("The front", "The back")))
    return f'\n<article data-kind="{card.kind}">{words}<div>{pictures}</div></article>'
