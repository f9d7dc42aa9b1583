"""An observation, rearranged around the eight cards that a decision is about.

To discard, those are the hand; to draw, the hand and the up-card. Each card is described by its neighbours in suit and
rank, never by its suit, so what a network learns about one card holds for all. There are no weights here, and every
operation exports to ONNX.
"""

import itertools
from typing import NamedTuple

import torch
from torch import Tensor, nn

from chinchon_env import Rules
from chinchon_env.kernels import layout as at
from chinchon_env.kernels.access import card_points
from chinchon_env.kernels.deck import CARDS, CHOICES, DECK_SIZE, JOKER, MAX_JOKERS, RANKS, SUITS

CARD_FEATURES = 48
TABLE_FEATURES = 40
IS_UP_CARD, EXTRA_DEADWOOD = 0, 1  # the two card features that the network also uses directly
_STEPS = (-2, -1, 1, 2)
_CLOSES = (Rules().close_threshold + 0.5) / at.SCALE


class Features(NamedTuple):
    cards: Tensor  # (n, CHOICES, CARD_FEATURES)
    table: Tensor  # (n, TABLE_FEATURES)
    slots: Tensor  # (n, CHOICES): the cards' bits in a hand
    scores: Tensor  # (n, 3): mine, theirs, and whether I moved first


def _membership(groups: list[tuple[int, ...]]) -> Tensor:
    return torch.tensor([[float(card in group) for group in groups] for card in range(JOKER)])


def _neighbour(slot: int, step: int) -> int:
    """The card `step` ranks along the same suit. Where there is none, a joker's slot, whose marks are all zero."""
    return slot + step if slot < JOKER and 0 <= slot % RANKS + step < RANKS else JOKER


