"""Results as tables: one description, shown in a terminal, as plain text or in a notebook."""

import html
import io
import math
from collections.abc import Sequence
from typing import NamedTuple

from rich import box
from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from chinchon_env import Rules
from chinchon_env.plumbing import printable

MARGINS = "± is half a 95% interval."


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def percent(share: float) -> str:
    """To a tenth of a point. A share and its complement add up to 100%, and only all or none is shown as such."""
    if math.isnan(share):
        return "-"
    tenths = round(round(share * 1e7) / 1e4)  # a half goes to the even side, whatever the float's last bits are
    if tenths in (0, 1000) and 0 < share < 1:
        return ">99.9%" if tenths else "<0.1%"
    return f"{tenths / 10:.1f}%"


def margin(standard_error: float) -> float:
    """What follows ±, wherever one is shown."""
    return 1.96 * standard_error


def house_rules(rules: Rules) -> list[str]:
    """A sentence that names the rules that are not standard, if any are."""
    return [f"Rules that are not standard: {rules.describe()}"] if rules.describe() else []


def other_rules_note(other_rules: bool) -> list[str]:
    return ["The network learned other rules than these, so its judgement is less sure."] * other_rules


class Report:
    """Something with `_sections`: sentences and grids. Whatever they hold is shown as text, never as markup."""

    def _sections(self) -> Sequence[str | Grid]:
        raise NotImplementedError

    def __rich__(self) -> Group:
        return Group(*(_table(part) if isinstance(part, Grid) else Text(printable(part)) for part in self._sections()))

    def __str__(self) -> str:
        console = Console(file=(text := io.StringIO()), width=120, force_jupyter=False, color_system=None)
        console.print(self)
        plain = text.getvalue().replace(box.SIMPLE_HEAD.head_row_horizontal, "-")  # which every encoding can print
        return "\n".join(line.rstrip() for line in plain.rstrip().splitlines())

    def _repr_html_(self) -> str:
        return "".join(_html(part) if isinstance(part, Grid) else _tag("p", part) for part in self._sections())


def _table(grid: Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for place, title in enumerate(grid.header):
        table.add_column(Text(printable(title)), justify="right" if place else "left", overflow="fold")
    for row in grid.rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


def _tag(tag: str, text: str) -> str:
    return f"<{tag}>{html.escape(printable(text))}</{tag}>"


def _html(grid: Grid) -> str:
    lines = [("th", grid.header), *(("td", row) for row in grid.rows)]
    return "<table>{}</table>".format(
        "".join(f"<tr>{''.join(_tag(tag, cell) for cell in row)}</tr>" for tag, row in lines)
    )
