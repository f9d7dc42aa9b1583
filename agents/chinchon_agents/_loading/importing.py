"""A user's agent, from `my_module:MyAgent`."""

import hashlib
import importlib
import importlib.machinery
import importlib.util
import inspect
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from chinchon_env import Driver
from chinchon_env.plumbing import Refusal, same_file


def _importable_name(name: str) -> str:
    """The name under which to import a top-level module. One in the current folder comes before any other.

    If the name is taken, as `test` and `random` are, the user's file gets another, so that nobody else imports it by
    mistake. Workers can't find that name, so the module is sent to them whole.
    """
    if (here := str(Path.cwd())) not in sys.path:  # an installed command does not look in the current folder
        sys.path.append(here)
    importlib.invalidate_caches()
    own = importlib.machinery.PathFinder.find_spec(name, [here])
    if own is None or own.origin is None:
        return name
    usual = getattr(sys.modules[name], "__spec__", None) if name in sys.modules else importlib.util.find_spec(name)
    if usual and usual.origin and same_file(usual.origin, own.origin):
        return name
    alias = f"{name}_{hashlib.sha256(os.fsencode(own.origin)).hexdigest()[:8]}"
    if alias not in sys.modules:
        spec: Any = importlib.util.spec_from_file_location(alias, own.origin)
        sys.modules[alias] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[alias]
            raise
        cloudpickle.register_pickle_by_value(module)
    return alias


def _module(name: str) -> ModuleType:
    top, dot, rest = name.removesuffix(".py").partition(".")
    return importlib.import_module(_importable_name(top) + dot + rest)


def _is_factory(thing: Any) -> bool:
    """A class, or anything else that can be called with no argument."""
    try:
        return isinstance(thing, type) or inspect.signature(thing).bind() is not None
    except (TypeError, ValueError):
        return False


def imported(module: str, attribute: str) -> Any:
    """The agent that a module holds under that name, or that the class or function of that name makes."""
    source = ""
    try:
        found = _module(module)
        source = f" of {file}" if (file := getattr(found, "__file__", None)) else ""
        thing = getattr(found, attribute)
        made = thing() if _is_factory(thing) else thing
        Driver(made)  # which refuses whatever has no form of agent
    except (Exception, SystemExit) as error:
        cause = error if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"
        raise Refusal(f"cannot make the agent {module}:{attribute}{source}: {cause}") from error
    return made
