"""A record file as a table: a row for each move, each round or each match."""

import itertools
import operator
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.cards import CARD_NAMES
from .._core.layout import ACTION_NAMES
from ..kernels import replay, terms_of
from ..kernels.deck import PLAYERS
from ..kernels.layout import DISCARD, DRAW_STOCK, TAKE_UP_CARD, sizes_of
from ..kernels.state import GAME, KINDS, NOBODY
from ..plumbing import Refusal, brief, one_of
from .files import read_records
from .match import MatchRecord

Columns = dict[str, NDArray[Any]]

_MATCHES_AT_ONCE = 256


def _named(names: Sequence[str], numbers: NDArray[Any]) -> NDArray[Any]:
    """Text as objects, which pandas takes without copying. -1 becomes empty text."""
    return np.array([*names, ""], object).take(numbers)


def _by_seat(name: str, values: NDArray[Any]) -> Columns:
    return {f"{name}_{seat}": values[:, seat] for seat in range(PLAYERS)}


def _players(records: Sequence[MatchRecord]) -> NDArray[Any]:
    return np.array([record.players for record in records], object)


def _winners(records: Sequence[MatchRecord]) -> NDArray[np.int64]:
    return np.array([NOBODY if record.winner is None else record.winner for record in records])


def _joined(states: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """Joined as bytes, since NumPy copies records field by field."""
    return np.frombuffer(bytearray().join(map(memoryview, states)), GAME)  # type: ignore[arg-type]


def _moves(records: Sequence[MatchRecord]) -> Columns:
    rules, rounds = records[0].rules, [states for record in records for states in record._replay()]
    names, cards = ACTION_NAMES[sizes_of(rules)], sizes_of(rules).cards
    before, after = _joined(states[:-1] for states in rounds), _joined(states[1:] for states in rounds)
    sizes = np.array([sum(len(played.actions) for played in record._rounds) for record in records])
    match, rows = np.arange(len(records)).repeat(sizes), np.arange(len(before))
    seat, action = before["mover"].astype(np.int64), after["last_action"].astype(np.int64)
    up_card = np.where(before["pile_size"] > 0, before["pile"][rows, before["pile_size"] - 1], -1)
    drawn = after["stock"][rows, after["stock_size"]]  # it still stands in its place
    card = np.select([action == DRAW_STOCK, action == TAKE_UP_CARD], [drawn, up_card], (action - DISCARD) % cards)
    replay.find_closers(before, terms_of(rules), may_close := np.empty(len(before), bool))
    return {
        "match": match,
        "decision": rows - (sizes.cumsum() - sizes)[match],
        "round": before["round"] + 1,
        "turn": before["turn"],
        "seat": seat,
        "player": _players(records)[match, seat],
        "move": _named(names, action),
        "kind": _named([name.split()[0] for name in names], action),
        "card": _named(CARD_NAMES, card),
        "hand": before["hands"][rows, seat],
        "up_card": _named(CARD_NAMES, up_card),
        "stock_size": before["stock_size"],
        "score": before["scores"][rows, seat],
        "their_score": before["scores"][rows, 1 - seat],
        "deadwood": before["deadwood"][rows, seat],
        "deadwood_if_taken": before["best_without"],
        "deadwood_after": after["deadwood"][rows, seat],
        "may_close": may_close,
        "won": _winners(records)[match] == seat,
    }


def _rounds(records: Sequence[MatchRecord]) -> Columns:
    rounds = [states for record in records for states in record._replay()]
    dealt, last = _joined(states[:1] for states in rounds), _joined(states[-1:] for states in rounds)
    match, ended = (
        np.arange(len(records)).repeat([len(record._rounds) for record in records]),
        last["round"] > dealt["round"],
    )
    return {
        "match": match,
        "round": dealt["round"] + 1,
        "first": dealt["first"],
        "kind": np.where(ended, _named(KINDS, last["kind"]), "unfinished"),
        "closer": np.where(ended, last["closer"], NOBODY),
        "turns": last["turn"],
        "laid_off": last["laid_off"] * ended,
        **_by_seat("player", _players(records)[match]),
        **_by_seat("hand", dealt["hands"]),
        **_by_seat("score", dealt["scores"]),
        **_by_seat("points", last["scores"] - dealt["scores"]),
    }


def _matches(records: Sequence[MatchRecord]) -> Columns:
    return {
        "match": np.arange(len(records)),
        "first": np.array([record._rounds[0].first for record in records]),
        "rounds": np.array([len(record._rounds) for record in records]),
        "result": np.array([record.result for record in records], object),
        "winner": _winners(records),
        **_by_seat("player", _players(records)),
        **_by_seat("score", np.array([record.scores for record in records])),
        "rules": np.array([record.rules.describe() for record in records], object),
    }


_TABLES: dict[str, Callable[[Sequence[MatchRecord]], Columns]] = {
    "moves": _moves,
    "rounds": _rounds,
    "matches": _matches,
}


def _batches(records: Iterable[MatchRecord]) -> Iterator[list[MatchRecord]]:
    """The matches of each have the same rules."""
    for _, alike in itertools.groupby(records, operator.attrgetter("rules")):
        while batch := list(itertools.islice(alike, _MATCHES_AT_ONCE)):
            yield batch


def read_table(path: str | os.PathLike[str], table: str = "moves", *, on_cut: str = "raise") -> Columns:
    """A record file's "moves", "rounds" or "matches", as columns that `pandas.DataFrame` takes.

    Matches and rounds count from 1. Every match is checked against the rules, as by `read_records`.
    """
    if not isinstance(path, str | os.PathLike):
        raise Refusal(f"read_table takes the path of a record file, not {brief(path)}")
    one_of("table", table, tuple(_TABLES))
    parts, done = list[Columns](), 0
    for batch in _batches(read_records(path, on_cut=on_cut)):
        part = _TABLES[table](batch)
        part["match"] += 1 + done
        done += len(batch)
        parts.append({name: own.astype(np.int64) if own.dtype.kind == "i" else own for name, own in part.items()})
    if not parts:
        raise Refusal(f"{path} holds no whole match")
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
