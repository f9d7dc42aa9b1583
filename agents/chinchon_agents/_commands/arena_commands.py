"""`chinchon duel`, `league` and `benchmark`."""

import contextlib
import csv
import io
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from chinchon_env.plumbing import INTERRUPTED, complain, out, output_to_stderr, replacing, stop_deferred

from .._arena import benchmark as protocol
from .._arena import duels
from .._players.agent import AgentError, Interrupted
from ..stored import check_outputs
from .options import AGENT, HouseRules, Json, Seed, check_suffix

Matches = Annotated[int, Option(help="Matches for each two agents, rounded up to even.")]
Csv = Annotated[Path | None, Option("--csv", help="Write a row for each match to this file.")]
Workers = Annotated[int, Option(help="Processes to play in.")]
Scheduler = Annotated[str | None, Option(help="The address of a Dask scheduler to play on.")]
OnIllegal = Annotated[str, Option(help="raise stops at an illegal move; forfeit counts it as a loss and plays on.")]


def _write_rows(path: Path, columns: dict[str, Any]) -> None:
    def as_text(cell: Any) -> Any:  # a spreadsheet would run a name that starts like a formula
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")) else cell

    with replacing(path) as file:
        writer = csv.writer(text := io.TextIOWrapper(file, "utf-8", newline=""))
        writer.writerow(columns)
        writer.writerows(map(as_text, row) for row in zip(*columns.values(), strict=True))
        text.detach()


def _report(
    play: Callable[[], Any],
    agents: Sequence[str],
    as_json: bool,
    *,
    rows: Path | None = None,
    plot: Path | None = None,
    record: Path | None = None,
) -> None:
    """Check the outputs, play, write the files, and only then print. A stop or a failure skips neither."""
    check_suffix(rows, ".csv")
    check_suffix(plot, ".png", ".svg", ".pdf", ".jpg")
    check_outputs(rows, plot, record=record, inputs=agents)
    stop: BaseException | None = None
    try:
        with output_to_stderr() if as_json else contextlib.nullcontext():
            result = play()
    except (KeyboardInterrupt, AgentError, OSError) as error:
        stop, result = error, getattr(error, "result", None)
        kept = f" {record} has every finished match, and --resume goes on." if record and record.is_file() else ""
        if result is None:
            if kept:
                complain(f"Stopped.{kept}")
            raise
        complain(f"{'Interrupted' if isinstance(error, Interrupted) else 'Stopped'}. This is the result so far.{kept}")
    failure = stop
    try:
        with stop_deferred():
            if rows:
                _write_rows(rows, result.rows)
            if plot:
                result.plot(plot)
    except OSError as error:
        failure = error
    with contextlib.suppress(OSError) if failure else contextlib.nullcontext():  # the terminal may be what has gone
        if as_json:
            print(json.dumps(result.to_dict() | {"interrupted": stop is not None}), flush=True)
        else:
            out(result)
    if failure:
        raise typer.Exit(INTERRUPTED) if isinstance(failure, Interrupted) else failure


def duel(
    first: Annotated[str, Argument(help=AGENT)],
    second: Annotated[str, Argument(help="Its opponent.")],
    matches: Matches = 2_000,
    seed: Seed = None,
    as_json: Json = False,
    rows: Csv = None,
    record: Annotated[Path | None, Option(help="Write the matches to this new file, as they finish.")] = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    rules: HouseRules = None,
    luck: Annotated[bool, Option("--luck", help="Also give the win rate less the luck of the cards.")] = False,
    unpaired: Annotated[bool, Option("--unpaired", help="Give every match deals of its own, for data sets.")] = False,
    on_illegal: OnIllegal = "raise",
    resume: Annotated[bool, Option("--resume", help="Go on from the matches in the record, with its seed.")] = False,
) -> None:
    """Play two agents on paired deals, and say how good the first is, how sure that is, and how each played."""

    def play() -> Any:
        return duels.duel(
            first,
            second,
            matches=matches,
            seed=seed,
            rules=rules,
            workers=workers,
            scheduler=scheduler,
            record=record,
            luck=luck,
            paired=not unpaired,
            on_illegal=on_illegal,
            resume=resume,
        )

    _report(play, [first, second], as_json, rows=rows, record=record)


def league(
    agents: Annotated[list[str], Argument(help=AGENT)],
    matches: Matches = 2_000,
    seed: Seed = None,
    as_json: Json = False,
    rows: Csv = None,
    plot: Annotated[Path | None, Option(help="Draw the cross table and the ratings in this picture.")] = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    rules: HouseRules = None,
    on_illegal: OnIllegal = "raise",
) -> None:
    """Play every agent against every other, and rate them."""

    def play() -> Any:
        return duels.league(
            agents, matches=matches, seed=seed, rules=rules, workers=workers, scheduler=scheduler, on_illegal=on_illegal
        )

    _report(play, agents, as_json, rows=rows, plot=plot)


def benchmark(
    agents: Annotated[list[str], Argument(help=f"{AGENT} Several get their mean and spread.")],
    matches: Annotated[int, Option(help="Against each opponent. The default is the protocol.")] = protocol.MATCHES,
    as_json: Json = False,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    rules: HouseRules = None,
    on_illegal: OnIllegal = "raise",
) -> None:
    """Score an agent by the frozen protocol: fixed deals against greedy, lookahead and champion-1, less luck."""

    def play() -> Any:
        return protocol.benchmark(
            agents, matches=matches, rules=rules, workers=workers, scheduler=scheduler, on_illegal=on_illegal
        )

    _report(play, agents, as_json)
