"""Match records on disk: JSON Lines, a match a line."""

import itertools
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._core.cards import CARD_NAMES, format_cards, parse_card, parse_cards, split_words
from .._core.layout import ACTION_NAMES, ENV_ID
from .._core.rules import rules_from_json
from ..kernels.deck import PLAYERS
from ..kernels.state import KINDS
from ..plumbing import Refusal, brief, one_of, whole_number
from .match import MatchRecord, Round

FORMAT = 1
MAX_LINE = 4 << 20  # bytes. A usual match takes 4 kB, and the longest under the standard rules 400 kB
MAX_NAME = 1_000
_ACTIONS = {name: action for action, name in enumerate(ACTION_NAMES)}
_MAX_SCORE = 1 << 31


def encode(record: MatchRecord) -> str:
    """A record's line, with its line end."""
    rounds = [
        {
            "first": played.first,
            "hands": [format_cards(hand) for hand in played.hands],
            "up_card": CARD_NAMES[played.up_card],
            "stock": format_cards(played.stock),
            "reshuffles": [format_cards(stock) for stock in played.reshuffles],
            "moves": [ACTION_NAMES[action] for action in played.actions],
        }
        | (dict(zip(("kind", "points", "scores"), played.ending, strict=True)) if played.ending else {})
        for played in record._rounds
    ]
    fields = {"format": FORMAT, "env": ENV_ID, "players": record.players, "rules": vars(record.rules), "rounds": rounds}
    line = json.dumps(fields | {"result": record.result, "winner": record.winner}, separators=(",", ":")) + "\n"
    if len(line) > MAX_LINE:
        raise Refusal(f"a match is too long to record: its line would be over {MAX_LINE:,} bytes")
    return line


def append_record(path: Path, record: MatchRecord) -> None:
    """Add a match on a line of its own, even to a file that an editor saved without its last line end."""
    with path.open("ab+") as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
        file.write((b"" if file.read(1) in (b"", b"\n") else b"\n") + encode(record).encode())


def _field(fields: object, name: str, kind: type, size: int | None = None) -> Any:
    if not isinstance(fields, dict) or name not in fields:
        raise Refusal(f'"{name}" is missing')
    if not isinstance(fields[name], kind) or (size is not None and len(fields[name]) != size):
        expected = ("text" if kind is str else "a list") + (f" of {size}" if size else "")
        raise Refusal(f'"{name}" must be {expected}, not {brief(fields[name])}')
    return fields[name]


def _action(move: object) -> int:
    if isinstance(move, str):
        if move in _ACTIONS:
            return _ACTIONS[move]
        match split_words(move.lower()):
            case ["draw", "stock"] | ["take", "up", "card"] as words:
                return _ACTIONS["draw stock" if words[0] == "draw" else "take up-card"]
            case ["discard" | "close" as verb, card]:
                return _ACTIONS[f"{verb} {CARD_NAMES[parse_card(card)]}"]
    raise Refusal(f"{brief(move)} is not a move")


def _round(fields: Any) -> Round:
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
        hands=tuple(tuple(parse_cards(hand)) for hand in _field(fields, "hands", list, PLAYERS)),
        up_card=parse_card(_field(fields, "up_card", str).strip()),
        stock=tuple(parse_cards(_field(fields, "stock", str))),
        reshuffles=tuple(tuple(parse_cards(stock)) for stock in _field(fields, "reshuffles", list)),
        actions=tuple(map(_action, _field(fields, "moves", list))),
        ending=ending,
    )


def decode(line: str) -> MatchRecord:
    """The match on one line, checked move by move."""
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"this is not one whole JSON object; was the line cut or edited? ({error})") from None
    version = whole_number('"format"', _field(fields, "format", object), 1, _MAX_SCORE)
    if version > FORMAT:
        raise Refusal(f"the record has format {version}, and this release reads up to {FORMAT}: upgrade chinchon-env")
    one_of('"env"', _field(fields, "env", str), (ENV_ID,))
    players = _field(fields, "players", list, PLAYERS)
    if not all(isinstance(name, str) and len(name) <= MAX_NAME for name in players):
        raise Refusal(f'"players" must be names of up to {MAX_NAME:,} characters, not {brief(players)}')
    rules, result, winner = (_field(fields, name, object) for name in ("rules", "result", "winner"))
    one_of('"result"', result, ("won", "truncated", "unfinished"))
    if winner is not None:
        whole_number('"winner"', winner, 0, PLAYERS - 1)
    rounds = []
    for number, played in enumerate(_field(fields, "rounds", list), 1):
        try:
            rounds.append(_round(played))
        except ValueError as error:
            raise Refusal(f"round {number}: {error}") from None
    if not rounds:
        raise Refusal("the match has no rounds")
    record = MatchRecord(tuple(players), rules_from_json(rules), result, winner, tuple(rounds))
    for _ in record._replay():
        pass
    return record


def read_records(path: str | os.PathLike[str]) -> Iterator[MatchRecord]:
    """The matches in a record file, one at a time, each checked against the rules.

    Raises `ValueError`, with the line and the cause, on reaching one that is cut, breaks a rule or has a newer format.
    """
    found = False
    with Path(path).open("rb") as file:
        for number in itertools.count(1):
            if not (line := file.readline(MAX_LINE + 1)):
                break
            try:
                if len(line) > MAX_LINE:
                    raise Refusal(f"it is over the limit of {MAX_LINE:,} bytes")
                if not (text := line.decode("utf-8-sig").strip()):
                    continue
                record = decode(text)
            except ValueError as error:
                raise Refusal(f"{path}, line {number}: {error}") from None
            found = True
            yield record
    if not found:
        raise Refusal(f"{path} holds no match")
