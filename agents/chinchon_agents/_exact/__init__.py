"""Exact answers about a small game: its tree of public moves, best responses, and equilibria."""
