"""What a release's docs showed keeps working: names, arguments, flags, keys, and their defaults.

`python tests/test_released.py` writes a release's surface.txt. Whatever the docs did not show may change freely.
"""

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
from helpers import ROOT, SAMPLES


def arguments(label, function):
    """A line for each: its name, its place unless it is a keyword, and its default."""
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        if one.name != "self" and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            where = "" if one.kind == one.KEYWORD_ONLY else f" (argument {place + 1})"
            yield f"{label}: {one.name}{where}{'' if one.default is one.empty else f' = {one.default!r}'}"


def members(label, kind):
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    ours = [vars(base) for base in kind.__mro__ if base.__module__.startswith("chinchon")]
    for name in sorted({*fields, *(name for own in ours for name in own)}):
        if not name.startswith("_"):
            member = getattr(kind, name, None)
            yield f"{label}.{name}"
            if inspect.isfunction(member) or inspect.ismethod(member):
                yield from arguments(f"{label}.{name}", member)


def surface():
    made_by_users = (ce.Driver, ce.Games, ce.Rules, ca.Policy, ct.PPOSettings, ct.SelfPlaySettings, ct.ExploitSettings)
    for package in (ce, ca, ct):
        for name in package.__all__:
            thing, label = getattr(package, name), f"{package.__name__}.{name}"
            yield label
            yield from arguments(label, thing) if inspect.isfunction(thing) or thing in made_by_users else ()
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
    yield from (f"duel --json: {key}" for key in result.to_dict())
    yield from (f"league --json: {key}" for key in ca.league(["greedy"] * 2, matches=2).to_dict())
    yield from (f"review --json: {key}" for key in review.to_dict())
    yield from (f"benchmark --json: {key}" for key in ca.benchmark("greedy", matches=2).to_dict())
    yield from (f"DuelResult.rows: {column}" for column in result.rows)
    for table in ("moves", "rounds", "matches"):
        yield from (f"read_table {table}: {column}" for column in ce.read_table(SAMPLES / "matches-1.jsonl", table))
    for program, module in (("chinchon", chinchon), ("chinchon-train", chinchon_train)):
        for name, command in typer.main.get_command(module.app).commands.items():
            yield from (f"{program} {name}: {one.opts[0]} = {one.default!r}" for one in command.params)


def shown_in_the_docs():
    """The lines whose member and argument both stand in the user docs' code."""
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")]
    text = "".join(page.read_text("utf-8") for page in pages if page.stem != "architecture")
    code = " ".join(re.findall(r'```.*?```|`[^`]*`|"source": \[.*?\n   \]', text, re.DOTALL))
    words = {*re.findall(r"\w+", code), *(flag.replace("-", "_") for flag in re.findall(r"--([\w-]+)", code))}
    for line in surface():
        owner, _, part = re.sub(r" \(argument.*| = .*", "", line).partition(": ")
        part = part.removeprefix("--").replace("-", "_")
        if re.findall(r"\w+", owner)[-1] in words and (not part or part in words or "(argument" in line):
            yield line


# By release: what it showed and has since been changed on purpose. The changelog gives each its upgrade step.
CHANGED = {
    "release-1.1.0": re.compile(
        r"(exploit|ExploitSettings): (--)?(learning.rate|entropy|width|depth) = |: (--)?evaluations = 10"
    )
}


@pytest.mark.parametrize("kept", sorted(SAMPLES.glob("release-*/surface.txt")), ids=lambda path: path.parent.name)
def test_all_that_a_releases_docs_showed_is_still_there_with_its_default(kept):
    now, then = set(surface()), set(kept.read_text("utf-8").splitlines())
    now |= {line.partition(" = ")[0] for line in now}  # an argument may gain a default
    changed = CHANGED.get(kept.parent.name)
    assert [line for line in sorted(then - now) if not (changed and changed.search(line))] == []


def test_a_package_offers_only_what_it_lists():
    for package in (ce, ca, ct):
        offered = {name for name in dir(package) if not name.startswith("_")}
        assert {name for name in offered if not inspect.ismodule(getattr(package, name))} == set(package.__all__)
