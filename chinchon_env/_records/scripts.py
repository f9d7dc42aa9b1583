"""A match's rounds as the bytes that kernels replay. `kernels/replay.py` describes them."""

import functools
import itertools
import struct
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.cards import CARD_NAMES
from .._core.layout import ACTION_NAMES
from ..kernels import replay as at
from ..kernels.deck import PLAYERS
from ..kernels.layout import Sizes
from ..kernels.state import KINDS

Ending = tuple[str, tuple[int, ...], tuple[int, ...]]  # the kind, the points and the scores

_HEADING, _END = struct.Struct(f"<{at.HEADING}q"), bytes([at.END])
_USUAL_NUMBERS = range(-300, 700)


class Round(NamedTuple):
    """Cards and actions are a byte each."""

    first: int
    hands: tuple[bytes, ...]
    up_card: int
    stock: bytes  # top card first, as in each reshuffle
    reshuffles: tuple[bytes, ...]
    actions: bytes
    ending: Ending | None


def script_of(rounds: Iterable[Round]) -> bytes:
    script: list[bytes] = []
    for first, hands, up_card, stock, reshuffles, actions, ending in rounds:
        parts = *hands, bytes([up_card]), stock, b"".join(cards + _END for cards in reshuffles), actions
        kind, points, scores = ending or ("", (0,) * PLAYERS, (0,) * PLAYERS)
        script += _HEADING.pack(*map(len, parts), first, KINDS.index(kind), *points, *scores), *parts
    return b"".join(script)


def rounds_in(script: bytes) -> Iterator[Round]:
    ends = [0]
    while ends[-1] < len(script):
        words = _HEADING.unpack_from(script, ends[-1])
        ends = list(itertools.accumulate(words[: at.FIRST], initial=ends[-1] + _HEADING.size))
        hand, other, up_card, stock, restocks, actions = [script[start:end] for start, end in itertools.pairwise(ends)]
        ending = (KINDS[words[at.KIND]], words[at.POINTS : at.SCORES], words[at.SCORES :]) if words[at.KIND] else None
        yield Round(words[at.FIRST], (hand, other), up_card[0], stock, (*restocks.split(_END)[:-1],), actions, ending)


@functools.cache
def _usual_round(sizes: Sizes) -> tuple[NDArray[Any], NDArray[Any]]:
    """The steps and the trie that read a finished round with no reshuffle, as `lines.encode` writes it."""
    nodes: list[dict[int, int]] = []

    def root_of(names: Mapping[str, int]) -> int:
        nodes.append({at.VALUE: at.NO_VALUE})
        root = len(nodes) - 1
        for name, value in names.items():
            node = root
            for letter in name.encode():
                if (node := nodes[node].setdefault(letter, len(nodes))) == len(nodes):
                    nodes.append({at.VALUE: at.NO_VALUE})
            nodes[node][at.VALUE] = value
        return root

    cards = root_of({name: card for card, name in enumerate(CARD_NAMES[: sizes.cards])})
    numbers = root_of({str(number): number for number in _USUAL_NUMBERS})
    moves = root_of({f'"{name}"': action for action, name in enumerate(ACTION_NAMES[sizes])})
    steps = []
    for before, *step in (
        ('{"first":', root_of({str(seat): seat for seat in range(PLAYERS)}), 0, at.FIRST),
        (',"hands":["', cards, ord(" "), at.HAND),
        ('","', cards, ord(" "), at.OTHER_HAND),
        ('"],"up_card":"', cards, -1, at.UP_CARD),  # a list of one, as no character separates it
        ('","stock":"', cards, ord(" "), at.STOCK),
        ('","reshuffles":[],"moves":[', moves, ord(","), at.MOVES),
        ('],"kind":"', root_of({name: kind for kind, name in enumerate(KINDS) if name}), 0, at.KIND),
        ('","points":[', numbers, 0, at.POINTS),
        (",", numbers, 0, at.POINTS + 1),
        ('],"scores":[', numbers, 0, at.SCORES),
        (",", numbers, 0, at.SCORES + 1),
    ):
        steps += [[root_of({before: 0}), 0, at.RESTOCKS], step]
    steps.append([root_of({"]}": 0}), 0, at.RESTOCKS])
    trie = np.zeros((len(nodes), at.VALUE + 1), np.int16)
    for row, node in zip(trie, nodes, strict=True):
        row[list(node)] = list(node.values())
    return np.array(steps), trie


def transcribed(line: str, start: int, sizes: Sizes) -> tuple[bytes, int]:
    """The script of the rounds from `line[start]` on, and where they end. It is empty unless all are as usual."""
    if not line.isascii():
        return b"", 0
    text, script = np.frombuffer(line.encode() + b"\0", np.uint8), np.empty(len(line) + _HEADING.size, np.uint8)
    size, end = at.transcribe(text, start, *_usual_round(sizes), script)
    return script[:size].tobytes(), end
