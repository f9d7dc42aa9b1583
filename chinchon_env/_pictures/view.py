"""What `Games.view` returns."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Sequence

from PIL.Image import Image
from rich.console import Console
from rich.text import Text

from .._core.hands import Arrangement, Settlement
from .._core.rules import Rules
from ..kernels.deck import PLAYERS
from ..kernels.state import Game
from ..plumbing import Refusal, brief
from .image import picture, png
from .scenes import Scene, arrangement_scene, hand_scene, settlement_scene, showdown_scene, table_scene
from .text import text
from .words import short_names


@dataclasses.dataclass(frozen=True, repr=False)
class View:
    """A table, a hand or a showdown: text when printed, and a picture in a notebook."""

    _scene: Scene

    def image(self) -> Image:
        """The picture, as a Pillow image."""
        return picture(self._scene)

    def show(self) -> None:
        """Display the picture in a notebook, and print coloured text anywhere else."""
        if "ipykernel" in sys.modules and Console().is_jupyter:
            from IPython.display import display

            display(self)
        else:
            Console().print(self, "", sep="\n", soft_wrap=True)

    def __repr__(self) -> str:
        return self.__rich__().plain

    def __rich__(self) -> Text:
        return text(self._scene)

    def _repr_png_(self) -> bytes:
        return png(self._scene)


def _shown(names: Sequence[str] | None) -> list[str]:
    names = ("player_0", "player_1") if names is None else names
    if isinstance(names, str) or len(names) != PLAYERS:
        raise Refusal(f"names must be one for each seat, not {brief(names)}")
    return short_names(names)


def table_view(game: Game, rules: Rules, seat: int, reveal: bool, names: Sequence[str] | None, caption: bool) -> View:
    scene = table_scene(game, rules, seat, reveal, _shown(names))
    return View(scene if caption else scene._replace(footer=""))


def showdown_view(game: Game, settlement: Settlement | None, names: Sequence[str] | None) -> View:
    if settlement is None:
        raise Refusal("no round of this match has ended, so there is no showdown")
    return View(showdown_scene(game, settlement, _shown(names)))


def view_of(thing: int | Arrangement | Settlement) -> View:
    if isinstance(thing, Settlement):
        return View(settlement_scene(thing))
    return View(arrangement_scene(thing) if isinstance(thing, Arrangement) else hand_scene(thing))
