"""Packed observations to floats, in torch, so that only the packed bytes need go to a GPU."""

from __future__ import annotations

import functools

import torch
from torch import Tensor

from chinchon_env import Rules
from chinchon_env.kernels import layout
from chinchon_env.kernels.deck import CARDS, CHOICES, JOKER, WIDE_CARDS
from chinchon_env.plumbing import Refusal, brief, one_of

from .settings import RulesLike

_WORD = 8  # bytes
_FLAGS = (layout.DRAW_FLAG, layout.DISCARD_FLAG, layout.FIRST_FLAG)


@functools.cache
def _tables(device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """The bits of every byte, the flags, and the checksum's factors."""
    bits = (torch.arange(256)[:, None] >> torch.arange(8) & 1).float()
    return bits.to(device), torch.tensor(_FLAGS, device=device), torch.tensor(layout.CHECK_FACTORS, device=device)


def _check(rows: Tensor, shape: torch.Size) -> None:
    words = rows.view(torch.int64)
    sums = (words[:, : layout.CHECK_WORD] * _tables(rows.device)[2]).sum(1) + layout.CHECK_START  # modulo 2**64
    marks = words[:, layout.WIDE_WORD :]  # one in each wide row
    if (damaged := (sums + marks.sum(1) != words[:, layout.CHECK_WORD]) | (marks != WIDE_CARDS).any(1)).any():
        first = damaged.nonzero()[0, 0].cpu()
        where = ", ".join(str(int(index)) for index in torch.unravel_index(first, shape or (1,)))
        cause = "its checksum is wrong" if rows[first].any() else "it is all zeros, as in a buffer not yet filled"
        raise Refusal(f"packed row {where} is damaged: {cause}")


def _fields(rows: Tensor, word: int, count: int) -> Tensor:
    """Unsigned 16-bit numbers, from the start of `word`."""
    return rows.view(torch.int16)[:, word * layout.FIELDS :][:, :count].int() & (1 << layout.FIELD_BITS) - 1


def unpack(packed: Tensor, *, check: bool = True, rules: RulesLike = None) -> Tensor:
    """The float32 observations that packed ones stand for, bit for bit, on the same device.

    `check=False` skips the search for damaged rows, which makes the processor wait for a GPU. With `rules`, rows of
    another layout than theirs are refused.
    """
    one_of("check", check, (False, True))
    if not isinstance(packed, Tensor):
        raise Refusal(f"packed must be a tensor, not {brief(packed)}: chinchon_env.unpack takes arrays")
    sizes = layout.sizes_by(packed.shape)
    if packed.dtype != torch.uint8 or packed.shape[-1:] != (sizes.packed,):
        raise Refusal(
            f"packed observations must be uint8 of shape (..., {sizes.packed}), "
            f"not {packed.dtype} of {tuple(packed.shape)}"
        )
    if rules is not None:
        layout.check_layout("a packed row of this length", sizes, layout.sizes_of(Rules.parse(rules)))
    rows = packed.reshape(-1, sizes.packed).clone(memory_format=torch.contiguous_format)  # aligned, for views
    if check:
        _check(rows, packed.shape[:-1])
    bits, flags, _ = _tables(rows.device)
    unpacked = torch.empty(len(rows), sizes.observation, dtype=torch.float32, device=rows.device)
    planes = unpacked[:, : layout.TO_DRAW].unflatten(1, (-1, sizes.cards))

    by_plane = rows.unflatten(1, (-1, _WORD))[:, : layout.CARD_PLANES, : sizes.cards // 8 + 1]
    held = torch.embedding(bits, by_plane.int()).flatten(2)[:, :, : sizes.cards + 1]
    planes[:, : layout.CARD_PLANES, :CARDS] = held[:, :, :CARDS]
    planes[:, : layout.CARD_PLANES, JOKER] += held[:, :, CARDS]
    planes[:, : layout.CARD_PLANES, CARDS:] = held[:, :, CARDS + 1 :]

    in_hand = held[:, layout.HAND]
    places = (in_hand.cumsum(1).long() - 1).clamp(0, CHOICES - 1)
    without = (_fields(rows, layout.WITHOUT_WORD, CHOICES) / layout.SCALE).gather(1, places) * in_hand
    planes[:, layout.DEADWOOD_WITHOUT] = torch.cat([without[:, :CARDS], without[:, CARDS + 1 :]], 1)

    first, turn, deadwood, if_taken = _fields(rows, layout.TABLE_WORD, layout.FIELDS).split(1, 1)
    scores = rows.view(torch.int32)[:, 2 * layout.SCORES_WORD :][:, :2] / layout.SCORE_SCALE
    counts = [part / layout.SCALE for part in (first >> 8, turn, deadwood, if_taken)]
    unpacked[:, layout.TO_DRAW :] = torch.cat([(first & flags != 0).float(), *counts[:2], scores, *counts[2:]], 1)
    return unpacked.reshape(*packed.shape[:-1], sizes.observation)
