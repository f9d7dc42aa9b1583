"""A match as one self-contained HTML page."""

import base64
import json
from collections.abc import Iterator
from importlib import resources

from .._core.showdowns import showdowns_of
from .._records.match import MatchRecord
from ..kernels.deck import PLAYERS
from .deck import HEIGHT, WIDTH, sprite
from .geometry import FELT, Card, Mark, place
from .image import encode_png
from .scenes import Scene, showdown_scene, table_scene
from .words import short_name


def match_scenes(record: MatchRecord) -> Iterator[tuple[int, list[Scene]]]:
    """For each decision and each showdown: its round, and how it looks from seat 0, from seat 1 and to both."""
    names = [short_name(name) for name in record.players]
    views = [(seat, False) for seat in range(PLAYERS)] + [(0, True)]
    for number, (played, positions) in enumerate(zip(record._rounds, record._replay(), strict=True), 1):
        for game in positions[:-1] if played.ending else positions:
            yield number, [table_scene(game, record.rules, seat, reveal, names) for seat, reveal in views]
        if played.ending and (settlement := showdowns_of(positions[-1:], record.rules)[0]):
            yield number, [showdown_scene(positions[-1], settlement, names)] * len(views)


def replay_page(record: MatchRecord) -> str:
    marks: dict[Mark, int] = {}  # most marks recur from step to step, so steps refer to them by number
    steps, sizes = [], []
    for number, scenes in match_scenes(record):
        placed = [place(scene) for scene in scenes]
        sizes += [size for size, _ in placed]
        steps.append({"round": number, "views": [[marks.setdefault(m, len(marks)) for m in own] for _, own in placed]})
    cards = sorted({mark.card for mark in marks if isinstance(mark, Card)})
    match = {
        "players": [short_name(name) for name in record.players],
        "size": [max(lengths) for lengths in zip(*sizes, strict=True)],
        "felt": FELT,
        "cardSize": [WIDTH, HEIGHT],
        "faces": {card: base64.b64encode(encode_png(sprite(card, 2).quantize(64))).decode() for card in cards},
        "marks": [[type(mark).__name__, *mark] for mark in marks],
        "steps": steps,
    }
    # With no "<" in the data, no name can end the script or start a tag.
    data = json.dumps(match, separators=(",", ":")).replace("<", "\\u003c")
    return resources.files(__package__).joinpath("page.html").read_text("utf-8").replace("{{match}}", data)
