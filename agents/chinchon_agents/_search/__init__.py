"""Guesses, playouts, racing and the chance by score. `search` and `master` are two settings of this."""
