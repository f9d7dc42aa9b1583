"""The rules of the game, once, as Numba kernels.

Kernels trust their arguments and check no bounds: the modules one level up validate everything first. A kernel module
imports only from its own folder, because that folder is what the compile cache is keyed on.
"""
