from ._cards import format_hand, parse_hand
from ._games import Games, IllegalAction, Outcome
from ._hands import Arrangement, Settlement, arrange, deadwood, settle
from ._layout import Layout, layout
from ._rules import Rules
