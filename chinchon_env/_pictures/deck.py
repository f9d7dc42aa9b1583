"""The faces of the cards: coins, cups, swords, clubs and the joker, each with a shape and a colour of its own."""

import functools
import importlib.util
import math
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from .._core.cards import RANK_LETTERS
from ..kernels.deck import JOKER, RANKS
from .scenes import FACE_DOWN

WIDTH, HEIGHT = 68, 102
_FINE = 6  # drawn this much larger and scaled down, for smooth edges
_PAPER, _EDGE, _BACK = "#fffdf5", "#3a3a3a", "#7b2d3b"
_INKS = ("#a86f00", "#c62828", "#1a56b0", "#2b7a30", "#7b2fa3")
_TINTS = ("#f7c531", "#f3a09a", "#b9d3f5", "#8cc063", "#d9b3ee")
_PIPS = (
    [(34, 55)],
    [(34, 40), (34, 72)],
    [(47, 32), (34, 57), (21, 82)],
    [(22, 47), (46, 47), (22, 78), (46, 78)],
    [(18, 44), (50, 44), (34, 63), (18, 82), (50, 82)],
    [(x, y) for y in (42, 64, 86) for x in (21, 47)],
    [(x, y) for y in (42, 64, 86) for x in (14, 54)] + [(34, 64)],
)
_PIP_SIZES = (22, 14, 12, 12, 11, 9.5, 9)

Points = Sequence[tuple[float, float]]


