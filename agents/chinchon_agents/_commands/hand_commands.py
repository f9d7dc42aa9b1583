"""`chinchon hand` and `advise`."""

import collections
import dataclasses
from typing import Annotated, Any

from typer import Option

import chinchon_env as ce
from chinchon_env.kernels.deck import NATURALS
from chinchon_env.kernels.terms import deck_of
from chinchon_env.plumbing import Refusal, in_words, out

from .._analysis import advice
from .._report import house_rules
from .options import Cards, HouseRules
from .terminal_game import close_result


def _loose_cards(kept: list[ce.Card], least: ce.Arrangement, rules: ce.Rules) -> str:
    """What `max_loose` does to a hand whose deadwood is low enough to close."""
    if rules.max_loose is None or least.deadwood > rules.close_threshold or len(least.loose) <= rules.max_loose:
        return ""
    others = collections.Counter(deck_of(rules)) - collections.Counter(kept)
    try:
        return f", as {ce.settle(kept, [*others.elements()][: len(kept)], rules=rules).closer}"
    except Refusal as error:
        return f", but {error}"


def _show_discards(held: int, rules: ce.Rules) -> None:
    position = ce.Games.from_position(
        hand=held, rules=dataclasses.replace(rules, first_turn_close=True), seed=0
    ).position()
    cards = position.hand
    left = {card: ce.arrange(cards[:i] + cards[i + 1 :], rules=rules) for i, card in enumerate(cards)}
    closes = {close.move.split()[1]: f", and you may close {close_result(close, rules)}" for close in position.closes}
    for card in sorted(left, key=lambda card: ([*closes, str(card)].index(str(card)), left[card].deadwood)):
        kept = [*cards[: cards.index(card)], *cards[cards.index(card) + 1 :]]
        out(f"discard {card:2}   {left[card]}{closes.get(str(card), '')}{_loose_cards(kept, left[card], rules)}")


def hand(
    cards: Cards,
    against: Annotated[str | None, Option(help="The defender's hand: score a close against it.")] = None,
    rules: HouseRules = None,
) -> None:
    """Show a hand's best melds and its deadwood; for one that has drawn, after each discard."""
    in_force = ce.Rules.parse(rules)
    held, size = ce.parse_hand(" ".join(cards), rules=in_force), in_force.hand_size
    if not held:
        raise Refusal("the hand has no cards")
    if against is not None:
        out(ce.settle(held, against, rules=in_force))
    elif held.bit_count() > size + 1:
        sizes = f"{in_words(size)} cards, or {in_words(size + 1)} to discard from"
        raise Refusal(f"a hand has {sizes}, and this has {held.bit_count()}")
    elif held.bit_count() > size:
        _show_discards(held, in_force)
    else:
        out(ce.arrange(held, rules=in_force))
    for sentence in house_rules(in_force):
        out(sentence)


def advise(
    cards: Cards,
    up_card: Annotated[str | None, Option(help="The top card of the pile.")] = None,
    pile: Annotated[str, Option(help="The cards under it.")] = "",
    their_known: Annotated[str, Option(help="Cards that the opponent took and still holds.")] = "",
    scores: Annotated[tuple[int, int], Option(help="Yours and theirs.")] = (0, 0),
    agent: Annotated[str, Option(help="master, champion, search, lookahead or a policy.onnx.")] = "master",
    rules: HouseRules = None,
    their_discards: Annotated[str, Option(help="Cards that the opponent discarded in this round.")] = "",
    their_passes: Annotated[str, Option(help="Up-cards that the opponent passed over.")] = "",
    my_known: Annotated[str, Option(help="Cards that you took and still hold.")] = "",
    my_discards: Annotated[str, Option(help="Cards that you discarded in this round.")] = "",
    my_passes: Annotated[str, Option(help="Up-cards that you passed over.")] = "",
    turn: Annotated[int | None, Option(help="Turns finished by both; by default, the fewest that fit.")] = None,
    round: Annotated[int | None, Option(help="The round in play, from 1, for rules that limit the rounds.")] = None,
    seed: Annotated[int, Option(help="Fixes the guesses at the hidden cards.")] = 0,
) -> None:
    """Rank the moves of a position: what to draw, or with a card more, what to discard."""
    table: dict[str, Any] = {"hand": " ".join(cards), "up_card": up_card, "pile": pile, "scores": scores, "turn": turn}
    theirs = {"their_known": their_known, "their_discards": their_discards, "their_passes": their_passes}
    held, thrown, known = (ce.parse_hand(own, rules=rules) for own in (table["hand"], their_discards, my_known))
    took = held & thrown & NATURALS  # no other way leads to the hand
    mine = {"my_known": known | took, "my_discards": my_discards, "my_passes": my_passes}
    out(advice.advise(agent, rules=rules, seed=seed, round=round, **table | theirs | mine))
