"""The game as Python sees it: cards, rules, the layout, the solver's calls, `Games` and `Position`."""
