"""A user's agent, from `my_module:MyAgent`."""

import functools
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
from chinchon_env.plumbing import Refusal, brief, same_file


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


def _takes(thing: Any, *arguments: Any, **options: Any) -> bool:
    try:
        return inspect.signature(thing).bind(*arguments, **options) is not None
    except (TypeError, ValueError):
        return False


def _made(thing: Any, options: dict[str, Any]) -> Any:
    """A class, or anything that needs no more than the options, is called. A function of a position keeps them."""
    if isinstance(thing, type) or _takes(thing, **options):
        return thing(**options)
    if options and not _takes(thing, None, **options):
        raise Refusal(f"it takes no option {' and '.join(map(brief, options))}")
    return functools.partial(thing, **options) if options else thing


def imported(module: str, attribute: str, options: dict[str, Any]) -> Any:
    """The agent that a module holds under that name, or that the class or function of that name makes."""
    source = ""
    try:
        found = _module(module)
        source = f" of {file}" if (file := getattr(found, "__file__", None)) else ""
        made = _made(getattr(found, attribute), options)
        Driver(made)  # which refuses whatever has no form of agent
    except (Exception, SystemExit) as error:
        cause = error if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"
        raise Refusal(f"cannot make the agent {module}:{attribute}{source}: {cause}") from error
    return made
