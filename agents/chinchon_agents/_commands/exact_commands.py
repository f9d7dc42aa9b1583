"""`chinchon exploitability` and `solve`."""

import contextlib
import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from chinchon_env.plumbing import INTERRUPTED, complain, out, output_to_stderr, stop_deferred

from .._analysis.exploitability import exploitability as find_exploitability
from .._exact import solving
from .._exact.players import check_destination
from .._players.agent import Interrupted
from .options import Json

_RULES = 'mini, tiny, or others of one round with no reshuffle, such as "mini,max_turns=3".'


def exploitability(
    agent: Annotated[
        str, Argument(help="random, greedy, lookahead, a policy.onnx, a solution.npz, or my_module:MyAgent.")
    ],
    rules: Annotated[str | None, Option(help=f"{_RULES} By default a solution's own, or mini.")] = None,
    as_json: Json = False,
) -> None:
    """Find exactly what the best possible opponent wins against an agent, in a small game."""
    with output_to_stderr() if as_json else contextlib.nullcontext():
        found = find_exploitability(agent, rules=rules)
    if as_json:
        print(json.dumps(found.to_dict()), flush=True)
    else:
        out(found)


def solve(
    rules: Annotated[str, Option(help=_RULES)],
    path: Annotated[Path | None, Option("--out", help="Save it in this .npz file, which is then an agent.")] = None,
    target: Annotated[
        float | None, Option(help="Stop at this exploitability. By default 0.001, or 0.00001 in a very small game.")
    ] = None,
    iterations: Annotated[int, Option(help="Stop after this many, at the latest.")] = solving.ITERATIONS,
    as_json: Json = False,
) -> None:
    """Find an equilibrium of a small game, and what the game is worth to the first mover."""
    if path:
        check_destination(path)
    try:
        found, stopped = solving.solve(rules, target=target, iterations=iterations), False
    except Interrupted as stop:
        found, stopped = stop.result, True
        complain("Interrupted. This is the solution so far.")
    if path:
        with stop_deferred():
            found.save(path)
    if as_json:
        figures = {name: getattr(found, name) for name in ("value", "exploitability", "iterations")}
        print(json.dumps({"rules": found.rules.describe(), **figures, "interrupted": stopped}), flush=True)
    else:
        out(f"{found.rules.describe()} is worth {found.value:.4f} to the first mover, where a win is 1 and a loss -1.")
        out(f"After {found.iterations:,} iterations the solution is exploitable by {found.exploitability:.2g}.")
        out("The value is right to within that.")
        out(f"It is saved as {path}, which is an agent's name." if path else "It was not saved: --out would keep it.")
    if stopped:
        raise typer.Exit(INTERRUPTED)
