"""The arena's inner loops."""
