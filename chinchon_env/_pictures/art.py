"""What is drawn on the cards, as outlines. `deck.py` paints them for pictures, and `page.py` writes them as SVG.

A card is 100 wide and 150 high. A sign or a figure fills a square from -100 to 100, and is placed on it.
"""

import math
from typing import NamedTuple

from .._core.cards import CARD_NAMES, SUIT_AND_RANK
from ..kernels.deck import JOKER, WIDE_CARDS

WIDTH, HEIGHT = 100, 150
FACE_DOWN = WIDE_CARDS
PAPER = "#fffdf6"
SIGNS = ("oros", "copas", "espadas", "bastos", "joker")
INKS = ("#96620a", "#c0252b", "#1a56b0", "#22702c", "#7b2fa3")
_TINTS = ("#fdf0c2", "#fbdfdb", "#dde9fa", "#e0f0d5")
_ROBES = ("#e8a91c", "#d3383a", "#2f6cc4", "#3c9144")
_GOLD, _BRASS, _SKIN, _DARK, _WOOD, _BARK = "#f7c531", "#8a5a06", "#f6cfa5", "#3a2415", "#b06f33", "#4d2a10"


class Shape(NamedTuple):
    path: str
    """As in SVG, with the commands M, L, C and Z only."""
    fill: str = "none"
    line: str = "none"
    width: float = 7


class Stamp(NamedTuple):
    drawing: str
    x: float
    y: float
    size: float
    """What 100 of the drawing's units become."""
    lean: float = 0
    """In degrees, clockwise."""


Drawing = list[Shape | Stamp]


def _disc(x: float, y: float, radius: float) -> str:
    """A circle, as four Bézier curves."""
    r, arm = radius, 0.5523 * radius
    quarters = [
        (r, arm, arm, r, 0, r),
        (-arm, r, -r, arm, -r, 0),
        (-r, -arm, -arm, -r, 0, -r),
        (arm, -r, r, -arm, r, 0),
    ]
    curves = (" ".join(f"{(x, y)[i % 2] + offset:.1f}" for i, offset in enumerate(quarter)) for quarter in quarters)
    return f"M{x + r} {y} C{' C'.join(curves)} Z"


def _star(points: int, outer: float, inner: float, x: float = 0, y: float = 0) -> str:
    rays = [(inner if step % 2 else outer, step * math.pi / points) for step in range(2 * points)]
    return f"M{' L'.join(f'{x + r * math.sin(angle):.1f} {y - r * math.cos(angle):.1f}' for r, angle in rays)} Z"


def _box(left: float, top: float, right: float, bottom: float) -> str:
    return f"M{left} {top} L{right} {top} L{right} {bottom} L{left} {bottom} Z"


_COIN: Drawing = [
    Shape(_disc(0, 0, 92), _GOLD, _BRASS),
    Shape(_disc(0, 0, 68), "#fde487", _BRASS, 5),
    Shape(_star(8, 56, 26), "#e0901a", _BRASS, 4),
    Shape(_disc(0, 0, 13), "#fde487", _BRASS, 4),
]
_CUP: Drawing = [
    Shape("M-11 15 L11 15 L11 58 C20 74 48 76 52 96 L-52 96 C-48 76 -20 74 -11 58 Z", _GOLD, _BRASS),
    Shape("M-70 -80 L70 -80 C70 -20 42 18 0 22 C-42 18 -70 -20 -70 -80 Z", "#d9383a", "#7d1216"),
    Shape("M-48 -56 C-44 -32 -36 -16 -24 -5", line="#f7a9a2", width=9),
    Shape(_box(-76, -94, 76, -72), _GOLD, _BRASS),
    Shape(_disc(0, 40, 17), "#d9383a", "#7d1216", 6),
]
_SWORD: Drawing = [
    Shape("M0 -128 L21 -92 L18 52 L-18 52 L-21 -92 Z", "#cfe2fa"),
    Shape("M0 -128 L21 -92 L18 52 L0 52 Z", "#5d97e0"),
    Shape("M0 -128 L21 -92 L18 52 L-18 52 L-21 -92 Z", line="#143f82"),
    Shape(_box(-9, 62, 9, 104), "#1a56b0", "#143f82", 6),
    Shape("M-56 36 C-34 52 34 52 56 36 L60 54 C34 72 -34 72 -60 54 Z", _GOLD, _BRASS, 6),
    Shape(_disc(0, 112, 14), _GOLD, _BRASS, 6),
]
_CLUB: Drawing = [  # a bough with its branches lopped off, and one sprig left
    Shape("M12 22 C24 -6 52 -10 70 -2 C62 26 36 36 12 22 Z", "#4aa34e", "#1c5a24", 6),
    Shape("M-18 -8 L-50 -34 L-38 -52 L-16 -38 Z", _WOOD, _BARK),
    Shape("M22 -46 L56 -70 L44 -88 L20 -74 Z", _WOOD, _BARK),
    Shape(
        "M-11 104 L-12 44 L-19 4 L-22 -26 L-34 -62 L-38 -98 C-34 -132 32 -134 37 -100 L33 -62 L23 -30 L20 6 L12 46 "
        "L11 104 C26 128 -26 128 -11 104 Z",
        _WOOD,
        _BARK,
    ),
    Shape("M-20 -100 L-17 -66 L-8 -34", line="#e0ab6c", width=8),
    Shape("M16 -62 L9 -30 L7 -4 M-4 -6 L-2 28", line=_BARK, width=4),
    Shape(_disc(10, -90, 9), "#e0ab6c", _BARK, 5),
    Shape(_box(-13, 56, 13, 96), "#3c9144", "#1c5a24", 6),
]
_JESTERS_CAP: Drawing = [
    Shape("M-54 48 C-56 10 -66 -10 -88 -4 C-78 -52 -22 -50 0 20 L0 48 Z", "#d3383a", "#451560", 5),
    Shape("M54 48 C56 10 66 -10 88 -4 C78 -52 22 -50 0 20 L0 48 Z", "#2f6cc4", "#451560", 5),
    Shape("M-30 48 C-34 0 -20 -46 0 -78 C20 -46 34 0 30 48 Z", "#9a4cc4", "#451560", 5),
    Shape("M-60 46 C-30 38 30 38 60 46 L60 70 C30 62 -30 62 -60 70 Z", _GOLD, "#451560", 5),
    *(Shape(_disc(x, y, 12), _GOLD, "#451560", 5) for x, y in ((0, -86), (-88, 6), (88, 6))),
]

