"""The rules a second time: slow, obvious, and sharing no code with the package. Cards are numbers, hands lists."""

import functools
import itertools

JOKER = 40
# By number: the suit, and the rank as Spanish cards print it, with 10, 11 and 12 for the figures.
FACES = [(suit, rank) for suit in range(4) for rank in (1, 2, 3, 4, 5, 6, 7, 10, 11, 12)]
FACES += [None, *((suit, rank) for suit in range(4) for rank in (8, 9))]


def ladder(ranks):
    """The ranks of a suit, in the order of a run."""
    return [1, 2, 3, 4, 5, 6, 7, 10, 11, 12] if ranks == 10 else list(range(1, ranks + 1))


def deck(rules):
    naturals = [FACES.index((suit, rank)) for suit in range(rules.suits) for rank in ladder(rules.ranks)]
    return sorted(naturals + [JOKER] * rules.jokers)


def wild(rules):
    return FACES.index((0, 1)) if rules.wild_ace else JOKER


def cost(card, rules):
    if card == wild(rules):
        return rules.joker_points
    rank = FACES[card][1]
    return rank if rank < 10 else rules.face_points[rank - 10]


def without(cards, gone):
    rest = list(cards)
    for card in gone:
        rest.remove(card)
    return rest


def parts(cards):
    return [part for size in range(len(cards) + 1) for part in itertools.combinations(cards, size)]


def is_set(cards, wild_card):
    return len(cards) in (3, 4) and len({FACES[card][1] for card in cards if card != wild_card}) == 1


def is_run(cards, wild_card, ranks):
    """With `wild_card` None, every card must stand for itself."""
    real, size, order = {FACES[card] for card in cards if card != wild_card}, len(cards), ladder(ranks)
    windows = [
        {(suit, rank) for rank in order[low : low + size]} for suit in range(4) for low in range(ranks + 1 - size)
    ]
    return size >= 3 and cards.count(wild_card) <= 1 and any(real <= window for window in windows)


@functools.cache
def _is_meld(cards, wild_card, ranks):
    return cards.count(wild_card) <= 1 and (is_set(cards, wild_card) or is_run(cards, wild_card, ranks))


def is_meld(cards, rules):
    return _is_meld(tuple(sorted(cards)), wild(rules), rules.ranks)


@functools.cache
def _arrangements(cards, wild_card, ranks):
    if not cards:
        return [((), ())]
    first, rest = cards[0], cards[1:]
    found = [(melds, (first, *loose)) for melds, loose in _arrangements(rest, wild_card, ranks)]
    for others in parts(rest):
        if _is_meld((first, *others), wild_card, ranks):
            left = _arrangements(tuple(without(rest, others)), wild_card, ranks)
            found += [(((first, *others), *melds), loose) for melds, loose in left]
    return found


def arrangements(cards, rules):
    """Every way to split cards into (melds, loose cards)."""
    return _arrangements(tuple(sorted(cards)), wild(rules), rules.ranks)


def points(cards, rules):
    return sum(cost(card, rules) for card in cards)


def deadwood(cards, rules):
    if len(cards) > rules.hand_size:
        return min(deadwood(without(cards, [card]), rules) for card in cards)
    return min(points(loose, rules) for _, loose in arrangements(cards, rules))


def ways_to_close(cards, rules):
    """The deadwood and the melds of each arrangement that may close."""
    return [
        (points(loose, rules), melds)
        for melds, loose in arrangements(cards, rules)
        if points(loose, rules) <= rules.close_threshold and (rules.max_loose is None or len(loose) <= rules.max_loose)
    ]


def after_layoffs(melds, cards, rules):
    if not melds:
        return deadwood(cards, rules)
    fitting = [added for added in parts(cards) if is_meld(melds[0] + added, rules)]
    return min(after_layoffs(melds[1:], without(cards, added), rules) for added in fitting)


def is_chinchon(cards, rules):
    return JOKER not in cards and is_run(cards, None, rules.ranks)


def settle(closer, defender, rules):
    """The kind, the closer's points and the defender's."""
    ways, caught = ways_to_close(closer, rules), deadwood(defender, rules)
    least = min(left for left, _ in ways)
    if is_chinchon(closer, rules):
        return ("chinchon", 0, 0) if rules.chinchon_points is None else ("chinchon", rules.chinchon_points, caught)
    if is_run(closer, wild(rules), rules.ranks):
        return "joker_chinchon", rules.joker_chinchon_points, caught
    if least == 0:
        return "clean", rules.clean_points, caught
    shown = [melds for left, melds in ways if left == least]
    return "standard", least, max(after_layoffs(melds if rules.layoffs else (), defender, rules) for melds in shown)


