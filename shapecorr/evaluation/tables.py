"""Scores as CSV, Markdown and LaTeX. Names come from users' files, and stay text in each."""

import re
from collections.abc import Iterable, Sequence

from shapecorr.datasets.folders import shape_names
from shapecorr.evaluation.scores import CURVE_ERRORS, THRESHOLDS, Scores, within
from shapecorr.formats.tables.spreadsheet import as_text, csv_text

EXTRAS = {
    "mean_error_flips_forgiven": "Flips forgiven",
    "overlap_iou": "Overlap IoU",
    "folded": "Folded",
    "distortion": "Distortion",
}
OF_THE_TRUE_MAP = ("true_folded", "true_distortion")  # the same for every method, so in no table
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # else options of a preceding \\
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def pairs_csv(results: Sequence[Scores]) -> str:
    header = ["name", "refined", "source", "target", "mean_error", "exact"]
    header += [*(f"within_{limit}" for limit in THRESHOLDS), "reliable", "seconds", "failure"]
    extras = _extras(results, [*EXTRAS, *OF_THE_TRUE_MAP])
    names = shape_names(end for s in results for p in s.pairs for end in (p.source, p.target))
    rows = (
        [
            *(scores.name, scores.refined, names[pair.source], names[pair.target]),
            *(pair.mean_error, pair.exact, *within(pair.curve).values()),
            *(pair.reliable, pair.seconds, pair.failure),
            *map(pair.extras.get, extras),
        ]
        for scores in results
        for pair in scores.pairs
    )
    return _csv([[*header, *extras], *rows])


def curves_csv(results: Sequence[Scores]) -> str:
    header = ["error", *(scores.label for scores in results)]
    return _csv([header, *zip(CURVE_ERRORS, *(scores.curve for scores in results), strict=True)])


def markdown_table(results: Sequence[Scores], caption: str) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text)

    header, *body = ([escaped(cell) for cell in row] for row in _cells(results))
    rule = [":--", *["--:"] * (len(header) - 1)]
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *body)]
    return "\n".join([*lines, "", escaped(printable(caption)), ""])


def latex_table(results: Sequence[Scores], caption: str) -> str:
    cells = _cells(results)
    header, *body = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in cells)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\begin{{tabular}}{{l{'r' * (len(cells[0]) - 1)}}}",
        *(r"\hline", header, r"\hline", *body, r"\hline"),
        r"\end{tabular}",
        rf"\caption{{{printable(caption).translate(_LATEX)}}}",
        r"\end{table}",
    ]
    return "\n".join([*lines, ""])


def plain_table(results: Sequence[Scores], caption: str) -> str:
    cells = _cells(results)
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in cells]
    return "\n".join([*lines, "", printable(caption)])


def printable(text: str) -> str:
    """File names may hold line breaks, and bytes that are no text."""
    return "".join(character if character.isprintable() else "?" for character in text)


def _extras(results: Sequence[Scores], names: Iterable[str]) -> list[str]:
    return [name for name in names if any(name in scores.extras for scores in results)]


def _cells(results: Sequence[Scores]) -> list[list[str]]:
    extras = _extras(results, EXTRAS)
    header = ["Method", "Pairs", "Failed", "Mean error", *(EXTRAS[name] for name in extras)]
    rows = [[*header, "Exact", *(f"<={limit}" for limit in THRESHOLDS)]]
    for scores in results:
        facts = scores.summary()
        shares = [facts["exact"], *facts["within"].values()]
        rows.append(
            [
                *(printable(scores.label), str(facts["pairs"]), str(facts["failed"])),
                f"{facts['mean_error']:.2f}",
                *(f"{facts[name]:.2f}" if name in facts else "n/a" for name in extras),
                *("n/a" if share is None else f"{share:.1f}" for share in shares),
            ]
        )
    return rows


def _csv(rows: Iterable[Sequence[object]]) -> str:
    return csv_text([*map(_csv_cell, row)] for row in rows)


def _csv_cell(value: object) -> str:
    if isinstance(value, str):
        return as_text(printable(value))
    if isinstance(value, float):
        return f"{value:.6g}"
    return "" if value is None else str(value).lower()
