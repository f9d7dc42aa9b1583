"""The modules that release 1.0.0's pickles name."""

import sys

from ._core import cards, games, hands, rules
from ._records import match

for name, module in {
    "_cards": cards,
    "_games": games,
    "_hands": hands,
    "_match_record": match,
    "_rules": rules,
}.items():
    sys.modules[f"chinchon_env.{name}"] = module
