"""The variants of the game."""

import dataclasses
import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.deck import HAND_SIZE, MAX_JOKERS, RANKS, SUITS
from ..kernels.state import TERMS
from ..plumbing import Refusal, brief, one_of, whole_number

_FACES = 3
_MAX_CARD_POINTS = 200
# Within these limits a deadwood fits 16 bits, and any score is exact in float32.
LIMITS = {
    "jokers": (0, MAX_JOKERS),
    "joker_points": (0, _MAX_CARD_POINTS),
    "close_threshold": (0, 10_000),
    "clean_points": (-1_000, 0),
    "joker_chinchon_points": (-1_000, 0),
    "score_limit": (1, 1_000_000),
    "max_turns": (1, 10_000),
    "max_rounds": (1, 10_000),
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rules:
    """The rules in force. The defaults are the standard game."""

    jokers: int = 2
    """Jokers in the deck."""
    joker_points: int = 25
    """What a loose joker costs."""
    face_points: tuple[int, int, int] = (8, 9, 10)
    """What a loose J, Q and K cost."""
    close_threshold: int = 5
    """The most deadwood that a player may close with."""
    clean_points: int = -10
    """What the closer adds with no deadwood."""
    joker_chinchon_points: int = -25
    """What the closer adds with a seven-card run that holds a joker."""
    score_limit: int = 100
    """A player is out when above this."""
    layoffs: bool = True
    """Whether the defender may add cards to the closer's melds."""
    first_turn_close: bool = True
    """Whether a player may close on their first turn of a round."""
    max_turns: int = 100
    """Turns of both players together after which a round is a stalemate."""
    max_rounds: int = 100
    """Rounds after which a match is truncated."""

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            object.__setattr__(self, name, whole_number(name, getattr(self, name), low, high))
        for name in ("layoffs", "first_turn_close"):
            one_of(name, getattr(self, name), (True, False))
        if not isinstance(self.face_points, tuple | list) or len(self.face_points) != _FACES:
            raise Refusal(f"face_points must be three numbers, for J, Q and K, not {brief(self.face_points)}")
        faces = tuple(whole_number("face_points", points, 1, _MAX_CARD_POINTS) for points in self.face_points)
        object.__setattr__(self, "face_points", faces)


STANDARD_RULES = Rules()


def check_rules(rules: object) -> Rules:
    if rules is None:
        return STANDARD_RULES
    if not isinstance(rules, Rules):
        raise Refusal(f"rules must be a chinchon_env.Rules, not {brief(rules)}")
    return rules


def rules_from_json(fields: object) -> Rules:
    """The rules that a record, a policy or a run folder holds."""
    if not isinstance(fields, dict):
        raise Refusal(f"the rules must be a JSON object, not {brief(fields)}")
    if unknown := fields.keys() - vars(STANDARD_RULES).keys():
        raise Refusal(f"there is no rule called {brief(min(unknown))}")
    return Rules(**fields)


def card_points(rules: Rules) -> list[int]:
    """What each card costs when it is loose, by card number."""
    return [*range(1, RANKS - _FACES + 1), *rules.face_points] * SUITS + [rules.joker_points]


def most_deadwood(rules: Rules) -> int:
    return HAND_SIZE * max(card_points(rules))


def score_range(rules: Rules) -> tuple[int, int]:
    """Equal scores above the limit play on, so only the number of rounds bounds a score."""
    lowest = rules.max_rounds * min(rules.clean_points, rules.joker_chinchon_points)
    return lowest, rules.score_limit + rules.max_rounds * most_deadwood(rules)


@functools.lru_cache(maxsize=64)
def terms_of(rules: Rules, episode: str = "match", reward: str = "win") -> NDArray[Any]:
    """The rules as kernels take them: an array of one record."""
    terms = np.zeros(1, TERMS)
    for name in vars(rules).keys() & set(TERMS.names or ()):
        terms[name] = getattr(rules, name)
    terms["one_round"], terms["pay_points"] = episode == "round", reward == "points"
    terms["min_score"], terms["max_score"] = score_range(rules)
    terms["card_points"] = points = card_points(rules)
    terms["suit_points"] = (np.arange(1 << RANKS)[:, None] >> np.arange(RANKS) & 1) @ points[:RANKS]
    return terms
