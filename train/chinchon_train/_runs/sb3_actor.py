"""An SB3 actor-critic as a plain torch module from our observations, with whatever stood between the two."""

import copy
import warnings
from typing import Any

import gymnasium
import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common import vec_env
from torch import Tensor, nn

from chinchon_env.kernels import layout
from chinchon_env.kernels.deck import HAND_SIZE, LEAST_HAND
from chinchon_env.plumbing import Refusal

from .._sb3.vec_env import make_vec_env

_PROBE_STEPS = 200
_HARMLESS = (vec_env.VecMonitor, vec_env.VecCheckNan, vec_env.VecVideoRecorder)
_IN_THE_NETWORK = "put that change in the policy's features extractor, or in a torch module of your own"
_WITH_STATISTICS = 'load it with its statistics, as in .load(path, env=VecNormalize.load("statistics.pkl", env))'


class _Normalise(nn.Module):
    """What a VecNormalize does to an observation now, in its own float64: it may divide by as little as 1e-4."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, wrapper: Any) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(wrapper.obs_rms.mean))
        self.register_buffer("deviation", torch.tensor(np.sqrt(wrapper.obs_rms.var + wrapper.epsilon)))
        self.limit = float(wrapper.clip_obs)

    def forward(self, observation: Tensor) -> Tensor:
        return ((observation.double() - self.mean) / self.deviation).float().clamp(-self.limit, self.limit)


class Actor(nn.Module):
    """The logits. The value is in the units of the model's reward, so it is left out."""

    def __init__(self, policy: Any, normalise: nn.Module) -> None:
        super().__init__()
        self.normalise, self.extract = normalise, policy.pi_features_extractor
        self.hidden, self.head = policy.mlp_extractor, policy.action_net

    def forward(self, observation: Tensor) -> Tensor:
        logits: Tensor = self.head(self.hidden.forward_actor(self.extract(self.normalise(observation))))
        return logits


