"""A match as one line of JSON, in each format that has been released."""

import contextlib
import json
from typing import Any, NamedTuple

from .._core import words
from .._core.cards import CARD_NAMES, check_in_deck, format_cards
from .._core.layout import ACTION_NAMES, ACTION_OF, ENV_ID
from .._core.rules import Rules, rules_from_json
from .._core.words import parse_card, parse_cards
from ..kernels import layout
from ..kernels.deck import PLAYERS, WIDE_RANKS
from ..kernels.state import FORFEITS, KINDS
from ..kernels.terms import stored_fields
from ..plumbing import Refusal, brief, check_seed, one_of, whole_number
from .scripts import Round, script_of, transcribed

FORMAT = 2  # a line of format 1 reads the same way
MAX_LINE = 4 << 20  # bytes. A usual match takes 4 kB, and the longest under the standard rules 400 kB
MAX_NAME = 1_000
_MAX_SCORE = 1 << 31
_RESULTS = ("won", "drawn", "forfeit", "truncated", "unfinished")
_ROUNDS, _WIDE = '"rounds":[', f'"ranks":{WIDE_RANKS}'
_LAST_RULES: dict[str, Rules] = {}
_CARD_OF = {name: card for card, name in enumerate(CARD_NAMES)}


class NotJson(Refusal):
    """A line that is not one whole JSON value."""


class Duel(NamedTuple):
    """Where in a duel a match was played."""

    seed: int
    """The duel's."""
    match: int
    """Counted from 1. The duel's first agent has seat 0 in odd matches."""
    paired: bool
    """Whether each deal was played twice, with the seats swapped."""
    agents: tuple[str, ...]
    """What played in each seat, by a name that means the same in every release, such as champion-1."""
    sha256: tuple[str | None, ...]
    """Of each seat's policy file, if it has one."""


class Forfeit(NamedTuple):
    """Why a match was forfeited."""

    kind: str
    """`illegal` for such a move, `late`, `error` for an exception or output that is no answer, or `death`."""
    reason: str
    """In words."""


def encode(record: Any) -> str:
    """A record's line, without a line end."""
    names = ACTION_NAMES[layout.sizes_of(record.rules)]
    rounds = [
        {
            "first": played.first,
            "hands": [format_cards(hand) for hand in played.hands],
            "up_card": CARD_NAMES[played.up_card],
            "stock": format_cards(played.stock),
            "reshuffles": [format_cards(stock) for stock in played.reshuffles],
            "moves": [names[action] for action in played.actions],
        }
        | (dict(zip(("kind", "points", "scores"), played.ending, strict=True)) if played.ending else {})
        for played in record._rounds
    ]
    fields = {"format": FORMAT, "env": ENV_ID, "players": record.players}
    fields |= {"duel": record.duel._asdict()} if record.duel else {}
    fields |= {"sha256": record._sha256} if record._sha256 else {}
    fields |= {"rules": stored_fields(record.rules), "rounds": rounds, "result": record.result, "winner": record.winner}
    fields |= {"forfeit": record._forfeit._asdict()} if record._forfeit else {}
    line = json.dumps(fields, separators=(",", ":"))
    if len(line) >= MAX_LINE:
        raise Refusal(f"a match is too long to record: its line would be over {MAX_LINE:,} bytes")
    return line


def _field(fields: object, name: str, kind: type, size: int | None = None) -> Any:
    if not isinstance(fields, dict) or name not in fields:
        raise Refusal(f'"{name}" is missing')
    if not isinstance(fields[name], kind) or (size is not None and len(fields[name]) != size):
        expected = ("text" if kind is str else "a list") + (f" of {size}" if size else "")
        raise Refusal(f'"{name}" must be {expected}, not {brief(fields[name])}')
    return fields[name]


def _cards(text: Any) -> bytes:
    """Quickly if they are as we write them, and otherwise as a person may have."""
    try:
        return bytes(map(_CARD_OF.__getitem__, text.split(" ")))
    except (KeyError, AttributeError):
        return bytes(parse_cards(text))


def _action(move: object, rules: Rules) -> int:
    sizes = layout.sizes_of(rules)
    if isinstance(move, str):
        if move in ACTION_OF[sizes]:
            return ACTION_OF[sizes][move]
        try:
            said = words.parse_move(move)
        except Refusal as error:
            raise Refusal(f"{brief(move)} is not a move: {error}") from None
        match said:
            case (words.DRAW, None):
                return layout.DRAW_STOCK
            case (words.TAKE, None):
                return layout.TAKE_UP_CARD
            case (words.DISCARD | words.CLOSE as verb, int(card)):
                check_in_deck([card], rules)
                return card + (sizes.close if verb == words.CLOSE else layout.DISCARD)
    raise Refusal(f"{brief(move)} is not a move")


def checked_players(players: Any, key: str = "players") -> tuple[str, ...]:
    names = players if isinstance(players, list | tuple) else ()
    if len(names) != PLAYERS or not all(isinstance(name, str) and len(name) <= MAX_NAME for name in names):
        raise Refusal(f'"{key}" must be two names of up to {MAX_NAME:,} characters, not {brief(players)}')
    return tuple(names)


