"""A Python agent in a process of its own, which can be ended if it hangs, and can die without ending the duel."""

import base64
import json
import os
import pickle
import sys
from typing import Any

import cloudpickle

import chinchon_env as ce
from chinchon_env.plumbing import brief

from .._players.agent import AgentError, Bot
from .._players.baselines import Greedy, Lookahead
from .children import Child, Fault, failure


def pack(thing: object) -> bytes:
    return base64.b64encode(cloudpickle.dumps(thing))


def start(agent: object, name: str, rules: ce.Rules) -> tuple[Child, bytes]:
    """The process, and the line that gives it the agent."""
    try:
        packed = pack((agent, rules))
    except Exception as error:
        raise AgentError(
            f"with move_seconds or on_error, {brief(name)} plays in a process of its own, and so must pickle: {error}"
        ) from error
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "PYTHONUNBUFFERED": "1"}
    return Child([sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"], environment), packed


def actions_in(answer: bytes) -> list[int]:
    said = json.loads(answer)
    if isinstance(said, dict):
        raise Fault(*said["fault"])
    return list(said)


def _ready(line: bytes) -> Any:
    """The agent, once our own kernels are loaded, which is no part of a move's time."""
    agent, rules = pickle.loads(base64.b64decode(line))
    games = pickle.loads(pickle.dumps(ce.Games(seed=0, rules=rules, history=True)))
    for _ in range(2):
        for ours in (Greedy(rules), Lookahead(rules), *[agent] * isinstance(agent, Bot)):
            ce.Driver(ours).act(games)
        games.position().to_dict(), games.observe(), ce.deadwood(games.position(0, 0).hand[:1], rules=rules)
        games.step(games.observe()[1].argmax(axis=1))
    return agent


def serve() -> None:
    """The first line is the agent. Each of the others is a seed to begin matches with or None, games and rows."""
    questions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    agent = None
    for line in questions:
        said: object = []
        try:
            if agent is None:
                agent = _ready(line)
            else:
                seed, games, rows = pickle.loads(base64.b64decode(line))
                if seed is not None:
                    (driver := ce.Driver(agent, len(games))).reseed(seed)
                said = driver.act(games, rows=rows).clip(-1, 1 << 10).tolist()
        except ce.IllegalAction as error:
            said = {"fault": ["illegal", str(error).removeprefix("game 0: ")[:1000]]}
        except (Exception, SystemExit) as error:
            said = {"fault": [part[:1000] for part in failure(error).args]}
        print(json.dumps(said), file=answers, flush=True)
