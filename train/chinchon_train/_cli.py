"""The `chinchon-train` command. Its flags are the fields of the settings."""

import dataclasses
import inspect
from pathlib import Path
from typing import Annotated, Any

import typer

import chinchon_train
from chinchon_env.plumbing import INTERRUPTED, complain, new_app, out, run

from ._runs.settings import POLICY_FILE, ExploitSettings, Named, PPOSettings, RunSettings, SelfPlaySettings

app = new_app("Train Chinchón bots. Each run leaves a folder with policy.onnx, a checkpoint, metrics and a curve.")
_AS_TYPED: dict[Any, Any] = {Path | str: Path, Named: str, Named | None: str | None}


def _parameter(field: dataclasses.Field[Any]) -> inspect.Parameter:
    help_text = field.metadata["help"]
    how = (
        typer.Argument(help=help_text)
        if field.name == "agent"
        else typer.Option(f"--{field.name.replace('_', '-')}", help=help_text)
    )
    default = inspect.Parameter.empty if field.default is dataclasses.MISSING else field.default
    annotation = Annotated[_AS_TYPED.get(field.type, field.type), how]  # type: ignore[valid-type]
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _add_command(name: str, settings_type: type[RunSettings], help_text: str) -> None:
    def command(**options: Any) -> None:
        settings = settings_type(**options)
        try:
            result = getattr(chinchon_train, name)(settings)
        except KeyboardInterrupt:
            if (policy := Path(settings.out) / POLICY_FILE).exists():
                complain(f"stopped; {policy} is ready to play, and --resume goes on from here")
            raise typer.Exit(INTERRUPTED) from None
        except ArithmeticError as error:
            complain(error)
            raise typer.Exit(1) from None
        if (duel := result.evaluation) is not None:
            (low, high), minutes, rival = duel.interval, result.seconds / 60, duel.agents[1]
            out(f"Trained on {result.steps:,} decisions in {minutes:.1f} minutes. The policy is {result.policy}")
            out(f"It wins {duel.win_rate:.1%} ({low:.1%} to {high:.1%}) of {duel.matches:,} matches against {rival}.")
            if name == "exploit":
                out(f"That is a lower bound on how exploitable {rival} is.")

    parameters = [_parameter(field) for field in dataclasses.fields(settings_type)]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command(name, help=help_text)(command)


_add_command("ppo", PPOSettings, "Train a flat network with sb3-contrib's MaskablePPO against a fixed opponent.")
_add_command("selfplay", SelfPlaySettings, "Train by self-play, as the champion was.")
_add_command("exploit", ExploitSettings, "Train a best response to an agent, to measure how exploitable it is.")


def main() -> None:
    run(app, "chinchon-train")