_SHOULDERS = "M-80 100 C-78 62 -54 46 -20 38 L20 38 C54 46 78 62 80 100 Z"
_FACE = "M-32 -36 L32 -36 C36 6 22 32 0 34 C-22 32 -36 6 -32 -36 Z"
_EYES: Drawing = [Shape(_disc(x, -13, 4.5), _DARK) for x in (-13, 13)]


def _sota(robe: str) -> Drawing:
    return [
        Shape(_SHOULDERS, robe, _DARK, 4),
        Shape("M-38 -40 L38 -40 C46 -10 54 14 44 28 L-44 28 C-54 14 -46 -10 -38 -40 Z", "#8a5428", _DARK, 4),
        Shape("M-30 36 L30 36 L38 60 L12 54 L0 70 L-12 54 L-38 60 Z", "#ffffff", _DARK, 4),
        Shape(_FACE, _SKIN, _DARK, 4),
        *_EYES,
        Shape("M-10 12 C-4 18 4 18 10 12", line="#a5402f", width=4),
        Shape("M-14 -62 C-26 -96 -58 -108 -82 -96 C-72 -70 -46 -58 -14 -62 Z", "#ffffff", _DARK, 4),
        Shape("M-42 -34 C-70 -56 -34 -80 8 -80 C52 -80 70 -50 42 -34 Z", robe, _DARK, 4),
        Shape("M-42 -44 C-14 -50 14 -50 42 -44 L40 -30 C14 -36 -14 -36 -40 -30 Z", _GOLD, _DARK, 4),
    ]


def _caballo(robe: str) -> Drawing:
    return [
        Shape(
            "M4 -76 L40 -84 L38 -70 L68 -64 L60 -50 L84 -34 L72 -24 L92 0 L78 6 L94 36 L78 38 L88 70 L50 80 Z",
            "#5a3419",
            _DARK,
            4,
        ),
        Shape(
            "M70 100 C78 40 66 -34 26 -64 L14 -70 L8 -102 L-14 -74 C-32 -64 -42 -48 -52 -30 C-62 -12 -78 4 -88 20 "
            "C-94 34 -84 48 -70 48 C-60 50 -54 44 -48 36 C-36 30 -18 30 -2 10 C-2 40 -38 60 -48 100 Z",
            "#f3e7d3",
            _DARK,
            4,
        ),
        Shape("M-2 10 C6 0 8 -10 6 -20 M-82 38 L-62 29", line=_DARK, width=4),
        Shape("M-66 -6 L-44 32 M-54 14 L8 -62 M-46 30 C-20 64 20 62 68 34", line=robe, width=8),
        Shape("M-38 76 C0 88 40 82 72 66 L70 100 L-48 100 Z", robe, _DARK, 4),
        Shape("M-6 -78 C-28 -78 -42 -66 -44 -48 C-28 -54 -14 -62 -6 -78 Z", "#5a3419", _DARK, 4),
        Shape(_disc(-29, -36, 6), _DARK),
        Shape(_disc(-77, 21, 4), _DARK),
        Shape(_disc(-51, 18, 6), _GOLD, _DARK, 3),
    ]


