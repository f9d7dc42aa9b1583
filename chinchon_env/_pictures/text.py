"""Scenes and whole matches as text, coloured for a terminal. `.plain` drops the colour."""

from collections.abc import Iterable

from rich.text import Text

from .._core.cards import CARD_NAMES, SUIT_AND_RANK, cards_of
from .._core.showdowns import showdowns_of
from .._records.match import MatchRecord
from ..kernels import layout as at
from ..plumbing import printable
from .art import FACE_DOWN
from .scenes import KNOWN, LAID_OFF, MELD, PILE, STOCK, Group, Scene, showdown_scene
from .words import just_drawn, move_in_words, short_names

_COLOURS = ("yellow", "red", "bright_blue", "green", "magenta")  # the four suits, and the joker


def _cards(cards: Iterable[int]) -> Text:
    return Text(" ").join(
        Text.assemble(
            ("##", "dim") if card == FACE_DOWN else (CARD_NAMES[card], f"bold {_COLOURS[SUIT_AND_RANK[card][0]]}")
        )
        for card in cards
    )


def _group(group: Group) -> Text:
    if group.style == MELD:
        return Text.assemble("[", _cards(group.cards), "]")
    if group.style == STOCK:
        return Text(group.caption)
    if group.style == PILE:
        if not group.cards:
            return Text("pile: empty")
        under = Text.assemble("   under it: ", _cards(group.cards[-2::-1])) if len(group.cards) > 1 else ""
        return Text.assemble("up-card: ", _cards(group.cards[-1:]), under)
    if group.style == LAID_OFF:
        return Text.assemble("(", _cards(group.cards), f" laid off on meld {group.meld})")
    return Text.assemble("known: " if group.style == KNOWN else "", _cards(group.cards))


def text(scene: Scene) -> Text:
    lines = [Text.assemble((scene.heading, "bold"))] if scene.heading else []
    width = max(len(row.title) for row in scene.rows)
    for row in scene.rows:
        parts = [*map(_group, row.groups), *([Text.assemble((row.note, "dim"))] if row.note else [])]
        lines.append(Text.assemble(f"  {row.title:{width}}   " if width else "", Text("   ").join(parts)))
    return Text("\n").join(lines + [Text(scene.footer)] * bool(scene.footer))


def transcript(record: MatchRecord) -> Text:
    """A match turn by turn, with both hands shown."""
    names = short_names(record.players)
    width = max(map(len, names))
    lines = [Text.assemble((f"{names[0]} against {names[1]}", "bold"))]
    lines += [Text(f"Rules that are not standard: {record.rules.describe()}")] * bool(record.rules.describe())
    for number, (played, positions) in enumerate(zip(record._rounds, record._replay(), strict=True), 1):
        lines += [Text(), Text.assemble((f"Round {number}", "bold"), ", up-card ", _cards([played.up_card]))]
        lines += [
            Text.assemble(f"  {names[seat]:{width}}  is dealt ", _cards(hand)) for seat, hand in enumerate(played.hands)
        ]
        for move in range(0, len(played.actions), 2):
            before, drawn = positions[move], positions[move + 1]
            draw, *discard = played.actions[move : move + 2]
            seat, words = before["mover"], move_in_words(draw, drawn["last_taken"], record.rules)
            if draw == at.DRAW_STOCK:
                words = f"{'' if before['stock_size'] else 'reshuffled, '}drew {just_drawn(drawn)}"
            words = ", ".join([words, *(move_in_words(action, 0, record.rules) for action in discard)])
            kept = cards_of(int(positions[move + 1 + len(discard)]["hands"][seat]))
            lines.append(Text.assemble(f"  {names[seat]:{width}}  {words:34} ", _cards(kept)))
        if played.ending and (settlement := showdowns_of(positions[-1:], record.rules)[0]):
            lines.append(text(showdown_scene(positions[-1], settlement, names)))
    if record.result == "forfeit" and record.winner is not None:
        why = f": {printable(record._forfeit.reason)}" if record._forfeit else " with an illegal move."
        lines.append(Text(f"{names[1 - record.winner]} forfeited the match{why}"))
    return Text("\n").join(lines + [Text("The match was left unfinished.")] * (record.result == "unfinished"))
