"""Taking the luck of the cards out of a result. `docs/luck.md` has the method and the figures."""

from .events import LUCK_VERSION, LuckEvent, check_luck, has_luck, luck_events, luck_of

__all__ = ["LUCK_VERSION", "LuckEvent", "check_luck", "has_luck", "luck_events", "luck_of"]