def _rey(robe: str) -> Drawing:
    return [
        Shape(_SHOULDERS, robe, _DARK, 4),
        Shape("M-56 52 L-20 36 L20 36 L56 52 L22 100 L-22 100 Z", "#ffffff", _DARK, 4),
        *(Shape(_disc(x, y, 3.5), _DARK) for x, y in ((-36, 58), (36, 58), (-18, 84), (18, 84))),
        Shape("M-38 -40 L38 -40 C48 -10 52 10 42 26 L-42 26 C-52 10 -48 -10 -38 -40 Z", "#b9b4ac", _DARK, 4),
        Shape(_FACE, _SKIN, _DARK, 4),
        Shape(
            "M-33 -4 C-22 12 -10 2 0 4 C10 2 22 12 33 -4 C40 34 18 56 0 74 C-18 56 -40 34 -33 -4 Z", "#ddd8cf", _DARK, 4
        ),
        *_EYES,
        Shape("M-9 20 L9 20", line="#a5402f", width=4),
        Shape("M-40 -32 L-54 -84 L-25 -60 L0 -94 L25 -60 L54 -84 L40 -32 Z", _GOLD, _DARK, 4),
        *(Shape(_disc(x, y, 7), robe, _DARK, 3) for x, y in ((-54, -86), (0, -96), (54, -86), (0, -48))),
    ]


_FIGURES = {"sota": _sota, "caballo": _caballo, "rey": _rey}
_PIPS = (  # for the ranks 1 to 9: the size of a sign, and where each stands
    (37, [(50, 88)]),
    (22, [(50, 65), (50, 117)]),
    (18, [(76, 58), (50, 90), (24, 122)]),
    (19, [(x, y) for y in (67, 117) for x in (28, 72)]),
    (16, [(x, y) for y in (62, 122) for x in (23, 77)] + [(50, 92)]),
    (14.5, [(x, y) for y in (59, 92, 125) for x in (29, 71)]),
    (13.5, [(x, y) for y in (59, 92, 125) for x in (19, 81)] + [(50, 92)]),
    (13, [(x, y) for y in (59, 92, 125) for x in (18, 82)] + [(50, 75.5), (50, 108.5)]),
    (13, [(x, y) for y in (59, 92, 125) for x in (19, 50, 81)]),
)
_LEANS = (0, 0, 28, 28)


def _face(suit: int, rank: int) -> Drawing:
    """A card without its index, which is text."""
    if rank < len(_PIPS):
        size, places = _PIPS[rank]
        return [Stamp(SIGNS[suit], x, y, size, _LEANS[suit] * (-1 if rank == 2 else 1)) for x, y in places]
    figure = f"{list(_FIGURES)[rank - len(_PIPS)]}-{SIGNS[suit]}"
    return [Shape(_box(7, 42, 93, 142), _TINTS[suit]), Stamp(figure, 50, 97, 44), Stamp(SIGNS[suit], 80, 127, 15)]


def _back() -> Drawing:
    lattice = [(x, y) for row, y in enumerate(range(21, 130, 12)) for x in range(20 + row % 2 * 10, 81, 20)]
    return [
        Shape(_box(6, 6, 94, 144), "#7d2334"),
        Shape(_box(10.5, 10.5, 89.5, 139.5), line="#d8a864", width=1.2),
        Shape(" ".join(_star(4, 7, 2.6, x, y) for x, y in lattice), "#a84a58"),
        Shape(_disc(50, 75, 21), "#7d2334", "#d8a864", 1.6),
        Shape(_star(8, 16, 7, 50, 75), "#d8a864"),
    ]


DRAWINGS: dict[str, Drawing] = {
    **dict(zip(SIGNS, (_COIN, _CUP, _SWORD, _CLUB, _JESTERS_CAP), strict=True)),
    **{
        f"{name}-{sign}": figure(robe)
        for name, figure in _FIGURES.items()
        for sign, robe in zip(SIGNS, _ROBES, strict=False)
    },
    **{f"card-{CARD_NAMES[card]}": _face(*place) for card, place in SUIT_AND_RANK.items() if card != JOKER},
    f"card-{CARD_NAMES[JOKER]}": [Stamp("joker", 50, 94, 42)],
    "card-back": _back(),
}
