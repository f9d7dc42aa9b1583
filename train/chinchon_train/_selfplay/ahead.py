"""The twin of `chinchon_agents.network.kernels.ahead` for the policy file: a meld solver with no branch.

It works on all 256 subsets of the eight cards at once. A subset's number has a bit for each card in it.
"""

import itertools

import torch
from torch import Tensor, nn

from chinchon_agents.network.kernels.records import AHEAD, FAR_FROM_RUN, MOST_BEHIND, NEARLY_OUT, STRESS
from chinchon_env import Rules
from chinchon_env.kernels.deck import CHOICES, HAND_SIZE
from chinchon_env.kernels.melds import FAR, MAX_SET, MIN_MELD

from .line import Line

_SUBSETS = 1 << CHOICES


def _distances(line: Line) -> Tensor:
    """From each slot to each card. Cards are a meld if the greatest among them is 0, or is below their number."""
    in_suit = line.relation(lambda suit, above: suit * (above.abs() < CHOICES) * above.abs())
    related = line.relation(lambda suit, above: suit & (above.abs() < CHOICES) | (above == 0))
    distances = nn.functional.pad(in_suit + FAR * (1 - related), (0, 1, 0, len(line.ranks) - line.naturals))
    distances[line.naturals :, -1] = FAR  # a meld has one wild card at most
    return distances


def _two_melds() -> tuple[Tensor, Tensor]:
    """The subsets that have room for two melds, and for each as many pairs of subsets that it splits into."""
    unions = [union for union in range(_SUBSETS) if 2 * MIN_MELD <= union.bit_count() <= HAND_SIZE]
    threes = [three for three in range(_SUBSETS) if three.bit_count() == MIN_MELD]
    splits = [[(three, union - three) for three in threes if three & union == three] for union in unions]
    most = max(map(len, splits))
    padded = [list(itertools.islice(itertools.cycle(own), most)) for own in splits]
    return torch.eye(_SUBSETS)[unions], torch.tensor(padded).permute(2, 0, 1).contiguous()


def _look_up(table: Tensor, subsets: Tensor) -> Tensor:
    return torch.unflatten(table.index_select(1, subsets.flatten()), 1, subsets.shape)


