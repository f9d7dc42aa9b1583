"""Where everything in a scene goes, in pixels."""

from typing import NamedTuple

from .deck import HEIGHT, WIDTH, font
from .scenes import LAID_OFF, MELD, PILE, Group, Row, Scene

FELT, WHITE, PALE = "#1f5c45", "#ffffff", "#cfe6da"
TABLE_WIDTH = 720
_FRAMES = {MELD: "#3f8f6d", LAID_OFF: "#c98a2b"}
_MARGIN, _GAP, _GROUP_GAP, _LINE, _CAPTION = 20, 4, 20, 27, 28
_PILE_SHOWN, _PILE_STEP = 15, 36


class Face(NamedTuple):
    x: int
    y: int
    card: int


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int
    colour: str


class Label(NamedTuple):
    x: int
    y: int  # of the baseline
    text: str
    size: int
    colour: str
    anchor: str = "start"  # or "middle" or "end"
    bold: bool = False


Mark = Face | Box | Label


def _place_group(group: Group, x: int, y: int, marks: list[Mark]) -> int:
    """Returns the group's width."""
    cards, step = (group.cards[-_PILE_SHOWN:], _PILE_STEP) if group.style == PILE else (group.cards, WIDTH + _GAP)
    width = WIDTH + step * max(len(cards) - 1, 0)
    if group.style in _FRAMES:
        marks.append(Box(x - 5, y - 5, width + 10, HEIGHT + 10, _FRAMES[group.style]))
    if not cards:
        marks.append(Box(x, y, WIDTH, HEIGHT, "#194c39"))
    marks += [Face(x + step * place, y, card) for place, card in enumerate(cards)]
    if group.caption:
        marks.append(Label(x + width // 2, y + HEIGHT + 19, group.caption, 12, PALE, "middle"))
    return width


def _place_row(row: Row, y: int, marks: list[Mark]) -> int:
    """Returns where the row ends on the right."""
    x = _MARGIN
    for group in row.groups:
        x += _place_group(group, x, y, marks) + _GROUP_GAP
    return x - _GROUP_GAP


def _fitted(text: str, y: int, size: int, colour: str, bold: bool = False) -> Label:
    """A line across the table, smaller if long names need it."""
    room = TABLE_WIDTH - 2 * _MARGIN
    return Label(_MARGIN, y, text, min(size, int(size * room / font(size, bold).getlength(text))), colour, bold=bold)


def place(scene: Scene) -> tuple[tuple[int, int], list[Mark]]:
    """The size and the marks. A scene with a heading is as wide as the table; a lone hand is as wide as its cards."""
    marks: list[Mark] = []
    y, right = _MARGIN - 6, TABLE_WIDTH - _MARGIN if scene.heading else _MARGIN + WIDTH
    if scene.heading:
        marks.append(_fitted(scene.heading, y + 18, 18, WHITE, bold=True))
        y += _LINE + 6
    for row in scene.rows:
        top = y + (_LINE if row.title or row.note else 6)
        right = max(right, _place_row(row, top, marks), _MARGIN + int(font(14).getlength(row.note)))
        if row.title:
            marks.append(Label(_MARGIN, y + 15, row.title, 15, WHITE, bold=True))
        if row.note:
            marks.append(Label(right, y + 15, row.note, 14, PALE, "end"))
        y = top + HEIGHT + (_CAPTION if scene.heading or any(group.caption for group in row.groups) else 6)
    if scene.footer:
        marks.append(_fitted(scene.footer, y + 24, 15, WHITE))
        y += _LINE + 6
    return (right + _MARGIN, y + _MARGIN - 6), marks
