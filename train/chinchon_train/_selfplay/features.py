"""An observation, rearranged around the eight cards that a decision is about: the hand, and to draw, the up-card too.

`chinchon_agents.network` says what each feature means, and works them out in a kernel. This is its twin for the
policy file: it has no weights, and every operation exports to ONNX.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_agents.network.kernels.records import CARD, MARKS, SCORE_BOUND, SCORE_STEPS, STEPS, TABLE
from chinchon_env import Rules
from chinchon_env.kernels import layout
from chinchon_env.kernels.deck import CHOICES, HAND_SIZE, MAX_JOKERS, RANKS, SUITS
from chinchon_env.kernels.terms import out_above

from .ahead import Ahead
from .line import Line

_POINT = 1 / layout.SCALE  # of deadwood, in an observation


class Features(NamedTuple):
    cards: Tensor  # (n, CHOICES, CARD_FEATURES)
    table: Tensor  # (n, TABLE_FEATURES)
    slots: Tensor  # (n, CHOICES): where the cards are in the line
    scores: Tensor  # (n, 3): what `Odds` takes
    winning: Tensor  # (n, OPTIONS): 1 for each option that is certain to win the match
    filled: Tensor | None  # (n, CHOICES): 1 for each card that there is, if hands are small


def triples(line: Line) -> Tensor:
    """Which natural cards are in each triple."""
    ranks = (range(rank, line.naturals, line.suit_size) for rank in range(line.suit_size))
    return line.membership([*line.runs(3), *(three for rank in ranks for three in itertools.combinations(rank, 3))])


def _chinchons(line: Line, rules: Rules) -> Tensor:
    """Which naturals, and whether the wild card, are in each Chinchón that wins."""
    runs = nn.functional.pad(line.membership(line.runs(rules.hand_size)), (0, 0, 0, 1))
    if rules.wild_ace:
        runs[[0, -1]] = runs[[-1, 0]]
    return runs * (rules.chinchon_points is None)


def _neighbour(line: Line, slot: int, step: int) -> int:
    """The card `step` ranks along the same suit. Where there is none, a joker's slot, whose marks are all zero."""
    return slot + step if slot < line.naturals and 0 <= slot % line.suit_size + step < line.suit_size else line.naturals