class Ahead(nn.Module):
    """The features `ahead` and `behind`, under the rules that it was made for."""

    distances: Tensor
    sizes: Tensor
    without: Tensor  # (CHOICES, subsets): each subset less that card
    lacks: Tensor  # FAR where it does not have the card
    lacking: Tensor  # (CHOICES, half the subsets): those that do not have it
    beside: Tensor  # and the cards that each of those leaves, less that one
    unions: Tensor
    splits: Tensor
    runs: Tensor
    units: Tensor

    def __init__(self, line: Line, rules: Rules) -> None:
        super().__init__()
        self.rules, subsets, bits = rules, torch.arange(_SUBSETS), 1 << torch.arange(CHOICES)[:, None]
        lacking = torch.tensor([[own for own in range(_SUBSETS) if not own >> card & 1] for card in range(CHOICES)])
        unions, splits = _two_melds()
        runs = [run for run in line.runs(rules.hand_size) if run[-1] // line.suit_size < rules.suits]
        constants = {
            "distances": _distances(line),
            "sizes": (subsets & bits != 0).sum(0).float(),
            "without": subsets & ~bits,
            "lacks": FAR * (subsets & bits == 0).float(),
            "lacking": lacking,
            "beside": _SUBSETS - 1 - lacking - bits,
            "unions": unions,
            "splits": splits,
            "runs": line.membership([run for run in runs if run[-1] % line.suit_size < rules.ranks] or [()]),
            "units": torch.tensor(list(AHEAD.values())),
        }
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)

    def _is_meld(self, spread: Tensor, sizes: Tensor) -> Tensor:
        is_set, is_run = (
            (spread == 0) & (sizes <= MAX_SET),
            (spread > 0) & (spread < sizes * (sizes <= self.rules.ranks)),
        )
        return (is_set | is_run) & (sizes >= MIN_MELD)

    def _melds(self, slots: Tensor, card: Tensor, absent: Tensor) -> tuple[Tensor, Tensor]:
        """Which subsets are melds, (n, subsets), and which are with each drawn card, (n, subsets, cards)."""
        distances = nn.functional.embedding(slots, self.distances) + absent[:, :, None]
        reach, spread = torch.zeros_like(distances[:, :1]), torch.zeros_like(absent[:, :1])
        for place in range(CHOICES):  # the subsets with this card follow those without it
            to_it = reach.gather(2, card[:, None, place : place + 1].expand(-1, 1 << place, 1))[:, :, 0]
            spread = torch.cat([spread, torch.maximum(spread, to_it + absent[:, place : place + 1])], 1)
            reach = torch.cat([reach, torch.maximum(reach, distances[:, place : place + 1])], 1)
        with_draw = self._is_meld(torch.maximum(reach, spread[:, :, None]), self.sizes[:, None] + 1)
        return self._is_meld(spread, self.sizes), with_draw

    def _deadwood(self, slots: Tensor, card: Tensor, filled: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
        """After each discard, (n, CHOICES, 1), and after each draw and the best discard too, (n, CHOICES, cards)."""
        absent = FAR * (1 - filled)
        melds, with_draw = self._melds(slots, card, absent)
        melds, own_points = melds.float(), points[card] * filled
        two = (_look_up(melds, self.splits[0]) * _look_up(melds, self.splits[1])).sum(2) @ self.unions
        least = FAR * (melds + two == 0) * (self.sizes > 0).float()
        for place in range(CHOICES):
            least = torch.minimum(least, least.index_select(1, self.without[place]) + own_points[:, place : place + 1])
        one_fewer = (_look_up(least, self.without) + self.lacks + absent[:, :, None]).amin(1)
        now, beside = _look_up(least, self.beside[:, :1]), _look_up(one_fewer, self.beside)
        melded = [
            torch.where(with_draw.index_select(1, self.lacking[place]), beside[:, place, :, None], FAR).amin(1)
            for place in range(CHOICES)
        ]
        return now, torch.minimum(torch.stack(melded, 1), torch.minimum(now, beside[:, :, :1] + points))

    def _long_run(self, card: Tensor, held: Tensor, jokers: Tensor, gone: Tensor) -> Tensor:
        lost = nn.functional.embedding(card, nn.functional.pad(self.runs, (0, 0, 0, 1)))
        lost = lost + ((card == len(self.runs)) * (jokers == 1))[:, :, None]
        near = (held @ self.runs + jokers.clamp(max=1) + (FAR_FROM_RUN - self.rules.hand_size))[:, None] - lost
        live = (gone @ self.runs == 0) * self.runs.sum(0).clamp(max=1)
        return (near.clamp(0, FAR_FROM_RUN) * live[:, None]).amax(2)

    def forward(
        self, line: Line, slots: Tensor, presence: Tensor, unseen: Tensor, gone: Tensor, room: Tensor
    ) -> dict[str, Tensor]:
        """`presence` is by slot, `unseen` by card with the wild ones last, `gone` by natural, and `room` in points."""
        card, filled, points = slots.clamp(max=line.naturals), presence.gather(1, slots), line.points[:-1] * 8
        now, after = self._deadwood(slots, card, filled, points)
        by_draw = {
            "deadwood": after,
            "closes": (after <= self.rules.close_threshold).float(),
            "is_clean": (after == 0).float(),
            "nearly_out": (NEARLY_OUT - after).relu(),
            "stays_in": (after <= room[:, :, None]).float(),
            "gain": now - after,
            "dear_gain": (now - after) * nn.functional.pad(points[:-1], (0, 1)),
        }
        draws = unseen.sum(1, keepdim=True).clamp(min=1)
        means = {name: (own * unseen[:, None]).sum(2) / draws for name, own in by_draw.items()}
        held, jokers = presence[:, : line.naturals], presence[:, line.naturals :].sum(1, keepdim=True)
        means["long_run"] = self._long_run(card, held, jokers, gone)
        ahead = torch.stack([means[name] for name in AHEAD], 2) * self.units
        best = (ahead - FAR * (1 - filled[:, :, None])).amax(1, keepdim=True)
        return {"ahead": ahead, "behind": ((best - ahead) * STRESS).clamp(0, MOST_BEHIND)}
