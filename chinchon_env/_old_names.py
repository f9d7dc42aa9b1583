"""The modules that release 1.0.0's pickles of `Games` and `Rules` name."""

import sys

from ._core import games, rules

sys.modules["chinchon_env._games"] = games
sys.modules["chinchon_env._rules"] = rules
