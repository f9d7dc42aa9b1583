"""A deck lined up, in torch: each suit's ranks side by side, whether the deck has them or not, then the wild cards."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from chinchon_env import Rules
from chinchon_env.kernels.deck import JOKER, MAX_JOKERS, NUMBERS, RANKS, SUITS, suit_cards
from chinchon_env.kernels.layout import plane_of
from chinchon_env.kernels.terms import card_points, deck_of, wild_card


class Line(nn.Module):
    """A place in the line is a slot. There are `naturals` of them, and then one for each of two wild cards."""

    cards: Tensor  # by slot, up to the first wild card's
    slots: Tensor  # by card
    in_deck: Tensor  # for the naturals
    ranks: Tensor  # by slot, as are the next two
    rank_flags: Tensor
    points: Tensor

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self.suit_size, wild = max(rules.ranks, RANKS), wild_card(rules)
        lined = [card for suit in range(SUITS) for card in suit_cards(suit, self.suit_size)]
        cards = [JOKER if card == wild else card for card in lined] + [wild]  # a wild ace changes places with the joker
        self.naturals, self.in_order = len(lined), cards == sorted(cards)
        ranks = torch.tensor([*range(self.suit_size)] * SUITS + [self.suit_size] * MAX_JOKERS)
        constants = {
            "cards": torch.tensor(cards),
            "slots": torch.tensor(cards).argsort(),
            "in_deck": torch.tensor([float(card in deck_of(rules) and card != wild) for card in lined]),
            "ranks": ranks,
            "rank_flags": torch.eye(RANKS + 1)[torch.maximum(ranks + RANKS - self.suit_size, ranks.clamp(max=NUMBERS))],
            "points": torch.tensor(card_points(rules))[[*cards, wild]] / 8,
        }
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)

    def up(self, by_card: Tensor) -> Tensor:
        return by_card if self.in_order else by_card.index_select(1, self.cards)

    def back(self, by_slot: Tensor) -> Tensor:
        return by_slot[:, : self.naturals + 1] if self.in_order else by_slot.index_select(1, self.slots)

    def plane(self, observation: Tensor, plane: int) -> Tensor:
        return self.up(plane_of(observation, plane))

    def relation(self, holds: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
        """The matrix that counts, for each natural, those of a plane for which `holds(same suit, ranks above it)`."""
        suits, ranks = torch.arange(self.naturals) // self.suit_size, self.ranks[: self.naturals]
        return holds(suits[:, None] == suits, ranks[:, None] - ranks).float()

    def runs(self, length: int) -> list[tuple[int, ...]]:
        lows = (low for low in range(self.naturals) if low % self.suit_size + length <= self.suit_size)
        return [tuple(range(low, low + length)) for low in lows]

    def membership(self, groups: list[tuple[int, ...]]) -> Tensor:
        """Which naturals are in each group."""
        return torch.tensor([[float(slot in group) for group in groups] for slot in range(self.naturals)])
