"""A user's own network, fitted to the learner."""

import torch
from torch import Tensor, nn

from chinchon_agents.network.outputs import LogitReader
from chinchon_env import Rules
from chinchon_env.kernels.layout import sizes_of
from chinchon_env.plumbing import Refusal, brief

from .._runs.agents import Forward, examples, module_of
from .kernels.records import LUCK_FEATURES
from .network import Odds

_LEAST_HIDDEN = 16


class UserNetwork(nn.Module):
    """The module, with what the learner needs beside it. A checkpoint keeps all of this, and the policy the module."""

    belief = None

    def __init__(self, module: nn.Module, rules: Rules) -> None:
        super().__init__()
        if not isinstance(module, nn.Module):
            raise Refusal(f"network must be a torch module, not {brief(module)}")
        if hasattr(module, "initial_state"):
            raise Refusal("selfplay trains no recurrent network: train/examples has a script that does")
        logits, value, *_ = *Forward(module_of(module), rules)(examples(2, rules).copy()), None
        (reader := LogitReader())(logits)
        if reader.ends_in_softmax:
            raise Refusal("network ends in a softmax, and selfplay learns from logits: leave the softmax out")
        if value is None:
            raise Refusal("network must give a value as well as logits, as (logits, value)")
        if not any(weight.requires_grad for weight in module.parameters()):
            raise Refusal("network has no weight that can learn")
        sizes = sizes_of(rules)
        self._heads = sizes.actions, sizes.actions + 1, sizes.cards  # a layer with so many outputs counts as a last one
        self.module, self.odds = module, Odds()
        self.luck = nn.Parameter(torch.zeros(LUCK_FEATURES - 1))  # the same in every position, unlike our critic's

    def hidden_layers(self) -> list[nn.Parameter]:
        matrices = dict.fromkeys(layer.weight for layer in self.module.modules() if type(layer) is nn.Linear)
        hidden = (w for w in matrices if min(w.shape) >= _LEAST_HIDDEN and len(w) not in self._heads)
        return [weight for weight in hidden if isinstance(weight, nn.Parameter)]

    def judge(self, observation: Tensor, actions: Tensor, scores: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The logits of these actions, the lead, and the critic's weights. Its value serves as the critic."""
        logits, value, *_ = self.module(observation)
        lead = value.reshape(-1) - self.odds(scores).detach()
        return logits.gather(1, actions), lead, torch.cat([lead[:, None], self.luck.expand(len(lead), -1)], 1)
