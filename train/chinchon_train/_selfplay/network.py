"""The self-play network: one small MLP shared by the eight cards, which meet in a summary of the whole position."""

import torch
from torch import Tensor, nn

from chinchon_agents.network.kernels.answers import ODDS_WIDTH
from chinchon_agents.network.kernels.records import CARD_FEATURES, CERTAIN, EXTRA_DEADWOOD, IS_UP_CARD, TABLE_FEATURES
from chinchon_env import Rules
from chinchon_env.kernels.layout import DISCARD

from .belief import Belief
from .features import Describe
from .kernels.records import HIDDEN_FEATURES, LUCK_FEATURES

NAME, VERSION = "cards", 3
_DECISIVE = ("rules", "_forward_hooks", "_forward_pre_hooks")  # of a module's attributes, beside its functions


class Odds(nn.Module):
    """The expected result of a match from the scores and who moves first, before the cards are dealt."""

    def __init__(self) -> None:
        super().__init__()
        first, second = nn.Linear(3, ODDS_WIDTH), nn.Linear(ODDS_WIDTH, ODDS_WIDTH)
        self.correction = nn.Sequential(first, nn.Tanh(), second, nn.Tanh(), _quiet(ODDS_WIDTH, 1))

    def forward(self, scores: Tensor) -> Tensor:
        margin = scores[:, 1] - scores[:, 0]
        return torch.tanh(margin + self.correction(2 * scores - 1)[:, 0])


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


class Block(nn.Module):
    def __init__(self, width: int, summary: int) -> None:
        super().__init__()
        self.gather = _Dense(width + summary, summary)
        self.scatter = nn.Linear(summary, width)
        self.card = nn.Linear(width, width, bias=False)

    def forward(self, cards: Tensor, summary: Tensor) -> tuple[Tensor, Tensor]:
        summary = summary + self.gather(torch.cat([cards.sum(1) / 2, summary], 1))
        return cards + (self.card(cards) + self.scatter(summary)[:, None]).relu_(), summary


def _make_up(network: nn.Module) -> list[object]:
    """All that decides what a module computes, but for the values of its weights."""
    parts = [
        (name, type(part), {key: value for key, value in vars(part).items() if callable(value) or key in _DECISIVE})
        for name, part in network.named_modules()
    ]
    weights = [(name, weight.shape, weight.dtype) for name, weight in network.named_parameters()]
    return [parts, weights, [constant.tolist() for constant in network.buffers()]]


class Network(nn.Module):
    """Observations to `(logits, value)`, and the belief if it has one.

    Training calls `decide` and `criticise` on features worked out once. The value is the odds from the scores, plus
    the lead that this round's cards give. A checkpoint numbers its optimisers' state in the order of the layers here,
    so a new one goes last.
    """

    def __init__(self, width: int, depth: int, rules: Rules, *, belief: bool = False) -> None:
        super().__init__()
        summary = 2 * width
        self.width, self.depth = width, depth
        self.card_in, self.table_in = nn.Linear(CARD_FEATURES, width), _Dense(TABLE_FEATURES, summary)
        self.blocks = nn.ModuleList(Block(width, summary) for _ in range(depth))
        self.summary_out = _Dense(width + summary, summary)
        self.card_head = _quiet(width, 3)  # discard it, close with it, take it
        self.table_head = _quiet(summary, 3)  # take, close, the lead
        self.deadwood_cost = nn.Parameter(torch.ones(()))  # a first hint: less deadwood is better
        self.critic = nn.Sequential(_Dense(summary + HIDDEN_FEATURES, width), _quiet(width, LUCK_FEATURES))
        self.odds = Odds()
        self.belief: Belief | None = None
        self.adapt(rules, belief=belief)

    def adapt(self, rules: Rules, *, belief: bool = False) -> None:
        """Let the features follow these rules, and add a belief if one is asked for and there is none."""
        self.rules, self.describe = rules, Describe(rules)
        if self.belief is not None:
            self.belief.adapt(rules)
        elif belief:
            self.belief = Belief(rules)

    @property
    def architecture(self) -> dict[str, object]:
        """For the policy file's metadata."""
        return {"name": NAME, "version": VERSION, "width": self.width, "depth": self.depth}

    def is_plain(self) -> bool:
        """Whether it differs from a new one by its weights alone, so that the kernels compute what it does."""
        with torch.random.fork_rng(devices=[]):
            new = Network(self.width, self.depth, self.rules, belief=self.belief is not None)
        return _make_up(self) == _make_up(new)

    def hidden_layers(self) -> list[nn.Parameter]:
        layers = self.card_in, self.table_in, self.blocks, self.summary_out, self.critic[0]
        return [weight for layer in layers for weight in layer.parameters() if weight.ndim == 2]

    def decide(self, card_features: Tensor, table_features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits for the two draws, the eight discards and the eight closes; the lead; and the summary."""
        cards, summary = self.card_in(card_features).relu_(), self.table_in(table_features)
        for block in self.blocks:
            cards, summary = block(cards, summary)
        summary = self.summary_out(torch.cat([cards.sum(1) / 2, summary], 1))
        discard, close, take = self.card_head(cards).unbind(2)
        take_any, close_any, lead = self.table_head(summary)[:, :, None].unbind(1)
        take = (take * card_features[:, :, IS_UP_CARD]).sum(1, keepdim=True) + take_any
        discard = discard - self.deadwood_cost * card_features[:, :, EXTRA_DEADWOOD]
        return torch.cat([-take, take, discard, discard + close + close_any], 1), lead[:, 0], summary

    def criticise(self, summary: Tensor, hidden: Tensor) -> Tensor:
        """A weight for each feature of LUCK, knowing the hidden cards. The first is the lead."""
        weights: Tensor = self.critic(torch.cat([summary, hidden], 1))
        return weights

    def forward(self, observation: Tensor) -> tuple[Tensor, ...]:
        features = self.describe(observation)
        logits, lead, _ = self.decide(features.cards, features.table)
        logits = logits + CERTAIN * features.winning
        line, parts = self.describe.line, logits[:, DISCARD:].chunk(2, 1)
        blank = torch.zeros_like(observation[:, : len(line.ranks)])
        parts = parts if features.filled is None else tuple(part * features.filled for part in parts)
        by_card = [line.back(blank.scatter(1, features.slots, part)) for part in parts]
        value = self.odds(features.scores) + lead + CERTAIN * features.winning.sum(1)
        outputs = torch.cat([logits[:, :DISCARD], *by_card], 1), value.clamp(-1, 1)
        return outputs if self.belief is None else (*outputs, self.belief(observation))
