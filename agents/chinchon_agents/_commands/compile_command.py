"""`chinchon compile`: use each part once, so that its kernels are in the cache."""

import importlib.util
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium

import chinchon_env as ce
from chinchon_env import kernels
from chinchon_env.kernels.cache import cache_folder
from chinchon_env.plumbing import Refusal, out

from .._analysis.advice import advise
from .._analysis.comparing import compare
from .._analysis.exploitability import exploitability
from .._analysis.mistakes import mistakes
from .._analysis.review import review
from .._arena.duels import duel
from .._exact.solving import solve
from .._loading import load
from .._players.agent import choose

_HAND, _THEIR_HAND = "1o 2o 3o 4c 5c 6c 3b", "1e 2e 3e 5b 5e 7c Kb"
_TRAINING = "-m chinchon_train selfplay --steps 1 --games 4 --horizon 16 --evaluation-matches 2 --device cpu --out"


def _games() -> None:
    games = ce.Games(2, history=True)
    games.step(load("random").act(*games.observe()))
    ce.unpack(games.observe(packed=True)[0])
    ce.Games.from_observations(games.observe()[0])


def _environments() -> None:
    greedy, table, envs = load("greedy"), ce.env(), gymnasium.make_vec("Chinchon-v0", 2)
    table.reset()
    table.step(choose(greedy, table.last()[0]))
    table.last()
    observations, info = envs.reset()
    envs.step(greedy.act(observations, info["action_mask"]))
    env = gymnasium.make("Chinchon-v0")
    env.reset()
    env.step(0)


def _hands() -> None:
    ce.arrange(_HAND), ce.deadwood(ce.Games().hands), ce.settle(_HAND, _THEIR_HAND)
    position = ce.Games.from_position(hand=f"{_HAND} Ko").position()
    position.to_dict(), position.outs, position.deadwood_after("7e")


def _analysis(folder: Path) -> None:
    path = folder / "matches.jsonl"
    duel("lookahead", "greedy", matches=2, luck=True, record=path, progress=False)
    ce.read_table(path)
    review(next(ce.read_records(path)), agent="master:guesses=2", progress=False).html()
    mistakes(path, "greedy", matches=1, agent="master:guesses=2", progress=False)
    str(advise("search:guesses=2", hand=f"{_HAND} Ko", rules="max_rounds=2"))
    compare(ce.Games.from_position(hand=_HAND, turn=2), {"greedy": "greedy"}, rounds=1, progress=False)


def _exact() -> None:
    exploitability("random", rules="tiny", progress=False)
    duel(solve("tiny", iterations=1, progress=False), "greedy", matches=2, rules="tiny", progress=False)
    if importlib.util.find_spec("pyspiel"):
        state = importlib.import_module("chinchon_env.openspiel").ChinchonGame().new_initial_state()
        while state.is_chance_node():
            state.apply_action(state.legal_actions()[0])
        state.apply_action(state.legal_actions()[-1])


def compile() -> None:
    """Compile every kernel now, as for an image or a cluster, so that no later run waits for the compiler."""
    if (kept := cache_folder(Path(kernels.__file__).parent, kernels.__name__)) is None:
        raise Refusal("there is no cache folder that can be written: set NUMBA_CACHE_DIR to one")
    began, trainer = time.monotonic(), None
    with tempfile.TemporaryDirectory() as folder:
        out("1 of 3: the game")
        _games()
        try:
            if importlib.util.find_spec("torch") and importlib.util.find_spec("onnxscript"):  # on another core
                command = [sys.executable, *_TRAINING.split(), str(Path(folder) / "run")]
                trainer = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
            out(
                "2 of 3: the environments and the exact answers"
                + ", while self-play compiles beside them" * bool(trainer)
            )
            _environments()
            _hands()
            _exact()
            out("3 of 3: luck, the network and the search")
            _analysis(Path(folder))
            said = trainer.communicate()[1] if trainer else ""
        finally:
            if trainer:
                trainer.kill()
                trainer.wait()
    if trainer and trainer.returncode:
        raise Refusal(f"self-play could not be compiled: {said.strip().rpartition(chr(10))[2]}")
    parts = "the game, the agents and self-play" if trainer else "the game and the agents"
    out(f"The kernels of {parts} are in {kept.parent}, after {time.monotonic() - began:.0f} s.")
