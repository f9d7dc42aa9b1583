"""Advice and reviews for a browser. The scripts that show them are in `web`."""

from importlib import resources
from typing import Any

import chinchon_env as ce

from .._report import margin
from .._search.odds import win_chance
from .advice import Advice

WEB = resources.files(__package__) / "web"
_LIKELIEST = 14  # cards of the opponent's that are listed, their known ones among them
_MOST_IN_FULL = 30  # mistakes of a review

Data = dict[str, Any]


def _short(value: float | None) -> float | None:
    return None if value is None else round(float(value), 6)


def _move(name: str) -> Data:
    verb, card = name.split()
    return {"verb": verb, "card": card if verb in ("discard", "close") else None}


def advice_data(advice: Advice, *, in_full: bool = True) -> Data:
    """Only in full does it guess at the opponent's cards."""
    moves, reasons = [], advice.reasons if in_full else advice._evidence.quick_reasons
    for move, why in zip(advice.moves, reasons.values(), strict=True):
        figures = {
            "value": move.value,
            "cost": why.cost,
            "margin": margin(why.error or 0),
            "deadwood": why.deadwood,
            "taken": why.taken,
        }
        cards = {"outs": list(map(str, why.outs)), "closers": list(map(str, why.closers))}
        moves.append(_move(move.name) | {name: _short(figure) for name, figure in figures.items()} | cards)
    their_cards = advice.their_cards if in_full else None
    held = [] if their_cards is None else sorted(enumerate(their_cards), key=lambda pair: -pair[1])
    theirs = [[ce.format_hand([card]), _short(expected)] for card, expected in held[:_LIKELIEST] if expected]
    return {"moves": moves, "theirs": theirs, "otherRules": advice.other_rules}


def chances_by_step(review: Any) -> list[tuple[int, float]]:
    """For each step of a `Review`'s match, the decisions made so far and seat 0's chance of winning.

    At a showdown the next cards are not dealt yet, so only the scores count: the deal's luck comes with the deal.
    """
    steps, made, chances = review.record.page().data()["steps"], 0, []
    for step, after in zip(steps, [*steps[1:], None], strict=True):
        made += bool(step["move"])
        if "showdown" in step and after:
            chance = win_chance(
                *step["scores"], first=after["mover"] == 0, round=after["round"], rules=review.record.rules
            )
        else:
            chance = review.chances[made]
        chances.append((made, float(chance)))
    return chances


def review_page(review: Any, *, table: str | None = None) -> str:
    """A `Review` as one self-contained page. `table` is the address of a table to go back to."""
    graded = sorted((row for row in review.rows if row.grade), key=lambda row: -row.cost)
    worst = {row.decision for row in graded[:_MOST_IN_FULL]}
    decisions = [
        {"seat": row.seat, "grade": row.grade, "cost": _short(row.cost)}
        | {"advice": advice_data(review.advice(row.decision), in_full=row.decision in worst)}
        for row in review.rows
    ]
    figures = {
        "chances": [chance for _, chance in chances_by_step(review)],
        "luck": review.luck,
        "lost": review.lost,
        "lostMargin": map(margin, review.lost_error),
    }
    data = {name: None if values is None else list(map(_short, values)) for name, values in figures.items()}
    extra = {"review": {"decisions": decisions, "otherRules": review.other_rules, **data}, "table": table}
    return str(review.record.page().html(main="review", folders=[WEB], extra=extra))
