"""A match as the data that a page shows: a step for each deal, and one for the table after each move.

This is the only way in which cards reach a browser, so it is here that a seat's view leaves the others out.
All that takes a rule to work out is worked out here, since the scripts know none.
"""

from collections.abc import Container, Iterable, Iterator
from typing import Any

import numpy as np

from .._core.cards import CARD_NAMES, SUIT_AND_RANK, cards_of
from .._core.games import Games
from .._core.hands import Arrangement, Settlement, arrange_held, wins_match
from .._core.position import pile_of
from .._core.rules import Rules
from .._core.showdowns import showdowns_of
from .._records.match import MatchRecord
from ..kernels import layout as at
from ..kernels.deck import PLAYERS
from ..kernels.state import DISCARDING, NOBODY, OVER, Game
from ..kernels.terms import card_points, out_above, wild_card

Data = dict[str, Any]


def _names(cards: Iterable[int]) -> list[str]:
    return [CARD_NAMES[card] for card in cards]


def _arranged(held: Arrangement, rules: Rules) -> Data:
    loose = sorted(held.loose, key=lambda card: (card == wild_card(rules), SUIT_AND_RANK[card][1]))
    melds, costs = [_names(meld) for meld in held.melds], [card_points(rules)[card] for card in loose]
    return {"melds": melds, "loose": _names(loose), "costs": costs, "deadwood": held.deadwood}


def _hand(game: Game, seat: int, rules: Rules, visible: bool) -> Data:
    hand = int(game["hands"][seat])
    public = {"size": hand.bit_count(), "known": _names(cards_of(int(game["known"][seat])))}
    return public | _arranged(arrange_held(hand, rules), rules) if visible else public


def _move(before: Game, after: Game, rules: Rules, visible: bool) -> Data:
    action, move = int(after["last_action"]), {"seat": int(before["mover"])}
    if action == at.DRAW_STOCK:
        drawn = CARD_NAMES[after["stock"][after["stock_size"]]] if visible else None
        return move | {"verb": "draw", "card": drawn, "reshuffled": not before["stock_size"]}
    if action == at.TAKE_UP_CARD:
        return move | {"verb": "take", "card": CARD_NAMES[after["last_taken"]]}
    closes, card = divmod(action - at.DISCARD, at.sizes_of(rules).cards)
    return move | {"verb": "close" if closes else "discard", "card": CARD_NAMES[card]}


def _choices(game: Game, rules: Rules) -> Data:
    """The deadwood that each discard leaves, and the closes, best first. One that is `out` passes the score limit."""
    position = Games._of(np.array([game]), 0, rules=rules).position()
    left, found, closes = at.plane_of(position.observation, at.DEADWOOD_WITHOUT) * at.SCALE, position.closes, []
    for move, kind, points in found:
        (verb, card), wins = move.split(), wins_match(kind, rules)
        out = not wins and position.scores[0] + points > out_above(rules)
        best = (kind, points) == found[0][1:]
        closes.append({"verb": verb, "card": card, "wins": wins, "points": points, "out": out, "best": best})
    return {"left": {str(card): int(left[card]) for card in position.hand}, "closes": closes}


def _in_play(game: Game, rules: Rules, seats: Container[int]) -> Data:
    mover, discarding = int(game["mover"]), game["phase"] == DISCARDING
    hands = [_hand(game, seat, rules, seat in seats) for seat in range(PLAYERS)]
    step = {"mover": mover, "must": "discard" if discarding else "draw", "hands": hands}
    return step | _choices(game, rules) if discarding and mover in seats else step


def _showdown(game: Game, settlement: Settlement, rules: Rules) -> Data:
    """There are no `points` if the hand wins the match. `level` is for equal scores that are both over the limit."""
    closer = int(game["closer"])
    laid_off = [
        {"cards": _names(cards), "meld": _names(meld)}
        for cards, meld in zip(settlement.layoffs_by_meld, settlement.melds, strict=True)
        if cards
    ]
    hands = [_arranged(settlement.closer, rules), _arranged(settlement.defender, rules) | {"laidOff": laid_off}]
    ending = {
        "kind": settlement.kind,
        "closer": None if closer == NOBODY else closer,
        "points": None if wins_match(settlement.kind, rules) else game["points"].tolist(),
        "barsLayoffs": rules.layoffs and closer != NOBODY and not settlement.closer.deadwood,
        "level": bool(game["phase"] != OVER and game["scores"].min() > out_above(rules)),
    }
    return {"mover": None, "hands": hands[::-1] if closer == 1 else hands, "showdown": ending}


def cause_of(record: MatchRecord) -> str:
    """Why a match ended: "chinchon", "lower", "wentOver" or "bothOver" if it was won, and otherwise its result."""
    if record.result != "won":
        return record.result
    if wins_match(record.showdowns()[-1].kind, record.rules):
        return "chinchon"
    if record.rules.rounds:
        return "lower"
    return "bothOver" if min(record.scores) > record.rules.score_limit else "wentOver"


def steps_of(record: MatchRecord, seat: int | None, since: int = 0) -> Iterator[Data]:
    """The steps from number `since` on, as `seat` saw them; or with no seat, with every card."""
    seats, passed = range(PLAYERS) if seat is None else [seat], 0
    for number, (played, games) in enumerate(zip(record._rounds, record._replay(), strict=True), 1):
        for index in range(max(since - passed, 0), len(games)):
            game, before = games[index], games[index - 1]
            step = {
                "round": number,
                "move": _move(before, game, record.rules, before["mover"] in seats) if index else None,
                "scores": game["scores"].tolist(),
                "stock": int(game["stock_size"]),
                "pile": _names(reversed(pile_of(game))),
            }
            settlement = played.ending and index == len(games) - 1 and showdowns_of(games[-1:], record.rules)[0]
            yield step | (
                _showdown(game, settlement, record.rules) if settlement else _in_play(game, record.rules, seats)
            )
        passed += len(games)
