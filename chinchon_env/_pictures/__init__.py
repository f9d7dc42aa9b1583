"""Showing the game. Text and pictures draw the same `Scene`. A `Page` is given data, and words it in the browser.

The game reaches these names through `_core/display.py`, and nothing else here.
"""

from .page import Page
from .text import transcript
from .view import View, showdown_view, table_view, view_of

__all__ = ["Page", "View", "showdown_view", "table_view", "transcript", "view_of"]