@functools.cache
def font(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    """DejaVu Sans, from matplotlib's data, so that pictures look the same on every machine."""
    spec = importlib.util.find_spec("matplotlib")
    folder = Path(str(spec and spec.origin)).parent / "mpl-data" / "fonts" / "ttf"
    return ImageFont.truetype(folder / f"DejaVuSans{'-Bold' if bold else ''}.ttf", size)


class _Pen:
    """Draws in a square from -1 to 1, of half-width `size` around a point of the card, leaning by `lean` radians."""

    def __init__(self, draw: ImageDraw.ImageDraw, suit: int, x: float, y: float, size: float, lean: float = 0) -> None:
        self.draw, self.ink, self.tint = draw, _INKS[suit], _TINTS[suit]
        self.centre, self.axis = complex(x, y) * _FINE, size * _FINE * complex(math.cos(lean), math.sin(lean))
        self.line = max(round(abs(self.axis) / 11), _FINE // 2)

    def _at(self, x: float, y: float) -> tuple[float, float]:
        point = self.centre + complex(x, y) * self.axis
        return point.real, point.imag

    def shape(self, points: Points, solid: bool = False) -> None:
        corners = [self._at(*point) for point in points]
        self.draw.polygon(corners, self.ink if solid else self.tint)
        self.draw.line(corners + corners[:2], self.ink, self.line, joint="curve")

    def mirrored(self, right_half: Points, solid: bool = False) -> None:
        self.shape([*right_half, *((-x, y) for x, y in reversed(right_half))], solid)

    def disc(self, x: float, y: float, radius: float, solid: bool = False) -> None:
        self.draw.circle(self._at(x, y), radius * abs(self.axis), self.ink if solid else self.tint, self.ink, self.line)


def _coin(pen: _Pen) -> None:
    pen.disc(0, 0, 0.95)
    pen.disc(0, 0, 0.68)
    rays = [(0.16 if step % 2 else 0.42, step * math.pi / 6) for step in range(12)]
    pen.shape([(reach * math.sin(angle), reach * math.cos(angle)) for reach, angle in rays], solid=True)


def _cup(pen: _Pen) -> None:
    pen.mirrored([(0.1, 0.1), (0.1, 0.6), (0.5, 0.82), (0.5, 0.95)], solid=True)
    pen.mirrored([(0.72, -0.9), (0.7, -0.5), (0.58, -0.17), (0.36, 0.07), (0.1, 0.18)])
    pen.mirrored([(0.72, -0.9), (0.71, -0.66)], solid=True)


def _sword(pen: _Pen) -> None:
    pen.mirrored([(0, -1.2), (0.2, -0.85), (0.2, 0.42)])
    pen.mirrored([(0.55, 0.42), (0.55, 0.55), (0.08, 0.55), (0.08, 0.95)], solid=True)
    pen.disc(0, 1.02, 0.17, solid=True)


def _club(pen: _Pen) -> None:
    pen.shape([(0.2, -0.2), (0.56, -0.42), (0.62, -0.22), (0.2, 0.08)], solid=True)
    pen.shape([(-0.15, 0.2), (-0.46, 0.02), (-0.5, 0.2), (-0.12, 0.42)], solid=True)
    pen.mirrored([(0.13, -1.1), (0.33, -0.97), (0.4, -0.7), (0.28, -0.1), (0.13, 0.75), (0.17, 1.05)])
    pen.disc(-0.1, -0.72, 0.08, solid=True)
    pen.disc(0.08, -0.35, 0.07, solid=True)


def _jesters_cap(pen: _Pen) -> None:
    pen.mirrored([(0, -0.85), (0.24, -0.05), (0.55, -0.42), (0.92, -0.3), (0.66, -0.05), (0.55, 0.5)])
    pen.mirrored([(0.58, 0.5), (0.58, 0.72)], solid=True)
    for x, y in ((0, -0.92), (0.95, -0.2), (-0.95, -0.2)):
        pen.disc(x, y, 0.15, solid=True)


_SIGNS = (_coin, _cup, _sword, _club, _jesters_cap)
_LEANS = (0, 0, 0.45, -0.45, 0)
_HEADWEAR = (  # the right halves of a cap, a tiara and a crown
    [(0.3, -0.35), (0.6, -0.1), (0.68, 0.3), (1.0, 0.36), (1.0, 0.55)],
    [(0, -0.6), (0.3, 0.1), (0.6, -0.05), (0.75, 0.55)],
    [(0, -0.7), (0.25, -0.05), (0.5, -0.6), (0.66, -0.05), (1.0, -0.5), (0.8, 0.55)],
)


def _sign(draw: ImageDraw.ImageDraw, suit: int, x: float, y: float, size: float) -> None:
    _SIGNS[suit](_Pen(draw, suit, x, y, size, _LEANS[suit]))


def _face(draw: ImageDraw.ImageDraw, card: int) -> None:
    suit, rank = divmod(card, RANKS)

    def write(words: str, x: float, y: float, size: int) -> None:
        draw.text((x * _FINE, y * _FINE), words, _INKS[suit], font(size * _FINE, bold=True), anchor="mm")

    write("★" if card == JOKER else RANK_LETTERS[rank], 13, 14, 19)
    if card == JOKER:
        _sign(draw, suit, 34, 54, 24)
        write("JOKER", 34, 87, 13)
        return
    _sign(draw, suit, 28, 14, 6)  # beside the rank, for a card that lies under others
    if rank < len(_PIPS):
        for x, y in _PIPS[rank]:
            _sign(draw, suit, x, y, _PIP_SIZES[rank])
    else:
        _Pen(draw, suit, 34, 39, 15).mirrored(_HEADWEAR[rank - len(_PIPS)])
        _sign(draw, suit, 34, 75, 18)


def _back(draw: ImageDraw.ImageDraw) -> None:
    draw.rounded_rectangle([5 * _FINE, 5 * _FINE, (WIDTH - 5) * _FINE, (HEIGHT - 5) * _FINE], 3 * _FINE, _BACK)
    for x in range(16, WIDTH - 10, 12):
        for y in range(15, HEIGHT - 10, 12):
            draw.regular_polygon((x * _FINE, y * _FINE, 4 * _FINE), 4, 45, "#b9737f")


@functools.cache
def sprite(card: int, scale: int = 1) -> Image.Image:
    image = Image.new("RGBA", (WIDTH * _FINE, HEIGHT * _FINE))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle([0, 0, image.width - 1, image.height - 1], 6 * _FINE, _PAPER, _EDGE, _FINE)
    if card == FACE_DOWN:
        _back(draw)
    else:
        _face(draw, card)
    return image.resize((WIDTH * scale, HEIGHT * scale), Image.Resampling.LANCZOS)