def _pick(rows: Tensor, places: Tensor) -> Tensor:
    """`rows[i, places[i]]` by card, as one flat look-up, which is several times faster than `gather`."""
    starts = torch.arange(rows.shape[0], device=rows.device)[:, None] * rows.shape[1]
    found = rows.flatten(0, 1).index_select(0, (places + starts).flatten())
    return found.reshape(-1, CHOICES, places.shape[1] // CHOICES * rows.shape[2])


def _total(cards: Tensor) -> Tensor:
    return cards.sum(1, keepdim=True)


def _in_order(record: np.dtype[Any], features: dict[str, Tensor]) -> Tensor:
    """Join features in the record's order, by card if they are. Single ones are turned together, which is faster."""
    parts = []
    for by_card, group in itertools.groupby((features[name] for name in record.names or ()), lambda f: f.ndim == 2):
        joined = torch.cat(list(group), -1)
        parts.append(joined.unflatten(1, (-1, CHOICES)).transpose(1, 2) if by_card and record is CARD else joined)
    return torch.cat(parts, -1)


class _Seen:
    """An observation's parts, and the sets of natural cards that most features are about."""

    def __init__(self, observation: Tensor, line: Line, triples: Tensor) -> None:
        self.observation = observation
        self.planes = [line.plane(observation, plane) for plane in range(len(layout.PLANES))]
        self.drawing, self.deadwood = self.scalar(layout.TO_DRAW), self.scalar(layout.DEADWOOD)
        self.held = self.naturals(layout.HAND) + self.drawing * self.naturals(layout.UP_CARD)
        self.jokers = self.wilds(layout.HAND) + self.drawing * self.wilds(layout.UP_CARD)
        self.theirs, self.their_discards = self.naturals(layout.THEIR_KNOWN), self.naturals(layout.THEIR_DISCARDS)
        self.unseen = line.in_deck - self.naturals(layout.HAND) - self.naturals(layout.PILE) - self.theirs
        self.unwanted = (self.their_discards + self.naturals(layout.THEIR_PASSES)).clamp(max=1)
        self.melded = ((self.held @ triples - 2).relu() @ triples.T).clamp(max=1)
        self.loose = self.held - self.melded

        # A triple's cards add up to a number that tells what they are, as it has at most three of any kind.
        mine = (self.loose + 4 * self.melded + 16 * self.unseen) @ triples
        hidden = (self.unseen + 4 * self.theirs) @ triples
        self.outs, self.extensions = ((mine == 2 * kind + 16).float() @ triples.T for kind in (1, 4))
        self.suits_unseen, self.suits_theirs, self.completes_theirs, self.their_melds = (
            (hidden == code).float() @ triples.T for code in (1 + 1, 1 + 4, 4 + 4, 4 + 4 + 4)
        )

    def naturals(self, plane: int) -> Tensor:
        return self.planes[plane][:, :-1]

    def wilds(self, plane: int) -> Tensor:
        return self.planes[plane][:, -1:]

    def scalar(self, index: int) -> Tensor:
        return self.observation[:, index : index + 1 or None]


class Describe(nn.Module):
    """From observations to `Features`, under the rules that it was made for."""

    triples: Tensor
    chinchons: Tensor
    near: Tensor
    rank: Tensor
    suit: Tensor
    three_away: Tensor
    related: Tensor
    dearer: Tensor
    cheaper_points: Tensor
    neighbours: Tensor
    by_rank: Tensor
    order: Tensor
    score_steps: Tensor

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self.rules, self.line = rules, Line(rules)
        self.ahead = Ahead(self.line, rules)
        line, relation, slots = self.line, self.line.relation, range(self.line.naturals + MAX_JOKERS)
        flags = line.rank_flags[: line.naturals, :RANKS]
        near = relation(lambda suit, above: suit & (above != 0) & (above.abs() <= 2))
        rank = relation(lambda suit, above: ~suit & (above == 0))
        constants = {
            "triples": triples(line),
            "chinchons": _chinchons(line, rules),
            "near": near,
            "rank": rank,
            "suit": relation(lambda suit, _: suit),
            "three_away": relation(lambda suit, above: suit & (above.abs() == 3)),
            "related": near + rank,
            "dearer": relation(lambda _, above: above > 0),
            "cheaper_points": relation(lambda _, above: above < 0) * line.points[: line.naturals, None],
            "neighbours": torch.tensor([[_neighbour(line, slot, step) for step in STEPS] for slot in slots]),
            "by_rank": flags / flags.sum(0) * SUITS,
            "order": torch.arange(len(slots)) / (2 * len(slots)),
            "score_steps": torch.tensor(SCORE_STEPS) / layout.SCORE_SCALE,
        }
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)

    def forward(self, observation: Tensor) -> Features:
        seen = _Seen(observation, self.line, self.triples)
        presence = torch.cat([seen.held, seen.jokers.clamp(max=1), (seen.jokers - 1).relu()], 1)
        slots = (presence - self.order).topk(CHOICES, sorted=True).indices
        card = slots.clamp(max=self.line.naturals)
        cards, table = self._of_discards(seen, card) | self._of_cards(seen, slots, card), self._of_table(seen)
        unseen = torch.cat([seen.unseen, table["unseen_jokers"].relu()], 1)
        gone, room = (seen.naturals(layout.PILE) + seen.theirs) * (1 - seen.held), self._room(seen, layout.MY_SCORE)
        cards |= self.ahead(self.line, slots, presence, unseen, gone, room * layout.SCALE)
        winning = self._winning(seen, card, cards, table)
        filled = presence.gather(1, slots) if self.rules.hand_size < HAND_SIZE else None
        by_card = _in_order(CARD, cards) if filled is None else _in_order(CARD, cards) * filled[:, :, None]
        return Features(by_card, _in_order(TABLE, table), slots, table["scores"], winning, filled)

    def _low_enough(self, seen: _Seen, deadwood: Tensor) -> Tensor:
        closes = (deadwood < (self.rules.close_threshold + 0.5) * _POINT).float()
        return closes if self.rules.first_turn_close else closes * (seen.scalar(layout.TURN) > 1.5 * _POINT)

    def _room(self, seen: _Seen, score: int) -> Tensor:
        """From a score to the limit, in the units of deadwood."""
        return out_above(self.rules) * _POINT - seen.scalar(score) * (layout.SCORE_SCALE * _POINT)

    def _of_discards(self, seen: _Seen, card: Tensor) -> dict[str, Tensor]:
        def own(plane: int) -> Tensor:
            return seen.planes[plane].gather(1, card)

        without, discarding = own(layout.DEADWOOD_WITHOUT), 1 - seen.drawing
        room = self._room(seen, layout.MY_SCORE) - without
        return {
            "is_up_card": own(layout.UP_CARD) * seen.drawing,
            "known_to_them": own(layout.MY_KNOWN),
            "extra_deadwood": (without - seen.deadwood) * (discarding * 4),
            "deadwood_without": without * 2,
            "discard_closes": self._low_enough(seen, without) * discarding,
            "discard_is_clean": (without == 0) * discarding,
            "discard_nearly_closes": (without < (2 * self.rules.close_threshold + 0.5) * _POINT) * discarding,
            "discard_keeps_me_in": (room >= 0) * discarding,
            "room_without": (room * 2).clamp(-1, 1) * discarding,
            "is_best_discard": (without == seen.deadwood) * discarding,
        }

    def _of_cards(self, seen: _Seen, slots: Tensor, card: Tensor) -> dict[str, Tensor]:
        line = self.line
        natural, place = (slots < line.naturals).float(), slots.clamp(max=line.naturals - 1)

        def own(plane: Tensor, scale: float = 1) -> Tensor:
            """A joker gets zero."""
            return plane.gather(1, place) * (natural if scale == 1 else natural * scale)

        marks = torch.stack([getattr(seen, mark) for mark in MARKS], 1)
        by_rank = marks.unflatten(2, (SUITS, line.suit_size)).sum(2)
        marks, by_rank = (nn.functional.pad(rows.transpose(1, 2), (0, 0, 0, 1)) for rows in (marks, by_rank))
        in_suit = own(seen.held @ self.suit)
        refused = (seen.naturals(layout.MY_DISCARDS) + seen.naturals(layout.MY_PASSES)).clamp(max=1)
        return {
            "melded": own(seen.melded),
            "outs": own(seen.outs, 1 / 2),
            "held_in_suit": in_suit / 4,
            "long_suit": (in_suit + seen.jokers - 4).relu() / 2,
            "neighbours": _pick(marks, nn.functional.embedding(slots, self.neighbours).flatten(1)),
            "same_rank": _pick(by_rank, line.ranks[slots]) - 1,
            "rank": nn.functional.embedding(slots, line.rank_flags),
            "points": line.points[card],
            "unwanted": own(seen.unwanted),
            "completes_theirs": own(seen.completes_theirs),
            "suits_theirs": own(seen.suits_theirs, 1 / 2),
            "suits_unseen": own(seen.suits_unseen, 1 / 4),
            "extensions": own(seen.extensions, 1 / 2),
            "they_discarded_near": own(seen.their_discards @ self.near),
            "they_discarded_rank": own(seen.their_discards @ self.rank),
            "i_refused_near": own(refused @ self.near, 1 / 2),
            "i_refused_rank": own(refused @ self.rank, 1 / 2),
            "held_three_away": own(seen.held @ self.three_away),
            "dearer_loose": own(seen.loose @ self.dearer, 1 / 4),
            "cheaper_loose_points": own(seen.loose @ self.cheaper_points, 1 / 2),
            "loose_partners": own(seen.loose @ self.related, 1 / 2),
        }

    def _of_table(self, seen: _Seen) -> dict[str, Tensor]:
        drawing, deadwood, if_taken = seen.drawing, seen.deadwood, seen.scalar(layout.DEADWOOD_IF_TAKEN)
        mine, theirs = (
            (seen.scalar(score) * (100 / self.rules.score_limit)).clamp(-SCORE_BOUND, SCORE_BOUND)
            for score in (layout.MY_SCORE, layout.THEIR_SCORE)
        )
        room, their_room = self._room(seen, layout.MY_SCORE), self._room(seen, layout.THEIR_SCORE)
        seen_jokers = sum(seen.wilds(plane) for plane in (layout.HAND, layout.PILE, layout.THEIR_KNOWN))
        points, discards = self.line.points[: self.line.naturals, None], _total(seen.their_discards)
        return {
            "drawing": drawing,
            "scores": torch.cat([mine, theirs, seen.scalar(layout.MOVED_FIRST)], 1),
            "my_score_above": ((mine - self.score_steps) * 8).clamp(0, 1),
            "their_score_above": ((theirs - self.score_steps) * 8).clamp(0, 1),
            "turn": seen.scalar(layout.TURN).clamp(max=1) * 4,
            "stock": seen.scalar(layout.STOCK),
            "deadwood": deadwood * 2,
            "deadwood_if_taken": if_taken * 2,
            "gain_if_taken": (deadwood - if_taken) * drawing * 4,
            "can_close": self._low_enough(seen, deadwood),
            "closes_if_taken": self._low_enough(seen, if_taken) * drawing,
            "clean_if_taken": (if_taken == 0) * drawing,
            "jokers": seen.jokers,
            "unseen_jokers": self.rules.jokers + self.rules.wild_ace - torch.as_tensor(seen_jokers),
            "their_jokers": seen.wilds(layout.THEIR_KNOWN),
            "their_known": _total(seen.theirs) / 2,
            "their_known_points": seen.theirs @ points / 2,
            "their_mean_discard": seen.their_discards @ points / discards.clamp(min=1),
            "their_passes": _total(seen.naturals(layout.THEIR_PASSES)) / 4,
            "melded": _total(seen.melded) / 4,
            "outs": _total(seen.outs.clamp(max=1) * seen.unseen) / 4,
            "unseen": _total(seen.unseen) / 32,
            "unseen_by_rank": seen.unseen @ self.by_rank / 2 - 1,
            "my_room": (room - deadwood).clamp(-1, 1),
            "i_stay_in": (deadwood <= room).float(),
            "i_stay_in_if_taken": (if_taken <= room) * drawing,
            "their_room": their_room.clamp(0, 1),
            "their_last_room": (their_room * 4).clamp(0, 1),
            "extensions": _total(seen.extensions.clamp(max=1) * seen.unseen) / 4,
            "their_known_melded": _total(seen.their_melds.clamp(max=1)) / 4,
            "their_discards": discards / 4,
        }

    def _winning(self, seen: _Seen, card: Tensor, cards: dict[str, Tensor], table: dict[str, Tensor]) -> Tensor:
        """A Chinchón wins whatever the opponent holds. So does a clean close when both are out on equal scores."""
        rules = self.rules
        whole = (torch.cat([seen.held, seen.jokers], 1) @ self.chinchons - (rules.hand_size - 1)).relu()
        chinchons, discarding = _total(whole), seen.scalar(layout.TO_DISCARD)
        spared = chinchons - (whole @ self.chinchons.T).gather(1, card)
        take, close = chinchons, spared
        if 0 not in (rules.clean_points, rules.joker_chinchon_points, rules.chinchon_points):
            tied = (self._room(seen, layout.THEIR_SCORE) < 0).float()
            take = take + tied * table["closes_if_taken"] * table["clean_if_taken"]
            close = close + tied * cards["discard_closes"] * cards["discard_is_clean"]
        options = [torch.zeros_like(take), take * seen.drawing, spared * discarding, close * discarding]
        return torch.cat(options, 1).clamp(max=1)
