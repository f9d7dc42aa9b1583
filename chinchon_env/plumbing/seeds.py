"""Seeds, and the independent ones that are made from them."""

import hashlib
import secrets

from .awaiting import awaited
from .checks import whole_number


def check_seed(seed: object) -> int:
    """The seed as a number. None draws a fresh one."""
    return secrets.randbits(48) if seed is None else whole_number("seed", seed, 0, 2**128 - 1)


def derive_seed(seed: object, *purpose: object) -> int:
    """64 bits that depend on a seed and a purpose, and that say nothing about those of any other."""
    words = " ".join(map(str, (check_seed(seed), *purpose)))
    return int.from_bytes(hashlib.blake2b(words.encode(), digest_size=8).digest(), "little")


def reseed(agent: object, seed: int, *purpose: object) -> None:
    """Give an agent that has `reseed` a seed for this purpose, in the 32 bits that every library takes."""
    if hasattr(agent, "reseed"):
        awaited(agent.reseed(derive_seed(seed, *purpose) >> 32))
