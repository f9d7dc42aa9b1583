"""The inner loops of the baseline agents and of the arena. They call the game's kernels and restate no rule."""
