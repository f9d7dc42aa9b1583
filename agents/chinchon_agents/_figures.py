"""What the results' pictures share. Importing this loads matplotlib."""

import io
import os
from pathlib import Path

from matplotlib.figure import Figure

from chinchon_env.plumbing import printable, replacing


class Shown(Figure):
    """A figure that a notebook displays even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        self.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()


def as_label(name: str) -> str:
    """A user's name for something, in which a $ would start a formula."""
    return printable(name).replace("$", r"\$")


def save(figure: Figure, path: str | os.PathLike[str] | None) -> Figure:
    if isinstance(path, str | os.PathLike) and Path(path).suffix:
        with replacing(path) as file:
            figure.savefig(file, format=Path(path).suffix[1:].lower(), dpi=130)
    elif path is not None:  # matplotlib adds the suffix, or writes to an open file
        figure.savefig(path, dpi=130)
    return figure
