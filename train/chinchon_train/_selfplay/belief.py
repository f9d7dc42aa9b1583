"""A guess at the opponent's hand. It shares no layer with the policy, so playing a policy file never runs it."""

import torch
from torch import Tensor, nn

from chinchon_env import Rules
from chinchon_env.kernels import layout
from chinchon_env.kernels.deck import MAX_JOKERS, RANKS

from .line import Line

WIDTH = 48
_PLANES = (
    layout.THEIR_KNOWN, layout.THEIR_DISCARDS, layout.THEIR_PASSES, layout.UP_CARD, layout.PILE, layout.HAND,
    layout.MY_KNOWN,
)  # fmt: skip
_SHIFTS = 4  # Newton's steps towards chances that add up


class Belief(nn.Module):
    """Observations to the number of each card that the opponent is expected to hold.

    One MLP serves every card. It is told what became of the card and of those that it could meld with.
    """

    surroundings: Tensor

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self.adapt(rules)
        self.card_in = nn.Linear(len(_PLANES) * self.surroundings.shape[1] // len(self.line.ranks), WIDTH)
        self.rank_in = nn.Linear(RANKS + 1, WIDTH, bias=False)
        self.table_in = nn.Linear(2 * len(_PLANES) + len(layout.SCALARS), WIDTH)
        self.gather, self.scatter = nn.Linear(2 * WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.first, self.second = nn.Linear(WIDTH, WIDTH, bias=False), nn.Linear(WIDTH, WIDTH)
        self.head = nn.Linear(WIDTH, 1, bias=False)

    def adapt(self, rules: Rules) -> None:
        self.rules, self.line = rules, Line(rules)
        relation = self.line.relation
        relations = [relation(lambda suit, above, step=step: suit & (above == step)) for step in range(-2, 3)]  # type: ignore[misc]
        relations += [relation(lambda suit, above: ~suit & (above == 0)), relation(lambda suit, _: suit) / 4]
        relations += [relation(lambda _, above: above < 0) / 2, relation(lambda _, above: above > 0) / 2]
        surroundings = nn.functional.pad(torch.stack(relations, 2), (0, 0, 0, MAX_JOKERS))
        self.register_buffer("surroundings", surroundings.flatten(1), persistent=False)

    def hidden_layers(self) -> list[nn.Parameter]:
        layers = self.card_in, self.table_in, self.gather, self.scatter, self.first, self.second
        return [layer.weight for layer in layers]  # type: ignore[misc]

    def weigh(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        """For each slot of the line, the log-odds that they hold that card, and whether it is unseen."""
        rules, line = self.rules, self.line
        planes = torch.stack([line.plane(observation, plane) for plane in _PLANES], 1)
        naturals, jokers = planes[:, :, :-1], planes[:, :, -1]
        seen = sum(planes[:, _PLANES.index(plane)] for plane in (layout.THEIR_KNOWN, layout.PILE, layout.HAND))
        assert isinstance(seen, Tensor)
        left = rules.jokers + rules.wild_ace - seen[:, -1:]
        unseen = torch.cat([line.in_deck - seen[:, :-1], left, left - 1], 1).clamp(0, 1)

        scores = observation[:, layout.MY_SCORE : layout.DEADWOOD] * (100 / rules.score_limit)
        scalars = [observation[:, layout.TO_DRAW : layout.MY_SCORE] * 2, scores, observation[:, layout.DEADWOOD :]]
        table = self.table_in(torch.cat([naturals.sum(2) / 4, jokers, *scalars], 1).clamp(-8, 8))
        around = (naturals @ self.surroundings).unflatten(2, (len(line.ranks), -1)).transpose(1, 2).flatten(2)
        cards = (self.card_in(around) + self.rank_in(line.rank_flags) + table[:, None]).relu()
        pooled = (unseen[:, None] @ cards)[:, 0] / 16
        summary = self.gather(torch.cat([pooled, table], 1)).relu()
        cards = cards + (self.first(cards) + self.scatter(summary)[:, None]).relu()
        return self.head(self.second(cards).relu())[:, :, 0], unseen

    def loss(self, observation: Tensor, held: Tensor) -> Tensor:
        """Cross-entropy over the unseen cards. `held` is the opponent's true hand, as counts by card."""
        log_odds, unseen = self.weigh(observation)
        hidden = self.line.up(held - layout.plane_of(observation, layout.THEIR_KNOWN))
        each_joker = hidden[:, -1:] / unseen[:, -MAX_JOKERS:].sum(1, keepdim=True).clamp(min=1)
        truth = torch.cat([hidden[:, :-1], each_joker.expand(-1, MAX_JOKERS)], 1)
        losses = nn.functional.binary_cross_entropy_with_logits(log_odds, truth, unseen, reduction="sum")
        return losses / unseen.sum().clamp(min=1)

    def forward(self, observation: Tensor) -> Tensor:
        log_odds, unseen = self.weigh(observation)
        hidden = unseen.sum(1, keepdim=True) - observation[:, layout.STOCK, None] * layout.SCALE
        for _ in range(_SHIFTS):
            chances = log_odds.sigmoid() * unseen
            slope = (chances * (1 - chances)).sum(1, keepdim=True) + 1e-6
            log_odds = log_odds + ((hidden - chances.sum(1, keepdim=True)) / slope).clamp(-1.5, 1.5)
        chances = log_odds.sigmoid() * unseen
        chances = (chances * (hidden / (chances.sum(1, keepdim=True) + 1e-9))).clamp(0, 1)
        by_slot = torch.cat([chances[:, :-MAX_JOKERS], chances[:, -MAX_JOKERS:].sum(1, keepdim=True)], 1)
        known: Tensor = layout.plane_of(observation, layout.THEIR_KNOWN)
        return known + self.line.back(by_slot)
