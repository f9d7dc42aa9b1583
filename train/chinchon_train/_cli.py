"""The `chinchon-train` command. Its flags are the fields of the settings."""

import dataclasses
import inspect
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

import chinchon_env as ce
import chinchon_train
from chinchon_agents.stored import RunFile
from chinchon_env.plumbing import INTERRUPTED, complain, new_app, out, run

from ._runs.settings import PPOSettings, RunSettings
from ._selfplay.settings import ExploitSettings, SelfPlaySettings

app = new_app(
    "Train Chinchón bots. Each run leaves a folder with policy.onnx, a checkpoint, metrics and a curve.", ce.__version__
)


def _as_typed(field: dataclasses.Field[Any]) -> Any:
    """A setting that takes text, among other things, is text on the command line."""
    if field.name == "out":
        return Path
    return str if str in get_args(field.type) else field.type


def _parameter(field: dataclasses.Field[Any]) -> inspect.Parameter:
    help_text = field.metadata["help"]
    how = (
        typer.Argument(help=help_text)
        if field.name == "agent"
        else typer.Option(f"--{field.name.replace('_', '-')}", help=help_text)
    )
    default = inspect.Parameter.empty if field.default is dataclasses.MISSING else field.default
    annotation = Annotated[_as_typed(field), how]  # type: ignore[valid-type]
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _add_command(name: str, settings_type: type[RunSettings], help_text: str) -> None:
    def command(context: typer.Context, **options: Any) -> None:
        typed = {option for option in options if getattr(context.get_parameter_source(option), "name", "") != "DEFAULT"}
        settings, trainer = (
            settings_type(**{option: options[option] for option in typed}),
            getattr(chinchon_train, name),
        )
        from ._runs.loop import Diverged  # which needs torch, as --help must not

        try:
            result = trainer(settings)
        except KeyboardInterrupt:
            if (policy := Path(settings.out) / RunFile.POLICY).exists():
                complain(f"stopped; {policy} is ready to play, and --resume goes on from here")
            raise typer.Exit(INTERRUPTED) from None
        except Diverged as error:
            complain(error)
            raise typer.Exit(1) from None
        if (duel := result.evaluation) is not None:
            (low, high), minutes, rival = duel.interval, result.seconds / 60, duel.agents[1]
            out(f"Trained on {result.steps:,} decisions in {minutes:.1f} minutes. The policy is {result.policy}")
            out(f"It wins {duel.win_rate:.1%} ({low:.1%} to {high:.1%}) of {duel.matches:,} matches against {rival}.")
            if variant := duel.rules.describe():
                out(f"The rules were {variant}.")
            if (exact := result.metrics[-1].get("exploitability")) is not None:
                out(f"It is exploitable by exactly {exact:.4f}.")
            if name == "exploit":
                out(
                    f"So {rival} can be beaten at least {low:.1%} of the time: a lower bound on how exploitable it is."
                    if duel.verdict == "better"
                    else f"The search failed: it found nothing that clearly beats {rival}, though a longer one may."
                )

    parameters = [
        inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context),
        *map(_parameter, dataclasses.fields(settings_type)),
    ]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command(name, help=help_text)(command)


_add_command("ppo", PPOSettings, "Train sb3-contrib's MaskablePPO, on hand-made features, against a fixed opponent.")
_add_command("selfplay", SelfPlaySettings, "Train by self-play, as the champion was.")
_add_command("exploit", ExploitSettings, "Train a best response to an agent, to measure how exploitable it is.")


def main() -> None:
    run(app, "chinchon-train")
