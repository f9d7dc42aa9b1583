"""`chinchon review` and `mistakes`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import chinchon_env as ce
from chinchon_env.plumbing import Refusal, brief, complain, out, write_atomically

from .._analysis.mistakes import mistakes as mistakes_of
from .._analysis.review import review as review_of
from .._players.agent import Interrupted
from ..stored import check_outputs
from .options import Json, check_suffix

RecordFile = Annotated[Path, Argument(help="A record from duel --record or from play.")]
Reviewer = Annotated[str, Option(help="master, with any options, or a policy for it to search on.")]
GuessSeed = Annotated[int, Option(help="Fixes the guesses at the hidden cards.")]


def _match(file: Path, wanted: int) -> ce.MatchRecord:
    number = 0
    for number, record in enumerate(ce.read_records(file, on_cut="warn"), 1):
        if number == wanted:
            return record
    raise Refusal(f"there is no match {brief(wanted)}: {file} holds {number:,}")


def review(
    file: RecordFile,
    match: Annotated[int, Option(min=1, help="Which match, counting from 1.")] = 1,
    html: Annotated[Path | None, Option(help="Write a page with the graph, and the mistakes to try again.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the chance of winning in this .png, .svg or .pdf file.")] = None,
    as_json: Json = False,
    agent: Reviewer = "master",
    seed: GuessSeed = 0,
) -> None:
    """Price every decision of a match: the mistakes, what each cost, and each side's luck."""
    check_suffix(plot, ".png", ".svg", ".pdf", ".jpg")
    check_suffix(html, ".html", ".htm")
    check_outputs(html, plot, inputs=[file, agent])
    reviewed = review_of(_match(file, match), agent=agent, seed=seed)
    if html:
        write_atomically(html, reviewed.html().encode())
    if plot:
        reviewed.plot(plot)
    if as_json:
        print(json.dumps(reviewed.to_dict()), flush=True)
    else:
        out(reviewed)
        if html:
            out(f"The review is in {html}")


def mistakes(
    file: RecordFile,
    player: Annotated[str | None, Option(help="Whose mistakes, by the name that the record has.")] = None,
    matches: Annotated[int | None, Option(help="Stop after so many of the player's matches.")] = None,
    as_json: Json = False,
    agent: Reviewer = "master",
    seed: GuessSeed = 0,
) -> None:
    """Go through a record for one player: the costliest decisions, and what each kind of mistake costs a match."""
    try:
        found, stopped = mistakes_of(file, player, matches=matches, agent=agent, seed=seed), False
    except Interrupted as stop:
        found, stopped = stop.result, True
        complain("Interrupted. This is the result so far.")
    if as_json:
        print(json.dumps(found.to_dict() | {"interrupted": stopped}), flush=True)
    else:
        out(found)
    if stopped:
        raise KeyboardInterrupt
