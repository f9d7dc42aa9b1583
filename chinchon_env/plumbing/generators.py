"""The random generators that a user's agent holds. Left alone, each copy of the agent would draw the same numbers."""

import contextlib
import gc
import os
import pickle
import random
import sys
import types
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from .seeds import derive_seed

_MOST_OBJECTS = 2_000  # that a search looks at, nearest first
_WRAPPERS: Any = (np.random.Generator, np.random.RandomState)  # of a BitGenerator


def generators_among(things: Iterable[Any]) -> list[Any]:
    """Those of Python, NumPy and torch."""
    kinds = (random.Random, np.random.BitGenerator, getattr(sys.modules.get("torch"), "Generator", ()))
    return [thing for thing in things if isinstance(thing, kinds) and not isinstance(thing, random.SystemRandom)]


def generators_held(player: object) -> list[Any]:
    """Those that are an object's own attributes."""
    held = getattr(player, "__dict__", {}).values()
    return generators_among(own._bit_generator if isinstance(own, _WRAPPERS) else own for own in held)


def _parts(thing: Any, modules: set[str]) -> Iterator[Any]:
    """What an object holds. Classes and functions count only if they are the agent's own."""
    if isinstance(thing, type):
        yield from (*vars(thing).values(), *thing.__bases__) if thing.__module__ in modules else ()
    elif isinstance(thing, types.FunctionType):
        if thing.__module__ in modules:
            yield from (thing.__closure__, thing.__defaults__, thing.__kwdefaults__, thing.__code__)
            codes = [thing.__code__]
            for code in codes:
                codes += [inner for inner in code.co_consts if isinstance(inner, types.CodeType)]
                yield from map(thing.__globals__.get, code.co_names)
    elif not isinstance(thing, types.ModuleType | types.FrameType) and not hasattr(type(thing), "_numba_type_"):
        yield from gc.get_referents(thing)[:_MOST_OBJECTS]


def generators_of(agent: object) -> list[Any]:
    """Those in an agent's attributes, on its class, or in its module under a name that its code uses."""
    owners = agent, getattr(agent, "func", None), *(agent if isinstance(agent, type) else type(agent)).__mro__[:-1]
    modules = {name for owner in owners if isinstance(name := getattr(owner, "__module__", None), str)}
    modules = {name for name in modules if name.partition(".")[0] != "chinchon_agents"}  # ours have `reseed`
    found, seen = [agent], {id(agent)}
    for thing in found:
        if len(found) < _MOST_OBJECTS:
            parts = {id(part): part for part in _parts(thing, modules) if not isinstance(part, int | float | str)}
            found += [part for key, part in parts.items() if key not in seen]
            seen.update(parts)
    return generators_among(found)


def fresh_states(generators: Sequence[Any], *purpose: object) -> list[Any]:
    """A state for each generator, which depends on a seed and a purpose alone."""
    states: list[Any] = []
    for number, generator in enumerate(generators):
        seed = derive_seed(*purpose, "generator", number)
        if isinstance(generator, random.Random):
            states.append(random.Random(seed).getstate())
        elif isinstance(generator, np.random.BitGenerator):
            states.append(type(generator)(seed).__getstate__())
        else:
            states.append(type(generator)(generator.device).manual_seed(seed).get_state())
    return states


def swap_states(generators: Sequence[Any], states: Sequence[Any]) -> list[Any]:
    """Put generators into these states, and return those that they had."""
    before = [_state_of(generator) for generator in generators]
    for generator, state in zip(generators, states, strict=False):
        (generator.set_state if hasattr(generator, "manual_seed") else generator.__setstate__)(state)
    return before


def _state_of(generator: Any) -> Any:
    return generator.get_state() if hasattr(generator, "manual_seed") else generator.__getstate__()


def _all_states(agent: object) -> bytes:
    states = [random.getstate(), np.random.get_state()]  # noqa: NPY002
    for generator in generators_among(
        [*generators_of(agent), getattr(sys.modules.get("torch"), "default_generator", 0)]
    ):
        state = _state_of(generator)
        states.append(state.numpy() if hasattr(state, "numpy") else state)
    return pickle.dumps(states)


@contextlib.contextmanager
def watching_chance(agent: object) -> Iterator[Callable[[], bool]]:
    """Yields a test of whether the block has drawn from the agent's generators, a library's own, or the system's.

    The last is what seeds a generator that NumPy makes afresh.
    """
    from unittest import mock

    before = _all_states(agent)
    with mock.patch("random._urandom", wraps=os.urandom) as system:
        yield lambda: system.called or _all_states(agent) != before
