"""The device, and the other processes when there are some. Alone, each of these does the obvious."""

import contextlib
import os
import warnings
from collections.abc import Iterator

import torch
from torch import Tensor, distributed, nn

from chinchon_env.plumbing import Refusal, brief


def _tried(name: str) -> torch.device:
    """A process opens no GPU but its own, which may admit only one."""
    name = f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if name == "cuda" else name
    try:
        if name.startswith("cuda:") and "LOCAL_RANK" in os.environ:
            torch.cuda.set_device(torch.device(name))  # or NCCL, and whatever names no GPU, would open the first
        one = torch.ones(1, 1, device=name)
        (one @ one + one).cpu()
    except Exception as error:  # torch raises a different kind for each backend
        cause = str(error).strip().partition("\n")[0]
        raise Refusal(f"the device {brief(name)} cannot be used: {cause}") from None
    return one.device


def _automatic() -> torch.device:
    """Its own GPU if every process has one that works, and otherwise the CPU."""
    device, cause = torch.device("cpu"), "another process has no GPU that works"
    if available := torch.cuda.is_available():
        processes, gpus = int(os.environ.get("LOCAL_WORLD_SIZE", 1)), torch.cuda.device_count()
        try:
            if processes > max(gpus, 1):
                raise Refusal(f"{processes} processes need a GPU each, and this machine has {gpus}")
            device = _tried("cuda")
        except Refusal as error:
            cause = str(error)
    if not add_up(device.type == "cpu")[0]:
        return device
    if available:
        warnings.warn(f"training on the CPU, as {cause}", stacklevel=2)
    return torch.device("cpu")


@contextlib.contextmanager
def joined(device_name: str) -> Iterator[torch.device]:
    """Join the other processes, if torchrun started several, and yield this one's device."""
    with contextlib.ExitStack() as stack:
        if int(os.environ.get("WORLD_SIZE", 1)) > 1 and not distributed.is_initialized():
            nccl = device_name.startswith(("auto", "cuda")) and torch.cuda.is_available()
            nccl = nccl and distributed.is_nccl_available()
            distributed.init_process_group("cpu:gloo,cuda:nccl" if nccl else "gloo")  # NCCL starts when first used
            stack.callback(distributed.destroy_process_group)
        yield _automatic() if device_name == "auto" else _tried(device_name)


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
