"""Showing the game. A `Scene` says what to show; text, pictures and the replay page all draw the same scenes.

The game reaches these names through `_core/display.py`, and nothing else here.
"""

from .page import replay_page
from .text import transcript
from .view import showdown_view, table_view, view_of

__all__ = ["replay_page", "showdown_view", "table_view", "transcript", "view_of"]