class Match:
    """One match. `dealer` gives the chance events: `first()`, `deal()` and `reshuffle(cards)`."""

    def __init__(self, rules, dealer):
        self.rules, self.dealer = rules, dealer
        self.scores, self.rounds, self.over, self.winner = [0, 0], 0, False, None
        self.cards, self.truncated = 49 if rules.ranks == 12 else 41, False
        self.first = dealer.first()
        self.deal()

    def deal(self):
        self.hands, up_card, self.stock = self.dealer.deal()
        self.pile, self.mover, self.turn = [up_card], self.first, 0
        self.known, self.discards, self.passes = [[], []], [set(), set()], [set(), set()]
        assert sorted([*self.hands[0], *self.hands[1], *self.pile, *self.stock]) == deck(self.rules)

    def legal(self):
        hand, rules = self.hands[self.mover], self.rules
        if self.over:
            return set()
        if len(hand) == rules.hand_size:
            return {0, 1}
        closes = {2 + self.cards + card for card in hand if ways_to_close(without(hand, [card]), rules)}
        return {2 + card for card in hand} | (closes if rules.first_turn_close or self.turn >= 2 else set())

    def step(self, action):
        """Returns the kind and the points if the round ends."""
        assert action in self.legal()
        me = self.mover
        hand = self.hands[me]
        if action == 0:
            self.passes[me].add(self.pile[-1])
            if not self.stock:
                self.stock, self.pile = self.dealer.reshuffle(self.pile[:-1]), self.pile[-1:]
            hand.append(self.stock.pop())
            if not self.stock:
                self.known = [list(self.hands[0]), list(self.hands[1])]
            return None
        if action == 1:
            hand.append(self.pile.pop())
            self.known[me].append(hand[-1])
            return None
        card = (action - 2) % self.cards
        hand.remove(card)
        self.pile.append(card)
        self.discards[me].add(card)
        if card in self.known[me]:
            self.known[me].remove(card)
        self.turn += 1
        if action >= 2 + self.cards or is_chinchon(hand, self.rules):
            kind, mine, theirs = settle(hand, self.hands[1 - me], self.rules)
            return self.end_round(kind, [theirs, mine] if me else [mine, theirs])
        if self.turn == self.rules.max_turns:
            return self.end_round("stalemate", [deadwood(cards, self.rules) for cards in self.hands])
        self.mover = 1 - me
        return None

    def end_round(self, kind, added):
        self.scores = [score + more for score, more in zip(self.scores, added, strict=True)]
        self.rounds += 1
        rules, level = self.rules, self.scores[0] == self.scores[1]
        if kind == "chinchon" and rules.chinchon_points is None:
            self.over, self.winner = True, self.mover
        elif self.rounds == rules.rounds or (
            rules.rounds is None and max(self.scores) > rules.score_limit and not level
        ):
            self.over, self.winner = True, None if level else self.scores.index(min(self.scores))
        elif rules.rounds is None and self.rounds == rules.max_rounds:
            self.over = self.truncated = True
        if not self.over:
            self.first = 1 - self.first
            self.deal()
        return kind, added

    def observe(self, me):
        them, hand, rules = 1 - me, self.hands[me], self.rules
        deciding = self.mover == me and not self.over
        drawing, discarding = deciding and len(hand) == rules.hand_size, deciding and len(hand) > rules.hand_size
        planes = [hand, self.pile[-1:], self.pile, self.known[them], self.known[me]]
        planes += [self.discards[them], self.passes[them], self.discards[me], self.passes[me]]
        values = [list(plane).count(card) for plane in planes for card in range(self.cards)]
        values += [
            deadwood(without(hand, [c]), rules) / 32 if discarding and c in hand else 0 for c in range(self.cards)
        ]
        values += [drawing, discarding, self.first == me, len(self.stock) / 32, self.turn / 32]
        values += [self.scores[me] / 64, self.scores[them] / 64, deadwood(hand, rules) / 32]
        values += [deadwood(hand + self.pile[-1:], rules) / 32 if drawing else 0]
        legal = self.legal() if deciding else set()
        return values, [action in legal for action in range(2 + 2 * self.cards)]
