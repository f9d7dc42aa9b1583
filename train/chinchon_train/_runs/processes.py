"""The device, and the other processes when there are some. Alone, each of these does the obvious."""

import contextlib
import os
import warnings
from collections.abc import Iterator

import torch
from torch import Tensor, distributed, nn

from chinchon_env.plumbing import Refusal, brief


def _tried(name: str) -> torch.device:
    try:
        one = torch.ones(1, 1, device=name)
        (one @ one + one).cpu()
    except Exception as error:  # torch raises a different kind for each backend
        cause = str(error).strip().partition("\n")[0]
        raise Refusal(f"the device {brief(name)} cannot be used: {cause}") from None
    return one.device


def _automatic() -> str:
    """The processes on a machine must all choose alike, so each judges the GPUs of them all."""
    if not torch.cuda.is_available():
        return "cpu"
    processes, gpus = int(os.environ.get("LOCAL_WORLD_SIZE", 1)), torch.cuda.device_count()
    try:
        if processes > max(gpus, 1):
            raise Refusal(f"{processes} processes need a GPU each, and this machine has {gpus}")
        for gpu in range(processes):
            _tried(f"cuda:{gpu}")
    except Refusal as cause:
        warnings.warn(f"training on the CPU, as {cause}", stacklevel=2)
        return "cpu"
    return "cuda"


def _device(name: str) -> torch.device:
    name = _automatic() if name == "auto" else name
    return _tried(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if name == "cuda" else name)


@contextlib.contextmanager
def joined(device_name: str) -> Iterator[torch.device]:
    """Join the other processes, if torchrun started several, and yield this one's device."""
    device = _device(device_name)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or distributed.is_initialized():
        yield device
        return
    distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def average(values: Tensor) -> None:
    if distributed.is_initialized():
        distributed.all_reduce(values)
        values /= distributed.get_world_size()


def add_up(*numbers: float) -> list[float]:
    totals = torch.tensor(numbers, dtype=torch.float64)
    if distributed.is_initialized():
        distributed.all_reduce(totals)
    return totals.tolist()


def check_equal(network: nn.Module) -> None:
    """Every process takes the same steps from the same start. Unlike hardware could still round them apart."""
    if distributed.is_initialized():
        mine = nn.utils.parameters_to_vector(network.parameters()).detach()
        first = mine.clone()
        distributed.broadcast(first, 0)
        if not torch.allclose(mine, first, atol=1e-2):
            raise RuntimeError(f"the weights of process {rank()} have drifted from those of the first")
