"""`chinchon review`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import chinchon_env as ce
from chinchon_env.plumbing import Refusal, brief, out, write_atomically

from .._analysis.review import review as review_of
from ..stored import check_outputs
from .options import Json, check_suffix


def _match(file: Path, wanted: int) -> ce.MatchRecord:
    number = 0
    for number, record in enumerate(ce.read_records(file, on_cut="warn"), 1):
        if number == wanted:
            return record
    raise Refusal(f"there is no match {brief(wanted)}: {file} holds {number:,}")


def review(
    file: Annotated[Path, Argument(help="A record from duel --record or from play.")],
    match: Annotated[int, Option(min=1, help="Which match, counting from 1.")] = 1,
    html: Annotated[Path | None, Option(help="Write a page with the graph, and the mistakes to try again.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the chance of winning in this .png, .svg or .pdf file.")] = None,
    as_json: Json = False,
    agent: Annotated[str, Option(help="master, with any options, or a policy for it to search on.")] = "master",
    seed: Annotated[int, Option(help="Fixes the guesses at the hidden cards.")] = 0,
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
