"""The self-play network: one small MLP shared by the eight cards, which meet in a summary of the whole position."""

import torch
from torch import Tensor, nn

from chinchon_env.kernels import layout as at
from chinchon_env.kernels.deck import CARDS, DECK_SIZE, JOKER, RANKS, SUITS

from .features import CARD_FEATURES, EXTRA_DEADWOOD, IS_UP_CARD, TABLE_FEATURES, Describe, Features

SECRETS = RANKS + 6


def secrets_of(their_observation: Tensor) -> Tensor:
    """What the critic is told about the opponent's hand. The policy never sees it."""
    by_rank = their_observation[:, at.HAND : at.HAND + JOKER].reshape(-1, SUITS, RANKS).sum(1)
    jokers, deadwood = their_observation[:, at.HAND + JOKER, None], their_observation[:, at.DEADWOOD, None]
    nearly_out = [(1 - deadwood * at.SCALE / points).relu() for points in (8, 12, 16, 24)]
    return torch.cat([by_rank / 2, jokers, deadwood * 2, *nearly_out], 1)


class Odds(nn.Module):
    """The expected result of a match from the scores and who moves first, before the cards are dealt."""

    def __init__(self) -> None:
        super().__init__()
        self.correction = nn.Sequential(nn.Linear(3, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), _quiet(32, 1))

    def forward(self, scores: Tensor) -> Tensor:
        lead = scores[:, 1] - scores[:, 0]
        return torch.tanh(lead + self.correction(2 * scores - 1)[:, 0])


def _quiet(inputs: int, outputs: int) -> nn.Linear:
    """A last layer that starts near zero."""
    layer = nn.Linear(inputs, outputs)
    with torch.no_grad():
        layer.weight.mul_(0.05)
        layer.bias.zero_()
    return layer


class _Dense(nn.Linear):
    """A layer and its ReLU. Normalising between the two keeps units alive: without it, most die in a long run."""

    def forward(self, inputs: Tensor) -> Tensor:
        return nn.functional.layer_norm(super().forward(inputs), (self.out_features,)).relu() / 2


class _Block(nn.Module):
    def __init__(self, width: int, summary: int) -> None:
        super().__init__()
        self.gather = _Dense(width + summary, summary)
        self.scatter = nn.Linear(summary, width)
        self.card = nn.Linear(width, width, bias=False)

    def forward(self, cards: Tensor, summary: Tensor) -> tuple[Tensor, Tensor]:
        summary = summary + self.gather(torch.cat([cards.sum(1) / 2, summary], 1))
        return cards + (self.card(cards) + self.scatter(summary)[:, None]).relu_(), summary


class Network(nn.Module):
    """Observations to `(logits, value)`. Training calls `decide` and `criticise` on features worked out once."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        summary = 2 * width
        self.describe = Describe()
        self.card_in, self.table_in = nn.Linear(CARD_FEATURES, width), _Dense(TABLE_FEATURES, summary)
        self.blocks = nn.ModuleList(_Block(width, summary) for _ in range(depth))
        self.summary_out = _Dense(width + summary, summary)
        self.card_head = _quiet(width, 3)  # discard it, close with it, take it
        self.table_head = _quiet(summary, 3)  # take, close, value
        self.thrift = nn.Parameter(torch.ones(()))  # a first hint: less deadwood is better
        self.critic = nn.Sequential(_Dense(summary + SECRETS, width), _quiet(width, 1))
        self.odds = Odds()

    def hidden_layers(self) -> list[nn.Parameter]:
        layers = self.card_in, self.table_in, self.blocks, self.summary_out, self.critic[0]
        return [weight for layer in layers for weight in layer.parameters() if weight.ndim == 2]

    def decide(self, features: Features) -> tuple[Tensor, Tensor, Tensor]:
        """Logits for the two draws, the eight discards and the eight closes; the value; and the summary."""
        cards, summary = self.card_in(features.cards).relu_(), self.table_in(features.table)
        for block in self.blocks:
            cards, summary = block(cards, summary)
        summary = self.summary_out(torch.cat([cards.sum(1) / 2, summary], 1))
        discard, close, take = self.card_head(cards).unbind(2)
        take_any, close_any, edge = self.table_head(summary)[:, :, None].unbind(1)
        take = (take * features.cards[:, :, IS_UP_CARD]).sum(1, keepdim=True) + take_any
        discard = discard - self.thrift * features.cards[:, :, EXTRA_DEADWOOD]
        return torch.cat([-take, take, discard, discard + close + close_any], 1), edge[:, 0], summary

    def criticise(self, summary: Tensor, secrets: Tensor) -> Tensor:
        """How much better than the odds this round stands, knowing the opponent's hand."""
        edge: Tensor = self.critic(torch.cat([summary, secrets], 1))[:, 0]
        return edge

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        features = self.describe(observation)
        logits, edge, _ = self.decide(features)
        draws, by_card = logits[:, : at.DISCARD], logits[:, at.DISCARD :].chunk(2, 1)
        blank = torch.zeros_like(observation[:, :DECK_SIZE])
        spread = [blank.scatter(1, features.slots, part)[:, :CARDS] for part in by_card]
        return torch.cat([draws, *spread], 1), (self.odds(features.scores) + edge).clamp(-1, 1)


def choices_of(features: Features, masks: Tensor) -> tuple[Tensor, Tensor]:
    """The action that each of `decide`'s logits stands for, and whether it is on offer. A second joker is not."""
    draws = torch.arange(at.DISCARD, device=masks.device).expand(len(masks), -1)
    card, distinct = features.slots.clamp(max=JOKER), features.slots <= JOKER
    actions = torch.cat([draws, at.DISCARD + card, at.CLOSE + card], 1)
    return actions, (masks.gather(1, actions) != 0) & torch.cat([draws >= 0, distinct, distinct], 1)
