"""Self-play, compiled: the features, the play, our network's two passes, and the optimisers' step.

Each has a twin in torch one level up, which the tests hold it equal to. As in `chinchon_env.kernels`, nothing here
checks its arguments, and a module imports only kernels.
"""
