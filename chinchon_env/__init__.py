"""Two-player Chinchón: the rules, the meld solver, a batched core, and the PettingZoo and Gymnasium environments."""

import typing

import gymnasium
import pettingzoo

from ._adapters.aec import ChinchonAEC, env
from ._adapters.driver import Driver
from ._adapters.gymnasium import GymEnv
from ._adapters.vector import GymVectorEnv
from ._core import games as _games
from ._core import old_formats as _old_formats
from ._core import rules as _rules
from ._core.arguments import IllegalAction
from ._core.cards import Card, Hand, format_hand, parse_hand
from ._core.display import pictures as _pictures_module
from ._core.games import Games, Outcome
from ._core.hands import Arrangement, Settlement, arrange, deadwood, settle
from ._core.layout import ENV_ID as _ENV_ID
from ._core.layout import Layout, ObservationSpace, layout
from ._core.packed import unpack
from ._core.position import Close, PastMove, Position
from ._core.rules import Rules
from ._core.showdowns import Showdowns
from ._records.files import read_records
from ._records.lines import Duel, Forfeit
from ._records.match import Decisions, MatchRecord
from ._records.tables import read_table

if typing.TYPE_CHECKING:
    from ._pictures import Page, View

__version__ = "1.2.0"
__all__ = [
    "Arrangement",
    "Card",
    "ChinchonAEC",
    "Close",
    "Decisions",
    "Driver",
    "Duel",
    "Forfeit",
    "Games",
    "GymEnv",
    "GymVectorEnv",
    "Hand",
    "IllegalAction",
    "Layout",
    "MatchRecord",
    "ObservationSpace",
    "Outcome",
    "Page",
    "PastMove",
    "Position",
    "Rules",
    "Settlement",
    "Showdowns",
    "View",
    "arrange",
    "deadwood",
    "env",
    "format_hand",
    "layout",
    "parse_hand",
    "read_records",
    "read_table",
    "settle",
    "unpack",
]


def __getattr__(name: str) -> typing.Any:
    if name not in ("Page", "View"):  # which load only when something is shown
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_pictures_module(), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


_old_formats.keep_module_names(_games, _rules)
pettingzoo.register("aec", _ENV_ID, entry_point="chinchon_env:env")
# The one link from this package to the next: only the agents know what an opponent's name means.
gymnasium.register(
    "Chinchon-v0",
    entry_point="chinchon_agents._environments:ChinchonEnv",
    vector_entry_point="chinchon_agents._environments:ChinchonVectorEnv",
)
