"""The `chinchon` command."""

import csv
import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import chinchon_env as ce
from chinchon_env.plumbing import (
    INTERRUPTED,
    Refusal,
    append_lines,
    brief,
    check_seed,
    check_writable,
    complain,
    new_app,
    out,
    run,
)

from .._analysis import advice as _advice
from .._arena import contests
from .._arena.duel_result import DuelResult
from .._arena.league_result import LeagueResult
from . import terminal_game as _play
from .sitting import Sitting

app = new_app("Chinchón: score hands, compare agents, play, and replay matches.")

_AGENT = "random, greedy, lookahead, search, champion, a policy.onnx, or my_module:MyAgent."
Cards = Annotated[list[str], Argument(metavar="HAND", help='Cards, such as "4c 5c 6c Qo Qe * 3b".')]
Matches = Annotated[int, Option(help="Matches for each two agents, rounded up to even.")]
Seed = Annotated[int | None, Option(help="Fixes the deals and the agents' chances. By default, a fresh one.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")]
Csv = Annotated[Path | None, Option("--csv", help="Write a row for each match to this file.")]
Workers = Annotated[int, Option(help="Processes to play in.")]
Scheduler = Annotated[str | None, Option(help="The address of a Dask scheduler to play on.")]


def _check_output(path: Path | None, *suffixes: str) -> None:
    """Find a mistake before the work is done, not after. The suffix also keeps a record or a policy from harm."""
    if path is None:
        return
    if path.suffix.lower() not in suffixes:
        raise Refusal(f"{path} must end in {' or '.join(suffixes)}")
    check_writable(path)


def _write_rows(path: Path, columns: dict[str, Any]) -> None:
    def as_text(cell: Any) -> Any:  # a spreadsheet would run a name that starts like a formula
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")) else cell

    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(map(as_text, row) for row in zip(*columns.values(), strict=True))


def _report(
    play: Callable[[], DuelResult | LeagueResult], as_json: bool, rows: Path | None, plot: Path | None = None
) -> None:
    _check_output(rows, ".csv")
    _check_output(plot, ".png", ".svg", ".pdf", ".jpg")
    try:
        result, interrupted = play(), False
    except contests.Interrupted as stop:
        result, interrupted = stop.result, True
        complain("Interrupted. This is the result so far.")
    if as_json:
        print(json.dumps(result.to_dict() | {"interrupted": interrupted}))
    else:
        out(result)
    if rows:
        _write_rows(rows, result.rows)
    if plot and isinstance(result, LeagueResult):
        result.plot(plot)
    if interrupted:
        raise typer.Exit(INTERRUPTED)


@app.command()
def hand(
    cards: Cards, against: Annotated[str | None, Option(help="The defender's hand: score a close against it.")] = None
) -> None:
    """Show a hand's best melds and its deadwood."""
    if not (held := ce.parse_hand(" ".join(cards))):
        raise Refusal("the hand has no cards")
    out(ce.arrange(held) if against is None else ce.settle(held, against))


@app.command()
def advise(
    cards: Cards,
    up_card: Annotated[str | None, Option(help="The top card of the pile.")] = None,
    pile: Annotated[str, Option(help="The cards under it.")] = "",
    their_known: Annotated[str, Option(help="Cards that the opponent took and still holds.")] = "",
    scores: Annotated[tuple[int, int], Option(help="Yours and theirs.")] = (0, 0),
    agent: Annotated[str, Option(help="champion, search, lookahead or a policy.onnx.")] = "champion",
) -> None:
    """Rank the moves of a position: what to draw with seven cards, or what to discard with eight."""
    out(_advice.advise(agent, hand=" ".join(cards), up_card=up_card, pile=pile, their_known=their_known, scores=scores))


@app.command()
def duel(
    first: Annotated[str, Argument(help=_AGENT)],
    second: Annotated[str, Argument(help="Its opponent.")],
    matches: Matches = 2_000,
    seed: Seed = None,
    as_json: Json = False,
    rows: Csv = None,
    record: Annotated[Path | None, Option(help="Write the matches to this new file, for replay.")] = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
) -> None:
    """Play two agents on paired deals, and say how good the first is, how sure that is, and how each played."""
    _report(
        lambda: contests.duel(
            first, second, matches=matches, seed=seed, workers=workers, scheduler=scheduler, record=record
        ),
        as_json,
        rows,
    )


@app.command()
def league(
    agents: Annotated[list[str], Argument(help=_AGENT)],
    matches: Matches = 2_000,
    seed: Seed = None,
    as_json: Json = False,
    rows: Csv = None,
    plot: Annotated[Path | None, Option(help="Draw the cross table and the ratings in this picture.")] = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
) -> None:
    """Play every agent against every other, and rate them."""
    _report(
        lambda: contests.league(agents, matches=matches, seed=seed, workers=workers, scheduler=scheduler),
        as_json,
        rows,
        plot,
    )


@app.command()
def play(
    against: Annotated[str, Option(help=_AGENT)] = "champion",
    seed: Seed = None,
    record: Annotated[Path, Option(help="The record file that the match is added to.")] = Path(
        "chinchon-matches.jsonl"
    ),
) -> None:
    """Play a match in the terminal."""
    match = Sitting(against, check_seed(seed), ce.Rules())
    # Add only to a file that replay can read.
    earlier = sum(1 for _ in ce.read_records(record)) if record.is_file() and record.stat().st_size else 0
    try:
        _play.play(match)
    except (EOFError, KeyboardInterrupt):
        out()
        out("You left the match.")
    finally:
        try:
            if match.begun:
                append_lines(record, match.record().to_json() + "\n")
                out(f"The match is saved. To see it again: chinchon replay {record} --match {earlier + 1}")
        except OSError as error:
            complain(f"The match could not be saved in {record}: {error.strerror}. Here is its record:")
            print(match.record().to_json())


@app.command()
def replay(
    file: Annotated[Path, Argument(help="A record from duel --record or from play.")],
    match: Annotated[int | None, Option(min=1, help="Only this match, counting from 1.")] = None,
    html: Annotated[
        Path | None, Option(help="Write a page that steps through the match, by default the first.")
    ] = None,
    quiet: Annotated[bool, Option("--quiet", help="Check the matches without printing them.")] = False,
) -> None:
    """Check every move and score of a record against the rules, and print its matches."""
    _check_output(html, ".html", ".htm")
    chosen, number = None, 0
    for number, record in enumerate(ce.read_records(file), 1):
        if number == (match or 1):
            chosen = record
        if not quiet and not html and match in (None, number):
            out(f"Match {number}")
            out(record)
            out()
    if chosen is None:
        raise Refusal(f"there is no match {brief(match)}: {file} holds {number:,}")
    out(f"Checked {number:,} match{'' if number == 1 else 'es'}: every move and score follows the rules.")
    if html:
        html.write_text(chosen.html(), encoding="utf-8")
        out(f"Match {match or 1} is in {html}")


def main() -> None:
    run(app, "chinchon")
