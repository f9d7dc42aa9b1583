"""Showing the game. A `Scene` says what to show; text, pictures and the replay page all draw the same scenes."""

from .image import png
from .page import replay_page
from .scenes import arrangement_scene, hand_scene, settlement_scene
from .text import text, transcript
from .view import View
from .words import position_in_words

__all__ = [
    "View",
    "arrangement_scene",
    "hand_scene",
    "png",
    "position_in_words",
    "replay_page",
    "settlement_scene",
    "text",
    "transcript",
]
