"""Seeding the global random generators for a while, and leaving them as the user had them."""

import contextlib
import random
from collections.abc import Iterator

import numpy as np
import torch

# ruff: noqa: NPY002

CPU = torch.device("cpu")


def seed_generators(seed: int, device: torch.device = CPU) -> None:
    """Python's, NumPy's, and torch's on the CPU and on this device. `torch.manual_seed` would seed every GPU."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    torch.default_generator.manual_seed(seed)
    if device.type != CPU.type:
        torch.get_device_module(device).set_rng_state(torch.Generator(device).manual_seed(seed).get_state(), device)


@contextlib.contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """Within the block those generators start from `seed`. After it they go on from where they were."""
    with contextlib.ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        restore.callback(torch.set_rng_state, torch.get_rng_state())
        if device.type != CPU.type:
            module = torch.get_device_module(device)
            restore.callback(module.set_rng_state, module.get_rng_state(device), device)
        seed_generators(seed, device)
        yield