class _RecurrentActor(nn.Module):
    """RecurrentPPO's. torch keeps an LSTM's rows on the second axis, and an agent's state has them on the first."""

    def __init__(self, policy: Any, normalise: nn.Module) -> None:
        super().__init__()
        self.actor, self.lstm = Actor(policy, normalise), policy.lstm_actor

    def initial_state(self, n: int) -> Tensor:
        return torch.zeros(n, 2, self.lstm.num_layers, self.lstm.hidden_size)

    def forward(self, observation: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        actor = self.actor
        features = actor.extract(actor.normalise(observation))
        latent, after = self.lstm(features[None], state.permute(1, 2, 0, 3).contiguous().unbind())
        return actor.head(actor.hidden.forward_actor(latent[0])), torch.stack(after).permute(2, 0, 1, 3)


def _could_be_ours(rows: NDArray[Any]) -> bool:
    """Every value of an observation is a whole number of 64ths, and hands have one size until they draw."""
    held = layout.plane_of(rows, layout.HAND).sum(axis=1) - rows[:, layout.TO_DISCARD]
    return bool(
        (rows * layout.SCORE_SCALE % 1 == 0).all()
        and any((held == size).all() for size in range(LEAST_HAND, HAND_SIZE + 1))
    )


def _unwrap(env: Any) -> tuple[list[Any], Any]:
    """The wrappers, innermost first, and what they wrap."""
    wrappers: list[Any] = []
    while isinstance(env, vec_env.VecEnvWrapper):
        wrappers, env = [env, *wrappers], env.venv
    return wrappers, env


def _check_each_game(env: Any) -> None:
    """Gymnasium's wrappers, around each game of a DummyVecEnv or a SubprocVecEnv."""
    if env is None or getattr(env, "closed", False) or getattr(env, "waiting", False):
        return
    observation, flatten, action = (
        any(env.env_is_wrapped(kind))
        for kind in (gymnasium.ObservationWrapper, gymnasium.wrappers.FlattenObservation, gymnasium.ActionWrapper)
    )
    if action or (observation and not flatten):  # ours are flat already
        changed = "actions" if action else "observations"
        raise Refusal(
            f"a Gymnasium wrapper changes the model's {changed}, and can't be carried over: {_IN_THE_NETWORK}"
        )


def _check_changes_nothing(wrapper: Any) -> None:
    """Play a copy of an unknown wrapper around some games, beside the same games bare."""
    sizes = layout.sizes_by(wrapper.observation_space.shape)
    name, inner = type(wrapper).__name__, make_vec_env(wrapper.num_envs, seed=0, rules=sizes.example)
    bare: Any = make_vec_env(wrapper.num_envs, seed=0, rules=sizes.example)
    try:
        copied, chance = object.__new__(type(wrapper)), np.random.default_rng(0)  # SB3's wrappers can't be copied whole
        shared = {id(wrapper): copied, id(wrapper.venv): inner, id(wrapper.class_attributes): wrapper.class_attributes}
        vars(copied).update(copy.deepcopy(vars(wrapper), shared))
        same = np.array_equal(copied.reset(), bare.reset())
        for _ in range(_PROBE_STEPS):
            actions = (chance.random((bare.num_envs, sizes.actions)) * bare.env_method("action_masks")).argmax(axis=1)
            same &= np.array_equal(copied.step(actions.copy())[0], bare.step(actions)[0])
    except Exception as error:  # it may hold a file, or need more of what it wraps
        warnings.warn(
            f"{name} is not carried over, and can't be tried ({error}): if it changes observations, {_IN_THE_NETWORK}",
            stacklevel=2,
        )
        return
    if not same:
        raise Refusal(f"{name} changes observations or actions, and can't be carried over: {_IN_THE_NETWORK}")


def _normaliser(model: Any) -> nn.Module:
    """What turns our observations into the model's. SB3 saves the last ones that it saw, which give a wrapper away."""
    wrappers, env = _unwrap(getattr(model, "env", None))
    _check_each_game(env)
    normalisers: list[Any] = [wrapper for wrapper in wrappers if type(wrapper) is vec_env.VecNormalize]
    others = [wrapper for wrapper in wrappers if wrapper not in normalisers and type(wrapper) not in _HARMLESS]
    active = [wrapper for wrapper in normalisers if wrapper.norm_obs]
    seen = getattr(model, "_last_obs", None)
    lost_one = getattr(model, "_last_original_obs", None) is not None and not normalisers
    if lost_one and (seen is None or not _could_be_ours(seen)):
        raise Refusal(f"the model was trained under VecNormalize: {_WITH_STATISTICS}")
    if any(wrapper.obs_rms.count < 1 for wrapper in active) and model.num_timesteps:
        raise Refusal(f"the model's VecNormalize is new, and has seen no observation: {_WITH_STATISTICS}")
    before = active[0].old_obs if active else seen
    if before is not None and before.ndim == 2 and not _could_be_ours(before):
        raise Refusal(f"a wrapper changes the model's observations, and can't be carried over: {_IN_THE_NETWORK}")
    for wrapper in others:
        _check_changes_nothing(wrapper)
    return nn.Sequential(*map(_Normalise, active))


def actor_of(model: Any, policy: Any) -> nn.Module:
    """`model` is an algorithm such as MaskablePPO, or its bare `policy`. The module shares the policy's weights."""
    shape = policy.observation_space.shape
    if shape != (size := layout.sizes_by(shape or ()).observation,):
        raise Refusal(
            f"the model must take observations of shape ({size},), not {shape or 'a dict'}: "
            f"a wrapper such as VecFrameStack can't be carried over, so {_IN_THE_NETWORK}"
        )
    return (_RecurrentActor if hasattr(policy, "lstm_actor") else Actor)(policy, _normaliser(model))


def check_predictions(policy: Any, actor: Any, rows: NDArray[np.float32]) -> None:
    """Refuse a policy whose own methods choose otherwise than `actor`, a frozen copy of its layers."""
    recurrent, observation, training = isinstance(actor, _RecurrentActor), torch.tensor(rows), policy.training
    logits = actor(observation, actor.initial_state(len(rows)))[0] if recurrent else actor(observation)
    seen = (actor.actor if recurrent else actor).normalise(observation)
    chosen, _ = policy.predict(seen.numpy(), deterministic=True)
    policy.set_training_mode(training)
    if not np.allclose(logits.numpy()[np.arange(len(rows)), chosen], logits.amax(1).numpy(), rtol=1e-3, atol=1e-4):
        raise Refusal(
            f"{type(policy).__name__} does not choose as its layers do: wrap it in a torch module of your own"
        )
