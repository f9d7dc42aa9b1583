"""The cards as pixels."""

import cmath
import functools
import importlib.util
import math
import re
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from .._core.cards import CARD_NAMES, RANK_LETTERS, SUIT_AND_RANK
from ..kernels.deck import JOKER
from . import art

WIDTH, HEIGHT = 68, 102
_FINE = 4  # pixels to a unit of the art: it is painted large and scaled down, for smooth edges
_EDGE = "#3a3a3a"
_CURVE = [step / 12 for step in range(1, 13)]


@functools.cache
def font(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    """DejaVu Sans, from matplotlib's data, so that pictures look the same on every machine."""
    spec = importlib.util.find_spec("matplotlib")
    folder = Path(str(spec and spec.origin)).parent / "mpl-data" / "fonts" / "ttf"
    return ImageFont.truetype(folder / f"DejaVuSans{'-Bold' if bold else ''}.ttf", size)


def _strokes(path: str) -> Iterator[list[complex]]:
    """Each unbroken part of a path, as the points of a line."""
    for part in path.split("M")[1:]:
        points: list[complex] = []
        for command, written in re.findall(r"([MLCZ])([^LCZ]*)", f"M{part}"):
            numbers = list(map(float, written.split()))
            given = list(map(complex, numbers[::2], numbers[1::2]))
            if command == "C":
                a, b, c, d = points[-1], *given
                given = [(1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d for t in _CURVE]
            points += points[:2] if command == "Z" else given
        yield points


def _paint(draw: ImageDraw.ImageDraw, mark: art.Shape | art.Stamp, origin: complex = 0, axis: complex = _FINE) -> None:
    if isinstance(mark, art.Stamp):
        turned = axis * cmath.rect(mark.size / 100, math.radians(mark.lean))
        for part in art.DRAWINGS[mark.drawing]:
            _paint(draw, part, origin + axis * complex(mark.x, mark.y), turned)
        return
    for stroke in _strokes(mark.path):
        points = [(point.real, point.imag) for point in (origin + axis * point for point in stroke)]
        if mark.fill != "none":
            draw.polygon(points, mark.fill)
        if mark.line != "none":
            draw.line(points, mark.line, round(mark.width * abs(axis)), joint="curve")


def _index(draw: ImageDraw.ImageDraw, card: int) -> None:
    """The rank and a small sign, in the corner that shows when a card lies under others."""
    suit, rank = SUIT_AND_RANK[card]
    words, x, size = ("JOKER", 50, 22) if card == JOKER else (RANK_LETTERS[rank], 18, 29)
    draw.text((x * _FINE, 21 * _FINE), words, art.INKS[suit], font(size * _FINE, bold=True), anchor="mm")
    if card != JOKER:
        _paint(draw, art.Stamp(art.SIGNS[suit], 42, 21, 11))


@functools.cache
def sprite(card: int) -> Image.Image:
    image = Image.new("RGBA", (art.WIDTH * _FINE, art.HEIGHT * _FINE))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle([0, 0, image.width - 1, image.height - 1], 9 * _FINE, art.PAPER, _EDGE, _FINE)
    if card == art.FACE_DOWN:
        _paint(draw, art.Stamp("card-back", 0, 0, 100))
    else:
        _paint(draw, art.Stamp(f"card-{CARD_NAMES[card]}", 0, 0, 100))
        _index(draw, card)
    return image.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)
