"""A match against an agent, in the terminal."""

import contextlib
import sys
import textwrap
from typing import Any

import chinchon_env as ce
from chinchon_env.kernels.layout import DISCARD, DRAW_STOCK, sizes_of
from chinchon_env.plumbing import Refusal, out

from .._table.coach import hint_for, review_of
from .._table.session import YOU, Made, Session

HELP = """\
Your melds are shown in [brackets].
  To draw:     s for the stock, or t (or the card itself) to take the up-card
  To discard:  the card, such as 3c; or close 3c to close the round with it
  At any time: hint, help, quit
  En español:  robar, coger, tiro 3 de oros, cierro dos de copas, pista, ayuda, salir"""
_WIDTH = 88
_YES = ("y", "yes", "s", "si", "sí")


def play(session: Session) -> None:
    """Play to the end. Raises EOFError if the player leaves."""
    if sys.stdin.isatty():
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401 (importing it gives `input` line editing)
    _help(session.games.rules)
    while session.mover >= 0:
        if session.mover == YOU:
            out()
            out(session.games.view(seat=YOU, names=session.players, caption=False))
        made = _ask_until_legal(session) if session.mover == YOU else session.make(session.think())
        out(f"{session.players[made.seat]} {_in_words(made, session.games.rules)}.")
        if made.round_over:
            out()
            out(session.games.view(names=session.players, showdown=True))
            out()


def offer_review(session: Session) -> None:
    try:
        if input("Review the match, to see what each move cost? (y/n) ").strip().lower() in _YES:
            out(review_of(session.record(), progress=True))
    except (EOFError, KeyboardInterrupt):
        with contextlib.suppress(OSError):
            out()


def _in_words(made: Made, rules: ce.Rules) -> str:
    if made.action == DRAW_STOCK:
        return f"drew {made.card or 'from the stock'}"
    if made.action < DISCARD:
        return f"took {made.card}"
    return f"discarded {made.card}{' and closed' if made.action >= sizes_of(rules).close else ''}"


def _help(rules: ce.Rules) -> None:
    for paragraph in [*rules.explain().splitlines(), *HELP.splitlines()]:
        for line in textwrap.wrap(paragraph, _WIDTH, break_on_hyphens=False):
            out(line)
    if rules.describe():
        out(f"Rules that are not standard: {rules.describe()}")


def close_result(close: Any, rules: ce.Rules) -> str:
    """Of one of `Position.closes`."""
    wins = close.kind == "chinchon" and rules.chinchon_points is None
    return "with a Chinchón, which wins" if wins else f"for {close.points:+}"


def _prompt(position: ce.Position) -> str:
    if position.action_mask[DRAW_STOCK]:
        return f"Draw: (s)tock, or (t)ake {position.up_card}? "
    closes = "; ".join(f"{close.move} {close_result(close, position.rules)}" for close in position.closes)
    return f"Discard which card{f' (or {closes})' if closes else ''}? "


def _ask_until_legal(session: Session) -> Made:
    while True:
        typed = input(_prompt(session.position))
        try:
            match typed.strip().lower():
                case "quit" | "exit" | "salir":  # not "q", which may be half a queen
                    raise EOFError
                case "help" | "h" | "?" | "ayuda":
                    _help(session.games.rules)
                case "hint" | "pista":
                    out(hint_for(session.position))
                case said if said:
                    return session.move(typed)
        except Refusal as mistake:
            cause = str(mistake)
            out(f"{cause[0].upper()}{cause[1:]}. Try again, or type help.")
