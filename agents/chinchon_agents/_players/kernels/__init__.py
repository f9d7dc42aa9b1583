"""The inner loops of the baseline agents. They call the game's kernels and restate no rule."""
