"""Our network's features and its forward pass. The tests hold them equal to the graph of a policy file.

As in `chinchon_env.kernels`, nothing here checks its arguments, and a module imports only kernels.
"""