class Describe(nn.Module):
    triples: Tensor
    neighbours: Tensor
    ranks: Tensor
    identity: Tensor
    points: Tensor
    order: Tensor
    score_steps: Tensor

    def __init__(self) -> None:
        super().__init__()
        runs = [(low, low + 1, low + 2) for low in range(JOKER) if low % RANKS + 2 < RANKS]
        sets = [three for rank in range(RANKS) for three in itertools.combinations(range(rank, JOKER, RANKS), 3)]
        slots = range(DECK_SIZE)
        ranks = torch.tensor([slot % RANKS if slot < JOKER else RANKS for slot in slots])
        points = torch.tensor([card_points(Rules())[min(slot, JOKER)] / 8 for slot in slots])
        constants = {
            "triples": _membership([*runs, *sets]),
            "neighbours": torch.tensor([[_neighbour(slot, step) for step in _STEPS] for slot in slots]),
            "ranks": ranks,
            "identity": torch.cat([torch.eye(RANKS + 1)[ranks], points[:, None]], 1),
            "points": points[:JOKER],
            "order": torch.arange(DECK_SIZE) / (2 * DECK_SIZE),
            "score_steps": torch.tensor([60.0, 80.0, 90.0, 95.0]) / at.SCORE_SCALE,
        }
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)

    def forward(self, observation: Tensor) -> Features:
        def naturals(plane: int) -> Tensor:
            return observation[:, plane : plane + JOKER]

        def scalar(index: int) -> Tensor:
            return observation[:, index : index + 1]

        def total(cards: Tensor) -> Tensor:
            return cards.sum(1, keepdim=True)

        drawing, deadwood, if_taken = scalar(at.TO_DRAW), scalar(at.DEADWOOD), scalar(at.DEADWOOD_IF_TAKEN)
        held = naturals(at.HAND) + drawing * naturals(at.UP_CARD)
        jokers = scalar(at.HAND + JOKER) + drawing * scalar(at.UP_CARD + JOKER)
        theirs = naturals(at.THEIR_KNOWN)
        unseen = 1 - naturals(at.HAND) - naturals(at.PILE) - theirs
        unwanted = (naturals(at.THEIR_DISCARDS) + naturals(at.THEIR_PASSES)).clamp(max=1)
        melded = ((held @ self.triples - 2).relu() @ self.triples.T).clamp(max=1)
        # Two unmelded cards of a triple whose third is unseen.
        open_triples = ((held - melded) @ self.triples + unseen @ self.triples / 2 - 2).relu().mul(2)
        open_triples = (open_triples == 1).float()
        outs = open_triples @ self.triples.T

        presence = torch.cat([held, jokers.clamp(max=1), (jokers - 1).relu()], 1)
        slots = (presence - self.order).topk(CHOICES, sorted=True).indices
        card = slots.clamp(max=JOKER)

        def own(plane: int) -> Tensor:
            return observation[:, plane : plane + CARDS].gather(1, card)

        def pick(rows: Tensor, places: Tensor) -> Tensor:
            """`rows[i, places[i]]`, as one flat look-up, which is several times faster than `gather`."""
            starts = torch.arange(rows.shape[0], device=rows.device)[:, None] * rows.shape[1]
            found = rows.flatten(0, 1).index_select(0, (places + starts).flatten())
            return found.reshape(-1, CHOICES, places.shape[1] // CHOICES * rows.shape[2])

        marks = torch.stack([held, melded, unseen, theirs, unwanted], 2)
        by_rank = marks[:, :RANKS] + sum(marks[:, suit * RANKS : (suit + 1) * RANKS] for suit in range(1, SUITS))
        marks, by_rank = (nn.functional.pad(rows, (0, 0, 0, 1)) for rows in (marks, by_rank))
        in_suit = nn.functional.pad(held.reshape(-1, SUITS, RANKS).sum(2), (0, 1))
        without, discarding = own(at.DEADWOOD_WITHOUT), 1 - drawing
        single = [
            own(at.UP_CARD) * drawing,
            (without - deadwood) * discarding * 4,
            without * 2,
            (without < _CLOSES) * discarding,
            (without == 0) * discarding,
            (without < 2 * _CLOSES) * discarding,
            own(at.MY_KNOWN),
            nn.functional.pad(melded, (0, 1)).gather(1, card),
            nn.functional.pad(outs, (0, 1)).gather(1, card) / 2,
            in_suit.gather(1, card // RANKS) / 4,
            (in_suit.gather(1, card // RANKS) + jokers - 4).relu() / 2,
        ]
        cards = torch.cat(
            [
                torch.stack(single, 2),
                pick(marks, nn.functional.embedding(slots, self.neighbours).flatten(1)),
                pick(by_rank, self.ranks[slots]) - 1,
                nn.functional.embedding(slots, self.identity),
            ],
            2,
        )

        scores = torch.cat([scalar(at.MY_SCORE), scalar(at.THEIR_SCORE), scalar(at.MOVED_FIRST)], 1)
        their_discards = naturals(at.THEIR_DISCARDS)
        table = [
            drawing,
            scores,
            ((scalar(at.MY_SCORE) - self.score_steps) * 8).clamp(0, 1),
            ((scalar(at.THEIR_SCORE) - self.score_steps) * 8).clamp(0, 1),
            scalar(at.TURN).clamp(max=1) * 4,
            scalar(at.STOCK),
            deadwood * 2,
            if_taken * 2,
            (deadwood - if_taken) * drawing * 4,
            (deadwood < _CLOSES).float(),
            (if_taken < _CLOSES) * drawing,
            (if_taken == 0) * drawing,
            jokers,
            MAX_JOKERS - scalar(at.HAND + JOKER) - scalar(at.PILE + JOKER) - scalar(at.THEIR_KNOWN + JOKER),
            scalar(at.THEIR_KNOWN + JOKER),
            total(theirs) / 2,
            total(theirs * self.points) / 2,
            total(their_discards * self.points) / total(their_discards).clamp(min=1),
            total(naturals(at.THEIR_PASSES)) / 4,
            total(melded) / 4,
            total(outs.clamp(max=1) * unseen) / 4,
            total(unseen) / 32,
            by_rank[:, :RANKS, 2] / 2 - 1,
        ]
        return Features(cards, torch.cat(table, 1), slots, scores)