def checked_hashes(hashes: Any) -> tuple[str | None, ...] | None:
    """None if no seat has one."""
    if hashes is None:
        return None
    if not (isinstance(hashes, list | tuple) and [isinstance(own, str | None) for own in hashes] == [True] * PLAYERS):
        raise Refusal(f'"sha256" must be text or null for each seat, not {brief(hashes)}')
    return tuple(hashes) if any(hashes) else None


def checked_duel(fields: object) -> Duel | None:
    if fields is None:
        return None
    seed, match, paired = (_field(fields, name, object) for name in ("seed", "match", "paired"))
    one_of('"paired"', paired, (True, False))
    hashes = _field(fields, "sha256", list, PLAYERS)
    if seed is None or not all(isinstance(own, str | None) for own in hashes):
        raise Refusal(f'"duel" must have a seed, and text or null for each "sha256", not {brief(fields)}')
    agents = checked_players(_field(fields, "agents", list), "agents")
    return Duel(check_seed(seed), whole_number('"match"', match, 1, _MAX_SCORE), paired, agents, tuple(hashes))


def checked_forfeit(fields: object, result: str) -> Forfeit | None:
    if fields is None:
        return None
    one_of('"result", beside a "forfeit",', result, ("forfeit",))
    one_of('"kind"', kind := _field(fields, "kind", str), FORFEITS)
    return Forfeit(kind, _field(fields, "reason", str)[:MAX_NAME])


def _round(fields: Any, rules: Rules) -> Round:
    first, ending = whole_number('"first"', _field(fields, "first", object), 0, PLAYERS - 1), None
    if fields.keys() & {"kind", "points", "scores"}:
        one_of('"kind"', _field(fields, "kind", str), KINDS[1:])
        points, scores = (
            tuple(
                whole_number(f'"{name}"', value, -_MAX_SCORE, _MAX_SCORE)
                for value in _field(fields, name, list, PLAYERS)
            )
            for name in ("points", "scores")
        )
        ending = fields["kind"], points, scores
    return Round(
        first=first,
        hands=tuple(_cards(hand) for hand in _field(fields, "hands", list, PLAYERS)),
        up_card=parse_card(_field(fields, "up_card", str)),
        stock=_cards(_field(fields, "stock", str)),
        reshuffles=tuple(_cards(stock) for stock in _field(fields, "reshuffles", list)),
        actions=bytes(_action(move, rules) for move in _field(fields, "moves", list)),
        ending=ending,
    )


def _script(fields: Any, rules: Rules) -> bytes:
    rounds = []
    for number, played in enumerate(_field(fields, "rounds", list), 1):
        try:
            rounds.append(_round(played, rules))
        except Refusal as error:
            raise Refusal(f"round {number}: {error}") from None
    if not rounds:
        raise Refusal("the match has no rounds")
    return script_of(rounds)


def _rules(fields: Any) -> Rules:
    """A file's lines have the same rules, so the last are kept. They are compared as text, in which 1 is not true."""
    if (rules := _LAST_RULES.get(text := repr(fields))) is None:
        _LAST_RULES.clear()
        rules = _LAST_RULES[text] = rules_from_json(fields)
    return rules


def _read(line: str, sizes: layout.Sizes) -> tuple[Any, bytes]:
    """The fields, and the script if a kernel could read the rounds, which are most of a line."""
    start = line.find(_ROUNDS) + len(_ROUNDS)
    script, end = transcribed(line, start, sizes) if start >= len(_ROUNDS) else (b"", 0)
    if script:
        with contextlib.suppress(ValueError, RecursionError, LookupError, TypeError):
            fields = json.loads(f"{line[:start]}null{line[end:]}")
            if fields["rounds"] == [None]:  # so those were the match's own rounds, and all of them
                return fields, script
    try:
        return json.loads(line), b""
    except (ValueError, RecursionError) as error:
        raise NotJson(f"this is not one whole JSON object; was the line cut or edited? ({error})") from None


def decode(line: str) -> tuple[Any, ...]:
    """A line as the fields of a `MatchRecord`. Its form is checked here, and its moves by the record."""
    likely = layout.WIDE if _WIDE in line else layout.NARROW
    fields, script = _read(line, likely)
    version = whole_number('"format"', _field(fields, "format", object), 1, _MAX_SCORE)
    if version > FORMAT:
        raise Refusal(f"the record has format {version}, and this release reads up to {FORMAT}: upgrade chinchon-env")
    one_of('"env"', _field(fields, "env", str), (ENV_ID,))
    players = checked_players(_field(fields, "players", list, PLAYERS))
    rules, result, winner = (_field(fields, name, object) for name in ("rules", "result", "winner"))
    one_of('"result"', result, _RESULTS)
    if winner is not None:
        whole_number('"winner"', winner, 0, PLAYERS - 1)
    rules = _rules(rules)
    if script and layout.sizes_of(rules) is not likely:
        fields, script = json.loads(line), b""
    script = script or _script(fields, rules)
    duel, hashes = checked_duel(fields.get("duel")), checked_hashes(fields.get("sha256"))
    return players, rules, result, winner, script, duel, hashes, checked_forfeit(fields.get("forfeit"), result)
