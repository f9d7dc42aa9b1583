"""Self-play, compiled: the play, the critic, the backward pass, and the optimisers' step.

The tests hold the passes and the step equal to torch's. As in `chinchon_env.kernels`, nothing here checks its
arguments, and a module imports only kernels.
"""
