"""The `chinchon` command."""

import chinchon_env as ce
from chinchon_env.plumbing import new_app, run

from .arena_commands import benchmark, duel, league
from .compile_command import compile
from .exact_commands import exploitability, solve
from .hand_commands import advise, hand
from .match_commands import play, replay
from .review_command import mistakes, review
from .serve_command import serve

app = new_app("Chinchón: score hands, compare agents, play, and replay and review matches.", ce.__version__)
_OF_MATCHES = serve, play, replay, review, mistakes
for command in (hand, advise, duel, league, benchmark, exploitability, solve, *_OF_MATCHES, compile):
    app.command()(command)


def main() -> None:
    run(app, "chinchon")
