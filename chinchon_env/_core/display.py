"""The one hook from the game to its pictures, which depend on it and load only when something is shown."""

import importlib
from typing import Any


def pictures() -> Any:
    return importlib.import_module("chinchon_env._pictures")


class Drawn:
    """Something that `_pictures` can draw: as a picture in a notebook, and in colour in a terminal."""

    def _repr_png_(self) -> Any:
        return pictures().view_of(self)._repr_png_()

    def __rich__(self) -> Any:
        return pictures().view_of(self).__rich__()
