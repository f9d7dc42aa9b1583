"""Tables as files: CSV, Markdown and LaTeX. Whatever a cell holds stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from chinchon_env.plumbing import AnyPath, printable, replacing

from ._report import Grid

_IN_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_IN_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
_IN_LATEX |= {sign: f"\\{sign}" for sign in "&%$#_{}"}


def write_csv(path: AnyPath, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    def as_text(cell: Any) -> Any:  # a spreadsheet would run a name that starts like a formula
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")) else cell

    with replacing(path) as file:
        writer = csv.writer(text := io.TextIOWrapper(file, "utf-8", newline=""))
        writer.writerow(header)
        writer.writerows(map(as_text, row) for row in rows)
        text.detach()


def markdown(sections: Sequence[str | Grid]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|#&~$]|^[-+](?= )|(?<=\d)[.)](?= ))", r"\\\1", printable(text))

    def table(grid: Grid) -> str:
        rule = "|---" + "|--:" * (len(grid.header) - 1) + "|"
        header, *rows = (f"| {' | '.join(map(escaped, row))} |" for row in (grid.header, *grid.rows))
        return "\n".join([header, rule, *rows])

    return "\n\n".join(table(part) if isinstance(part, Grid) else escaped(part) for part in sections) + "\n"


def latex(sections: Sequence[str | Grid]) -> str:
    """The tables need the booktabs package."""

    def escaped(text: str) -> str:
        return printable(text).translate(str.maketrans(_IN_LATEX))

    def table(grid: Grid) -> str:
        header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in (grid.header, *grid.rows))
        start = rf"\begin{{tabular}}{{l{'r' * (len(grid.header) - 1)}}}"
        return "\n".join([start, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"])

    return "\n\n".join(table(part) if isinstance(part, Grid) else escaped(part) for part in sections) + "\n"
