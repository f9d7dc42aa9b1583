"""`chinchon duel`, `league` and `benchmark`."""

import contextlib
import glob
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from chinchon_env.plumbing import INTERRUPTED, Refusal, brief, complain, out, output_to_stderr, stop_deferred

from .._arena import benchmark as protocol
from .._arena import duels
from .._arena.curves import plot_curves
from .._loading.programs import is_command
from .._players.agent import AgentError, Interrupted
from .._tables import write_csv
from ..stored import check_outputs
from .options import AGENT, HouseRules, Json, Seed, check_suffix

_PICTURES = ".png", ".svg", ".pdf", ".jpg"
Matches = Annotated[int, Option(help="Matches for each two agents, rounded up to even.")]
Csv = Annotated[Path | None, Option("--csv", help="Write a row for each match to this file.")]
Workers = Annotated[int, Option(help="Processes to play in.")]
Scheduler = Annotated[str | None, Option(help="The address of a Dask scheduler to play on.")]
OnIllegal = Annotated[str, Option(help="raise stops at an illegal move; forfeit counts it as a loss and plays on.")]
OnError = Annotated[
    str,
    Option(help="raise stops when an agent raises, is late or dies; forfeit counts any fault as a loss and plays on."),
]
MoveSeconds = Annotated[float | None, Option(help="The time for a move.")]
Concurrency = Annotated[int, Option(help="Matches that may be waiting at once, as for a language model.")]
Luck = Annotated[bool, Option("--luck", help="Also give the win rate less the luck of the cards.")]
NewRecord = Annotated[Path | None, Option(help="Write the matches to this new file, as they finish.")]
Resume = Annotated[bool, Option("--resume", help="Go on from the matches in the record, with its seed.")]
PLAYER = AGENT.replace("or my_module:MyAgent.", "my_module:MyAgent, or 'run:COMMAND' for a program.")


def _report(
    play: Callable[[], Any],
    agents: Sequence[str],
    as_json: bool,
    *,
    rows: Path | None = None,
    plot: Path | None = None,
    record: Path | None = None,
    tables: Sequence[Path] = (),
) -> None:
    """Check the outputs, play, write the files, and only then print. A stop or a failure skips neither."""
    check_suffix(rows, ".csv")
    check_suffix(plot, *_PICTURES)
    for table in tables:
        check_suffix(table, *protocol.TABLES)
    check_outputs(rows, plot, *tables, record=record, inputs=agents)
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
                write_csv(rows, columns := result.rows, zip(*columns.values(), strict=True))
            if plot:
                result.plot(plot)
            for table in tables:
                result.save(table)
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
    first: Annotated[str, Argument(help=PLAYER)],
    second: Annotated[str, Argument(help="Its opponent.")],
    matches: Matches = 2_000,
    seed: Seed = None,
    as_json: Json = False,
    rows: Csv = None,
    record: NewRecord = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    rules: HouseRules = None,
    luck: Luck = False,
    unpaired: Annotated[bool, Option("--unpaired", help="Give every match deals of its own, for data sets.")] = False,
    on_illegal: OnIllegal = "raise",
    resume: Resume = False,
    until: Annotated[
        str | None, Option(help="decided stops once the verdict is clear; --matches is then the most.")
    ] = None,
    on_error: OnError = "raise",
    move_seconds: MoveSeconds = None,
    concurrency: Concurrency = 1,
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
            until=until,
            on_error=on_error,
            move_seconds=move_seconds,
            concurrency=concurrency,
        )

    _report(play, [first, second], as_json, rows=rows, record=record)


def league(
    agents: Annotated[list[str], Argument(help=PLAYER)],
    matches: Matches = 2_000,
    seed: Seed = None,
    as_json: Json = False,
    rows: Csv = None,
    plot: Annotated[Path | None, Option(help="Draw the cross table and the ratings in this picture.")] = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    rules: HouseRules = None,
    on_illegal: OnIllegal = "raise",
    luck: Luck = False,
    on_error: OnError = "raise",
    move_seconds: MoveSeconds = None,
    concurrency: Concurrency = 1,
) -> None:
    """Play every agent against every other, and rate them."""

    def play() -> Any:
        return duels.league(
            agents,
            matches=matches,
            seed=seed,
            rules=rules,
            workers=workers,
            scheduler=scheduler,
            on_illegal=on_illegal,
            luck=luck,
            on_error=on_error,
            move_seconds=move_seconds,
            concurrency=concurrency,
        )

    _report(play, agents, as_json, rows=rows, plot=plot)


def _groups(written: Sequence[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for text in written:
        name, _, members = text.partition("=")
        if not name.strip() or not members.strip():
            raise Refusal(f"write a group as NAME=agent,agent or NAME=runs/a-*, not {brief(text)}")
        for member in [members] if is_command(members) else filter(None, map(str.strip, members.split(","))):
            is_pattern = "*" in member and not is_command(member)
            found = sorted(glob.glob(os.path.expanduser(member))) if is_pattern else [member]  # noqa: PTH111, PTH207
            if not found:
                raise Refusal(f"nothing matches {brief(member)}")
            groups.setdefault(name.strip(), []).extend(found)
    return groups


def benchmark(
    agents: Annotated[list[str] | None, Argument(help=f"{PLAYER} Several get their mean and spread.")] = None,
    matches: Annotated[int, Option(help="Against each opponent. The default is the protocol.")] = protocol.MATCHES,
    as_json: Json = False,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    rules: HouseRules = None,
    on_illegal: OnIllegal = "raise",
    group: Annotated[
        list[str] | None,
        Option(help="NAME=agent,agent or NAME=runs/a-*: the seeds of one setting. Repeat it to compare."),
    ] = None,
    table: Annotated[
        list[Path] | None, Option(help="Write the result to this .csv, .md or .tex file. Repeatable.")
    ] = None,
    curves: Annotated[Path | None, Option(help="Draw the groups' learning curves in this picture.")] = None,
    record: NewRecord = None,
    resume: Resume = False,
    on_error: OnError = "raise",
    move_seconds: MoveSeconds = None,
    concurrency: Concurrency = 1,
) -> None:
    """Score an agent by the frozen protocol: fixed deals against greedy, lookahead and champion-1, less luck."""
    groups = _groups(group or ())
    if bool(agents) == bool(groups) or (curves and not groups):
        raise Refusal("give either agents or --group, and --curves only with --group")
    everyone = agents or [agent for own in groups.values() for agent in own]
    check_suffix(curves, *_PICTURES)
    check_outputs(curves, *table or (), record=record, inputs=everyone)

    def play() -> Any:
        if curves:
            plot_curves(groups, curves)
        return protocol.benchmark(
            agents or groups,
            matches=matches,
            rules=rules,
            workers=workers,
            scheduler=scheduler,
            on_illegal=on_illegal,
            record=record,
            resume=resume,
            on_error=on_error,
            move_seconds=move_seconds,
            concurrency=concurrency,
        )

    _report(play, everyone, as_json, record=record, tables=table or ())
