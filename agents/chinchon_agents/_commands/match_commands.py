"""`chinchon play` and `replay`."""

import contextlib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import chinchon_env as ce
from chinchon_env.plumbing import (
    Refusal,
    append_lines,
    brief,
    check_seed,
    complain,
    out,
    stop_deferred,
    write_atomically,
)

from .._table.matches import count_before_adding
from .._table.session import Session
from ..stored import check_outputs
from . import terminal_game
from .options import AGENT, RECORD, HouseRules, Record, Seed, check_suffix


def _save(session: Session, record: Path) -> None:
    line = session.record().to_json()
    try:
        try:
            number = count_before_adding(record) + 1
        except Refusal:
            complain(f"{record} was put to another use while you played.")
            record = record.with_stem(f"{record.stem}-played")
            number = count_before_adding(record) + 1
        append_lines(record, f"{line}\n")
    except (OSError, Refusal) as error:
        complain(f"The match could not be saved in {record}: {getattr(error, 'strerror', error)}. Here is its record:")
        print(line)
        return
    with contextlib.suppress(OSError):  # the terminal may be what has gone
        out(f"The match is saved. To see it again: chinchon replay {record} --match {number}")


def play(
    against: Annotated[str, Option(help=AGENT)] = "champion",
    seed: Seed = None,
    record: Record = RECORD,
    rules: HouseRules = None,
) -> None:
    """Play a match in the terminal."""
    check_outputs(record=record, inputs=[against])
    session = Session(against, check_seed(seed), ce.Rules.parse(rules))
    session.opponent()
    count_before_adding(record)
    try:
        terminal_game.play(session)
    except (EOFError, KeyboardInterrupt):
        with contextlib.suppress(OSError):
            out()
            out("You left the match.")
    finally:
        if session.actions:
            with stop_deferred():
                _save(session, record)
    if session.mover < 0:
        terminal_game.offer_review(session)


def replay(
    file: Annotated[Path, Argument(help="A record from duel --record or from play.")],
    match: Annotated[int | None, Option(min=1, help="Only this match, counting from 1.")] = None,
    html: Annotated[
        Path | None, Option(help="Write a page that steps through the match, by default the first.")
    ] = None,
    quiet: Annotated[bool, Option("--quiet", help="Check the matches without printing them.")] = False,
) -> None:
    """Check every move and score of a record against the rules, and print its matches."""
    check_suffix(html, ".html", ".htm")
    check_outputs(html, inputs=[file])
    chosen, number = None, 0
    for number, record in enumerate(ce.read_records(file, on_cut="warn" if match or html else "raise"), 1):
        if number == (match or 1):
            chosen = record
        if not quiet and not html and match in (None, number):
            out(f"Match {number}")
            out(record)
            out()
    if chosen is None:
        raise Refusal(f"there is no match {brief(match or 1)}: {file} holds {number:,}")
    if html:
        write_atomically(html, chosen.html().encode())
    out(f"Checked {number:,} match{'' if number == 1 else 'es'}: every move and score follows the rules.")
    if html:
        out(f"Match {match or 1} is in {html}")
