"""What users' programs depend on. A line of samples/surface.txt may gain an optional argument, and may never go.

After adding to the surface, `python tests/test_surface.py` writes the file again.
"""

import ast
import dataclasses
import inspect
import re

import gymnasium
import pytest
import typer

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct
from chinchon_agents._commands import cli as chinchon
from chinchon_train import _cli as chinchon_train
from helpers import SAMPLES


def signature(function):
    """Without annotations, whose text differs between versions of Python and NumPy."""
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])


def members(label, kind):
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    ours = [vars(base) for base in kind.__mro__ if base.__module__.startswith("chinchon")]
    for name in sorted({*fields, *(name for own in ours for name in own)}):
        if not name.startswith("_"):
            member = getattr(kind, name, None)
            yield f"{label}.{name}{signature(member) if inspect.isfunction(member) or inspect.ismethod(member) else ''}"


def surface():
    made_by_users = (ce.Driver, ce.Games, ce.Rules, ct.PPOSettings, ct.SelfPlaySettings, ct.ExploitSettings)
    for package in (ce, ca, ct):
        for name in package.__all__:
            thing, label = getattr(package, name), f"{package.__name__}.{name}"
            yield f"{label}{signature(thing) if inspect.isfunction(thing) or thing in made_by_users else ''}"
            yield from members(label, thing) if inspect.isclass(thing) else ()
    result = ca.duel("greedy", "greedy", matches=2)
    begun = ce.Games(history=True)
    begun.step([0])
    review = ca.review(ce.MatchRecord.from_games(begun), agent="master:guesses=2")
    returned = {
        "env()": ce.env(),
        "make()": gymnasium.make("Chinchon-v0").unwrapped,
        "make_vec()": gymnasium.make_vec("Chinchon-v0"),
        "Games.last_round": ce.Games().last_round,
        "Games.view()": ce.Games().view(),
        "MatchRecord.decisions()": next(ce.read_records(SAMPLES / "matches-1.jsonl")).decisions(),
        "DuelResult.points": result.points,
        "DuelResult.styles[0]": result.styles[0],
        "Position.hand[0]": ce.Games().position().hand[0],
        "Advice.moves[0]": ca.advise("lookahead", ce.Games()).moves[0],
        "Advice.reasons[name]": ca.advise("lookahead", ce.Games()).reasons["draw stock"],
        "Review.rows[0]": review.rows[0],
    }
    for label, thing in returned.items():
        yield from members(label, type(thing))
    yield from (
        f"EnvSpec: {getattr(gymnasium.spec('Chinchon-v0'), kind)}" for kind in ("entry_point", "vector_entry_point")
    )
    yield from (f"duel --json: {key}" for key in result.to_dict())
    yield from (f"league --json: {key}" for key in ca.league(["greedy"] * 2, matches=2).to_dict())
    yield from (f"review --json: {key}" for key in review.to_dict())
    yield from (f"benchmark --json: {key}" for key in ca.benchmark("greedy", matches=2).to_dict())
    yield from (f"DuelResult.rows: {column}" for column in result.rows)
    for table in ("moves", "rounds", "matches"):
        yield from (f"read_table {table}: {column}" for column in ce.read_table(SAMPLES / "matches-1.jsonl", table))
    for program, module in (("chinchon", chinchon), ("chinchon-train", chinchon_train)):
        for name, command in typer.main.get_command(module.app).commands.items():
            yield from (f"{program} {name} {parameter.opts[0]}" for parameter in command.params)


def test_the_public_names_signatures_and_flags_are_as_released():
    assert list(surface()) == (SAMPLES / "surface.txt").read_text().splitlines()


def parts(line):
    """A line's name, and its positional and keyword parameters with their defaults."""
    name, parameters = re.fullmatch(r"(.*?\w)(\((?!\)\.).*\))?", line).groups()
    arguments = ast.parse(f"def f{parameters or '()'}: ...").body[0].args
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    pairs = zip(positional, defaults, strict=True), zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    return name, [[(one.arg, default and ast.unparse(default)) for one, default in kind] for kind in pairs]


@pytest.mark.parametrize("release", sorted(SAMPLES.glob("release-*")), ids=lambda folder: folder.name)
def test_all_that_a_release_offered_has_gained_only_options(release):
    now = dict(map(parts, (SAMPLES / "surface.txt").read_text().splitlines()))
    for name, (positional, keywords) in map(parts, (release / "surface.txt").read_text().splitlines()):
        assert now[name][0] == positional, name
        required = [{keyword for keyword, default in own if default is None} for own in (now[name][1], keywords)]
        assert dict(keywords).keys() <= dict(now[name][1]).keys(), name
        assert required[0] <= required[1], name


def test_a_package_offers_only_what_it_lists():
    for package in (ce, ca, ct):
        offered = {name for name in dir(package) if not name.startswith("_")}
        assert {name for name in offered if not inspect.ismodule(getattr(package, name))} == set(package.__all__)


if __name__ == "__main__":
    (SAMPLES / "surface.txt").write_text("".join(f"{line}\n" for line in surface()))
