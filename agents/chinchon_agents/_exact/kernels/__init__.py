"""The inner loops of the exact answers."""
