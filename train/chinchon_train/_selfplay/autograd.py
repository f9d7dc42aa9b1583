"""Training in plain torch: for a GPU, a width that the kernels don't take, or a user's own network."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chinchon_agents.network.kernels.records import CARD_FEATURES, TABLE_FEATURES
from chinchon_env.kernels.deck import CHOICES

from .._runs.unpack import unpack
from .descent import Optimisers
from .kernels.passes import Loss
from .kernels.records import HIDDEN_FEATURES, LUCK_FEATURES, NOT_OFFERED
from .network import Network
from .rollout import Rollout, Rows
from .user_network import UserNetwork

_BARRED = -1e9


class Autograd:
    """An `Engine` for our network, on the features that the kernels wrote."""

    def __init__(self, network: Network | UserNetwork, rollout: Rollout) -> None:
        self.network, self.rollout, self.device = network, rollout, next(network.odds.parameters()).device

    def take_over(self, optimisers: Optimisers) -> None:
        self.optimisers = optimisers

    def refresh(self) -> None:
        pass

    def play_alone(self, stream: np.uint64) -> bool:
        return False

    def _tensor(self, array: NDArray[np.generic]) -> Tensor:
        return torch.from_numpy(array if array.flags.owndata else array.copy()).to(self.device)

    def _outputs(self, batch: Rows | slice) -> tuple[Tensor, Tensor, Tensor]:
        """The logits of the options, the lead, and the critic's weights."""
        assert isinstance(self.network, Network)
        rows = self.rollout.rows
        cards = self._tensor(rows.cards.reshape(-1, CHOICES, CARD_FEATURES)[batch])
        table = self._tensor(rows.table.reshape(-1, TABLE_FEATURES)[batch])
        hidden = self._tensor(rows.hidden.reshape(-1, HIDDEN_FEATURES)[batch])
        logits, lead, summary = self.network.decide(cards, table)
        return logits, lead, self.network.criticise(summary, hidden)

    def think(self, first: int, last: int) -> None:
        self.network.eval()
        with torch.no_grad():
            logits, _, critic = self._outputs(slice(first, last))
        decisions = self.rollout.decisions[first:last]
        decisions["logits"], decisions["critic"] = logits.cpu().numpy(), critic.cpu().numpy()

    def learn(self, batch: Rows, loss: Loss, rate: float) -> NDArray[np.float64]:
        def then(field: str) -> Tensor:
            return self._tensor(self.rollout.decisions[field][batch])

        def mean(values: Tensor) -> Tensor:
            return values @ weights

        weights = then("weight") / max(len(batch), 1)
        self.network.train(len(batch) > 1)  # batch normalisation refuses a single row
        logits, lead, critic = self._outputs(batch)
        log_chances = logits.masked_fill(then("actions") == NOT_OFFERED, _BARRED).log_softmax(1)
        log_ratio = log_chances.gather(1, then("option").long()[:, None])[:, 0] - then("log_chance")
        ratio, advantage = log_ratio.exp(), then("advantage") * loss.advantage
        gain = mean(torch.min(ratio * advantage, ratio.clamp(1 - loss.clip, 1 + loss.clip) * advantage))
        entropy = mean(-(log_chances.exp() * log_chances).sum(1))

        luck = self._tensor(self.rollout.rows.luck.reshape(-1, LUCK_FEATURES)[batch])
        critic_loss = mean(((critic * luck).sum(1) - then("critic_target")).square())
        lead_loss = mean((lead - then("lead_target")).square())
        total = -gain - loss.entropy * entropy + loss.critic * critic_loss + loss.lead * lead_loss
        learning = [w for name, w in self.network.named_parameters() if not name.startswith(("odds.", "belief."))]
        self.optimisers.descend(total, learning, rate)
        return np.array(torch.stack([entropy, critic_loss, mean(ratio - 1 - log_ratio), total]).tolist())


class UserAutograd(Autograd):
    """An `Engine` for a user's network. Observations are kept, and sent to its device, packed."""

    def think(self, first: int, last: int) -> None:
        packed, _ = self.rollout.games.observe(rows=np.arange(first, last) % self.rollout.size, packed=True)
        if not hasattr(self, "packed"):
            self.packed = np.empty((len(self.rollout.decisions), packed.shape[1]), packed.dtype)
        self.packed[first:last] = packed
        super().think(first, last)

    def _outputs(self, batch: Rows | slice) -> tuple[Tensor, Tensor, Tensor]:
        assert isinstance(self.network, UserNetwork)
        actions, scores = (self._tensor(self.rollout.decisions[field][batch]) for field in ("actions", "scores"))
        return self.network.judge(
            unpack(self._tensor(self.packed[batch]), check=False), actions.long().clamp(min=0), scores
        )
