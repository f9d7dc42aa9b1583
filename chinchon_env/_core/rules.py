"""The variants of the game."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any, TypeAlias

from ..kernels.deck import FACES, HAND_SIZE, LEAST_HAND, MAX_JOKERS, NUMBERS, PLAYERS, RANKS, SUITS, WIDE_RANKS
from ..kernels.terms import RULE_SET_FIELDS, deck_of, stored_fields
from ..plumbing import Refusal, brief, one_of, whole_number
from . import explanation

_PICKLE_VERSION = 2  # version 1 is the fields alone
_MAX_TEXT = 1_000  # characters
_TRUTHS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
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
    "suits": (2, SUITS),
    "hand_size": (LEAST_HAND, HAND_SIZE),
    "max_loose": (0, HAND_SIZE),
    "chinchon_points": (-1_000, 0),
    "rounds": (1, 10_000),
}
RANK_COUNTS = (*range(3, NUMBERS + 1), RANKS, WIDE_RANKS)
_OPTIONAL = ("max_loose", "chinchon_points", "rounds")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rules:
    """The rules in force. The defaults are the standard game."""

    jokers: int = 2
    """Jokers in the deck."""
    joker_points: int = 25
    """What a loose joker costs, or a loose wild ace."""
    face_points: tuple[int, int, int] = (8, 9, 10)
    """What a loose J, Q and K cost."""
    close_threshold: int = 5
    """The most deadwood that a player may close with."""
    clean_points: int = -10
    """What the closer adds with no deadwood."""
    joker_chinchon_points: int = -25
    """What the closer adds with a run of the whole hand that holds a joker."""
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
    ranks: int = 10
    """10 is 1 to 7, J, Q and K. 12 adds the 8 and the 9, and J then follows 9. 3 to 7 is the numbers up to that."""
    suits: int = 4
    """2 to 4, from oros on."""
    hand_size: int = 7
    """3 to 7. A Chinchón is a run of the whole hand."""
    wild_ace: bool = False
    """Whether the 1 of oros is the one wild card, in place of jokers. In its own place, it spoils no Chinchón."""
    max_loose: int | None = None
    """The most loose cards that a player may close with."""
    chinchon_points: int | None = None
    """What a Chinchón adds. With None it wins the match."""
    rounds: int | None = None
    """The match is this many rounds, and nobody is ever out. The lower score wins it, and equal scores draw."""

    def __post_init__(self) -> None:
        for name, (low, high) in (LIMITS | {"ranks": (0, 1 << 31)}).items():
            if name not in _OPTIONAL or getattr(self, name) is not None:
                object.__setattr__(self, name, whole_number(name, getattr(self, name), low, high))
        for name in ("layoffs", "first_turn_close", "wild_ace"):
            one_of(name, getattr(self, name), (True, False))
        if not isinstance(self.face_points, tuple | list) or len(self.face_points) != FACES:
            raise Refusal(f"face_points must be three numbers, for J, Q and K, not {brief(self.face_points)}")
        faces = tuple(whole_number("face_points", points, 1, _MAX_CARD_POINTS) for points in self.face_points)
        object.__setattr__(self, "face_points", faces)
        self._check_playable()

    def _check_playable(self) -> None:
        if self.ranks not in RANK_COUNTS:
            raise Refusal(f"ranks must be 3 to 7 for those numbers, 10 with J, Q and K, or 12, not {self.ranks}")
        if self.wild_ace and self.jokers:
            raise Refusal(f"the wild ace takes the place of jokers, and there are {self.jokers}: give jokers=0 with it")
        if (cards := len(deck_of(self))) < (needed := PLAYERS * self.hand_size + 2):
            raise Refusal(
                f"the deck has {cards} cards, and two hands of {self.hand_size}, an up-card and a stock need {needed}"
            )

    @classmethod
    def parse(cls, rules: "RulesLike") -> "Rules":
        """Rules from a mapping, or from text such as "argentina", "jokers=0,face_points=10/10/10" or "spain,rounds=5".

        The names are standard, argentina, spain, mini and tiny. None is standard. Every `rules=` takes the same.
        """
        if rules is None or isinstance(rules, Rules):
            return rules or STANDARD_RULES
        if not isinstance(rules, str | Mapping):
            raise Refusal(f"rules must be a chinchon_env.Rules, a mapping or text, not {brief(rules)}")
        fields = _read(rules) if isinstance(rules, str) else rules
        if unknown := [name for name in fields if name not in vars(STANDARD_RULES)]:
            raise Refusal(
                f"there is no rule called {brief(unknown[0])}; the rules are {', '.join(vars(STANDARD_RULES))}"
            )
        return cls(**fields)

    def describe(self) -> str:
        """The rules that are not standard, as `parse` and `--rules` read them. Empty for the standard game."""
        names = NAMED if stored_fields(self).keys() & RULE_SET_FIELDS else ["standard"]
        shortest: list[str] = min(map(self._from, names), key=len)
        return ",".join(shortest)

    def _from(self, named: str) -> list[str]:
        """A name, and the fields that differ from its own."""
        return [named] * (named != "standard") + [
            f"{name}={'/'.join(map(str, value)) if isinstance(value, tuple) else str(value).lower()}"
            for name, value in vars(self).items()
            if value != getattr(NAMED[named], name)
        ]

    def explain(self) -> str:
        """These rules in plain English, enough for a person or a language model to play."""
        return explanation.explain(self)

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _PICKLE_VERSION, **stored_fields(self)}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        fields = dict(stored)
        if fields.pop("version", 1) > _PICKLE_VERSION:
            raise Refusal("these Rules were pickled by a newer release: upgrade chinchon-env")
        vars(self).update(vars(Rules.parse(fields)))


STANDARD_RULES = Rules()
NAMED = {
    "standard": STANDARD_RULES,
    "argentina": Rules(ranks=12, face_points=(10, 11, 12)),
    "spain": Rules(
        jokers=0, wild_ace=True, face_points=(10, 10, 10), max_loose=1, close_threshold=4, first_turn_close=False
    ),
    "mini": Rules(suits=3, ranks=4, hand_size=3, jokers=0, max_turns=4, rounds=1),
    "tiny": Rules(suits=3, ranks=3, hand_size=3, jokers=0, max_turns=2, rounds=1),
}
RulesLike: TypeAlias = Rules | Mapping[str, Any] | str | None


def _read(text: str) -> dict[str, Any]:
    if len(text) > _MAX_TEXT:
        raise Refusal(f"the rules have {len(text):,} characters, and the limit is {_MAX_TEXT:,}")
    before, *pairs = re.split(r"([a-z][\w-]*)\s*=", text.lower().replace("−", "-"))
    if (named := before.strip(" ,;\t\r\n") or "standard") not in NAMED:
        raise Refusal(
            f"write each rule as name=value, such as score_limit=70, not {brief(before.strip())}; "
            f"one of {', '.join(NAMED)} may come first"
        )
    if late := set(re.findall(r"[a-z]+", " ".join(pairs[1::2]))) & NAMED.keys():
        raise Refusal(f"a rule set's name comes first, as in {min(late)},score_limit=70")
    fields: dict[str, Any] = {}
    for written, value in zip(pairs[::2], pairs[1::2], strict=True):
        if (name := written.replace("-", "_")) in fields:
            raise Refusal(f"the rule {name} is given twice")
        fields[name] = _value(value.strip(" ,;\t\r\n"), getattr(STANDARD_RULES, name, 0))
    return vars(NAMED[named]) | fields


def _value(text: str, like: object) -> object:
    """Text as a value of the same kind as `like`. What is no such value stays text, for `Rules` to refuse."""
    if like is None and text in ("none", "null"):
        return None
    if isinstance(like, bool):
        return _TRUTHS.get(text, text)
    if isinstance(like, tuple):
        return tuple(_value(part, 0) for part in re.split(r"[\s/,]+", text.strip("()[]")))
    return int(text) if re.fullmatch(r"[+-]?\d+", text) else text


def rules_from_json(fields: object) -> Rules:
    """The rules that a record holds."""
    if not isinstance(fields, dict):
        raise Refusal(f"the rules must be a JSON object, not {brief(fields)}")
    return Rules.parse(fields)
