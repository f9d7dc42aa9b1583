"""A match as one self-contained HTML page, put together from the files in `web`."""

from __future__ import annotations

import base64
import dataclasses
import json
import string
from collections.abc import Iterable, Mapping
from importlib import resources
from importlib.resources.abc import Traversable
from typing import Any

from .._core import explanation
from .._records.match import MatchRecord
from . import art
from .steps import Data, cause_of, steps_of
from .words import short_names

_WEB = resources.files(__package__) / "web"


@dataclasses.dataclass(frozen=True, repr=False)
class Page:
    """A match for a browser. The form of its data and the scripts that read it can change in any release."""

    _record: MatchRecord
    _seat: int | None

    def data(self, *, since: int = 0) -> Data:
        """What the page shows, as JSON's types. `since` leaves out that many steps."""
        record, rules = self._record, self._record.rules
        told = {"help": explanation.paragraphs(rules), "changes": explanation.house_rules(rules)}
        return {
            "players": short_names(record.players),
            "rules": vars(rules) | {name: list(map(list, texts)) for name, texts in told.items()},
            "result": record.result,
            "forfeit": record.forfeit and record.forfeit.kind,
            "cause": cause_of(record),
            "winner": record.winner,
            "seat": self._seat,
            "steps": list(steps_of(record, self._seat, since)),
        }

    def html(
        self, *, main: str = "replay", folders: Iterable[Traversable] = (), extra: Mapping[str, Any] | None = None
    ) -> str:
        """The page. `folders` add their scripts and styles, `main` is the script to run, and `extra` its data."""
        files = [file for folder in (_WEB, *folders) for file in sorted(folder.iterdir(), key=lambda file: file.name)]
        scripts = {file.name.removesuffix(".js"): _address(file) for file in files if file.name.endswith(".js")}
        return string.Template((_WEB / "page.html").read_text("utf-8")).substitute(
            styles="".join(file.read_text("utf-8") for file in files if file.name.endswith(".css")),
            art="".join(f'<g id="{name}">{"".join(map(_svg, marks))}</g>' for name, marks in art.DRAWINGS.items()),
            data=_json({"match": self.data(), **(extra or {})}),
            scripts=_json({"imports": scripts}),
            main=_json(main),
        )


def _json(value: object) -> str:
    """With no "<" in it, no name can end its script or start a tag."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _address(script: Traversable) -> str:
    """Scripts import each other by name, and an import map gives each name its text as an address."""
    text = f"{script.read_text('utf-8')}//# sourceURL={script.name}"
    return f"data:text/javascript;base64,{base64.b64encode(text.encode()).decode()}"


def _svg(mark: art.Shape | art.Stamp) -> str:
    if isinstance(mark, art.Shape):
        return f'<path d="{mark.path}" fill="{mark.fill}" stroke="{mark.line}" stroke-width="{mark.width}"/>'
    placing = f"translate({mark.x} {mark.y}) rotate({mark.lean}) scale({mark.size / 100})"
    return f'<use href="#{mark.drawing}" transform="{placing}"/>'
