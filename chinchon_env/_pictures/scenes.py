"""What to show of a hand, a showdown or a table: rows of captioned groups of cards."""

from collections.abc import Sequence
from typing import NamedTuple

from .._core.cards import cards_of
from .._core.hands import Arrangement, Cards, Settlement, arrange_held
from .._core.position import pile_of
from .._core.rules import Rules
from ..kernels.state import OVER, Game
from ..kernels.terms import card_points
from .art import FACE_DOWN
from .words import close_in_words, count_of, last_move, what_next

MELD, LAID_OFF, PILE, STOCK, KNOWN, PLAIN = "meld", "laid off", "pile", "stock", "known", "plain"


class Group(NamedTuple):
    cards: Cards
    caption: str = ""
    style: str = PLAIN
    meld: int = 0  # the closer's meld that laid-off cards join, counted from 1


class Row(NamedTuple):
    title: str
    groups: Sequence[Group]
    note: str = ""


class Scene(NamedTuple):
    rows: Sequence[Row]
    heading: str = ""
    footer: str = ""


def _groups(arrangement: Arrangement) -> list[Group]:
    loose = [Group(arrangement.loose, "loose")] if arrangement.loose else []
    return [Group(meld, "meld", MELD) for meld in arrangement.melds] + loose


def hand_scene(hand: int) -> Scene:
    return Scene([Row("", [Group(cards_of(hand))])])


def arrangement_scene(arrangement: Arrangement) -> Scene:
    return Scene([Row("", _groups(arrangement), f"deadwood {arrangement.deadwood}")])


def _sum(arrangement: Arrangement, rules: Rules) -> str:
    terms = [str(card_points(rules)[card]) for card in arrangement.loose]
    return (
        f"deadwood {' + '.join(terms)} = {arrangement.deadwood}"
        if len(terms) > 1
        else f"deadwood {arrangement.deadwood}"
    )


def settlement_scene(settlement: Settlement, names: Sequence[str] | None = None, footer: str = "") -> Scene:
    """`names` are the closer's and the defender's."""
    stalemate = settlement.kind == "stalemate"
    closer, defender = names or (("seat 0", "seat 1") if stalemate else ("closer", "defender"))
    laid_off = [
        Group(cards, f"laid off on meld {number}" if len(cards) > 1 else f"on meld {number}", LAID_OFF, number)
        for number, cards in enumerate(settlement.layoffs_by_meld, 1)
        if cards
    ]
    shown = [
        group._replace(caption=f"meld {number}") if group.style == MELD else group
        for number, group in enumerate(_groups(settlement.closer), 1)
    ]
    rules = settlement._rules
    rows = [
        Row(f"{closer}: {settlement.closer_points:+}", shown, _sum(settlement.closer, rules)),
        Row(
            f"{defender}: {settlement.defender_points:+}",
            laid_off + _groups(settlement.defender),
            _sum(settlement.defender, rules),
        ),
    ]
    barred = ", so no layoffs" if settlement.kind in ("clean", "joker_chinchon") else ""
    return Scene(
        rows,
        "Stalemate: each adds their own deadwood"
        if stalemate
        else f"Showdown: {close_in_words(settlement.kind, rules)}{barred}",
        footer,
    )


def showdown_scene(game: Game, settlement: Settlement, names: Sequence[str]) -> Scene:
    """A match's last showdown, with the scores that it led to."""
    scores = ", ".join(f"{name} {score}" for name, score in zip(names, game["scores"], strict=True))
    ending = f" {what_next(game, names)}" if game["phase"] == OVER else ""
    return settlement_scene(settlement, names[::-1] if game["closer"] == 1 else names, f"Scores: {scores}.{ending}")


def _seat_row(game: Game, rules: Rules, seat: int, name: str, visible: bool) -> Row:
    title, hand = f"{name}: {count_of(game['scores'][seat], 'point')}", int(game["hands"][seat])
    if visible:
        held = arrange_held(hand, rules)
        after = " after the best discard" if hand.bit_count() > rules.hand_size else ""
        return Row(title, _groups(held), f"deadwood {held.deadwood}{after}")
    known = cards_of(int(game["known"][seat]))
    groups = Group((FACE_DOWN,) * (hand.bit_count() - len(known))), Group(known, "known", KNOWN)
    return Row(title, [group for group in groups if group.cards])


def table_scene(game: Game, rules: Rules, seat: int, reveal: bool, names: Sequence[str]) -> Scene:
    """The table from `seat`, which sits at the bottom."""
    stock, pile = int(game["stock_size"]), pile_of(game)[::-1]
    middle = [Group((FACE_DOWN,) * bool(stock), f"stock: {stock}", STOCK), Group(pile, f"pile: {len(pile)}", PILE)]
    rows = [
        _seat_row(game, rules, 1 - seat, names[1 - seat], reveal),
        Row("", middle),
        _seat_row(game, rules, seat, names[seat], True),
    ]
    heading = (
        f"After {count_of(game['round'], 'round')}"
        if game["phase"] == OVER
        else f"Round {game['round'] + 1}, turn {game['turn'] + 1}"
    )
    return Scene(rows, heading, f"{last_move(game, rules, names)} {what_next(game, names)}".strip())
