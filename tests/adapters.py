"""The four adapters behind one face, so that a fault can be looked for in all of them."""

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct
from chinchon_env.kernels import state_of
from chinchon_env.kernels.chance import LEARNER_SEAT, below, stream_for
from helpers import GREEDY

ID = "chinchon_env:Chinchon-v0"


def seat_of(games):
    """The learner's seat, as the Gymnasium and SB3 adapters draw it."""
    game = state_of(games)[0]
    return below(np.uint64(stream_for(game["seed"], game["match"], LEARNER_SEAT, 0)), 0, 2)


def marked(observation, mask):
    """As a learner sees a game: a finished one has action 0 marked."""
    mask[0] |= not mask.any()
    return observation, mask


class Face:
    """One learner against an opponent. `reset` returns (observation, mask), and `step` adds reward and the flags."""

    def episode(self, agent=GREEDY):
        """Play from a reset or from where it stands to the end, and return everything that came back."""
        steps = []
        while not steps or not any(steps[-1][3:]):
            observation, mask = self.seen
            steps.append(self.step(int(agent.act(observation[None], mask[None])[0])))
        return steps

    def reset(self, seed=None):
        self.seen = self._reset(seed)
        return self.seen

    def step(self, action):
        result = self._step(action)
        self.seen = result[:2]
        return result


class Aec(Face):
    def __init__(self, opponent=GREEDY, **options):
        self.env, self.opponent = ce.env(**options), ca.load(opponent)

    def _reply(self):
        """Let the opponent move. The learner's reward builds up meanwhile."""
        env = self.env
        while env.agent_selection != self.me and not (env.terminations[self.me] or env.truncations[self.me]):
            env.step(ca.choose(self.opponent, env.last()[0]))
            self.paid += env.rewards[self.me]
            assert sum(env.rewards.values()) == 0
        return marked(*env.observe(self.me).values())

    def _reset(self, seed):
        self.env.reset(seed=seed)
        self.me, self.paid, self.owed = f"player_{seat_of(self.env.games)}", 0.0, 0.0
        seen = self._reply()
        self.owed = self.paid
        return seen

    def _step(self, action):
        env = self.env
        if env.agents and (env.terminations[self.me] or env.truncations[self.me]):  # before the learner has moved
            return *self._reply(), self.owed, env.terminations[self.me], env.truncations[self.me]
        env.step(action)
        self.paid = env.rewards[self.me]
        seen = self._reply()
        if env.agent_selection == self.me:
            assert env.last()[1] == self.paid
        reward, self.owed = self.paid + self.owed, 0.0
        return *seen, reward, env.terminations[self.me], env.truncations[self.me]


class Single(Face):
    def __init__(self, **options):
        self.env = gymnasium.make(ID, disable_env_checker=True, **options).unwrapped

    def _reset(self, seed):
        observation, info = self.env.reset(seed=seed)
        return observation, info["action_mask"]

    def _step(self, action):
        observation, *rest, info = self.env.step(action)
        assert (self.env.action_masks() == info["action_mask"]).all()
        return observation, info["action_mask"], *rest


class Vector(Face):
    def __init__(self, **options):
        self.env = gymnasium.make_vec(ID, 1, autoreset_mode=AutoresetMode.DISABLED, **options)

    def _reset(self, seed):
        observation, info = self.env.reset(seed=seed)
        return observation[0], info["action_mask"][0]

    def _step(self, action):
        observation, *rest, info = self.env.step(np.array([action]))
        return observation[0], info["action_mask"][0], *(part[0] for part in rest)


class Sb3(Face):
    def __init__(self, **options):
        self.env, self.next = ct.make_vec_env(1, **options), None

    def _reset(self, seed):
        if seed is not None:
            self.env.seed(seed)
        observation = self.env.reset() if seed is not None or self.next is None else self.next
        self.next = None
        return observation[0], self.env.env_method("action_masks")[0].astype(np.int8)

    def _step(self, action):
        observation, reward, done, (info,) = self.env.step(np.array([action]))
        if not done[0]:
            return observation[0], self.env.env_method("action_masks")[0].astype(np.int8), reward[0], False, False
        self.next, truncated = observation, info["TimeLimit.truncated"]
        return *marked(info["terminal_observation"], np.zeros(84, np.int8)), reward[0], not truncated, truncated


class Core(Face):
    def __init__(self, **options):
        self.options = options

    def _reply(self):
        while self.games.to_move[0] == 1 - self.me:
            self._play(GREEDY.act(*self.games.observe())[0])
        return marked(*(part[0] for part in self.games.observe(self.me)))

    def _play(self, action):
        self.outcome = self.games.step([action])
        self.owed += float(self.outcome.rewards[0, self.me])

    def _reset(self, seed):
        if seed is None:
            self.games.reset()
        else:
            self.games = ce.Games(seed=seed, **self.options)
        self.me, self.owed = seat_of(self.games), 0.0
        seen = self._reply()
        return seen

    def _step(self, action):
        self._play(action)
        seen = self._reply()
        reward, self.owed = self.owed, 0.0
        return *seen, reward, self.outcome.terminated[0], self.outcome.truncated[0]


ADAPTERS = [Aec, Single, Vector, Sb3]


def frozen(steps):
    return [
        (observation.tobytes(), mask.tobytes(), round(float(reward), 5), *map(bool, ends))
        for observation, mask, reward, *ends in steps
    ]
