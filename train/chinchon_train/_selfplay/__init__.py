"""Self-play: the features, the network, the rollout and the update."""
