"""Who can play: the baselines, policies and search, and loading any of them by name."""
