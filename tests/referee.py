"""The rules a second time: slow, obvious, and sharing no code with the package. Cards are numbers, hands lists."""

import functools
import itertools

JOKER = 40


def cost(card, rules):
    return rules.joker_points if card == JOKER else [1, 2, 3, 4, 5, 6, 7, *rules.face_points][card % 10]


def without(cards, gone):
    rest = list(cards)
    for card in gone:
        rest.remove(card)
    return rest


def parts(cards):
    return [part for size in range(len(cards) + 1) for part in itertools.combinations(cards, size)]


def is_set(cards):
    return len(cards) in (3, 4) and len({card % 10 for card in cards if card != JOKER}) == 1


def is_run(cards):
    real = {card for card in cards if card != JOKER}
    size = len(cards)
    windows = [range(10 * suit + low, 10 * suit + low + size) for suit in range(4) for low in range(11 - size)]
    return size >= 3 and any(real <= set(window) for window in windows)


@functools.cache
def is_meld(cards):
    return cards.count(JOKER) <= 1 and (is_set(cards) or is_run(cards))


@functools.cache
def arrangements(cards):
    """Every way to split a sorted tuple of cards into (melds, loose cards)."""
    if not cards:
        return [((), ())]
    first, rest = cards[0], cards[1:]
    found = [(melds, (first, *loose)) for melds, loose in arrangements(rest)]
    for others in parts(rest):
        if is_meld((first, *others)):
            left = arrangements(tuple(without(rest, others)))
            found += [(((first, *others), *melds), loose) for melds, loose in left]
    return found


def points(cards, rules):
    return sum(cost(card, rules) for card in cards)


def deadwood(cards, rules):
    if len(cards) == 8:
        return min(deadwood(without(cards, [card]), rules) for card in cards)
    return min(points(loose, rules) for _, loose in arrangements(tuple(sorted(cards))))


def after_layoffs(melds, cards, rules):
    if not melds:
        return deadwood(cards, rules)
    fitting = [added for added in parts(cards) if is_meld(tuple(sorted(melds[0] + added)))]
    return min(after_layoffs(melds[1:], without(cards, added), rules) for added in fitting)


def is_chinchon(cards):
    return is_run(cards) and JOKER not in cards


def settle(closer, defender, rules):
    """The kind, the closer's points and the defender's."""
    least = deadwood(closer, rules)
    if is_chinchon(closer):
        return "chinchon", 0, 0
    if is_run(closer) and closer.count(JOKER) == 1:
        return "joker_chinchon", rules.joker_chinchon_points, deadwood(defender, rules)
    if least == 0:
        return "clean", rules.clean_points, deadwood(defender, rules)
    shown = [melds for melds, loose in arrangements(tuple(sorted(closer))) if points(loose, rules) == least]
    return "standard", least, max(after_layoffs(melds if rules.layoffs else (), defender, rules) for melds in shown)


class Match:
    """One match. `dealer` gives the chance events: `first()`, `deal()` and `reshuffle(cards)`."""

    def __init__(self, rules, dealer):
        self.rules, self.dealer = rules, dealer
        self.scores, self.rounds, self.over, self.winner = [0, 0], 0, False, None
        self.first = dealer.first()
        self.deal()

    def deal(self):
        self.hands, up_card, self.stock = self.dealer.deal()
        self.pile, self.mover, self.turn = [up_card], self.first, 0
        self.known, self.discards, self.passes = [[], []], [set(), set()], [set(), set()]
        deck = [*range(40), *[JOKER] * self.rules.jokers]
        assert sorted([*self.hands[0], *self.hands[1], *self.pile, *self.stock]) == deck

    def legal(self):
        hand, rules = self.hands[self.mover], self.rules
        if self.over:
            return set()
        if len(hand) == 7:
            return {0, 1}
        closes = {43 + card for card in hand if deadwood(without(hand, [card]), rules) <= rules.close_threshold}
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
        card = (action - 2) % 41
        hand.remove(card)
        self.pile.append(card)
        self.discards[me].add(card)
        if card in self.known[me]:
            self.known[me].remove(card)
        self.turn += 1
        if action >= 43 or is_chinchon(hand):
            kind, mine, theirs = settle(hand, self.hands[1 - me], self.rules)
            return self.end_round(kind, [theirs, mine] if me else [mine, theirs])
        if self.turn == self.rules.max_turns:
            return self.end_round("stalemate", [deadwood(cards, self.rules) for cards in self.hands])
        self.mover = 1 - me
        return None

    def end_round(self, kind, added):
        self.scores = [score + more for score, more in zip(self.scores, added, strict=True)]
        self.rounds += 1
        out = [score > self.rules.score_limit for score in self.scores]
        if kind == "chinchon":
            self.winner = self.mover
        elif any(out) and self.scores[0] != self.scores[1]:
            self.winner = self.scores.index(min(self.scores))
        self.over = self.winner is not None or self.rounds == self.rules.max_rounds
        if not self.over:
            self.first = 1 - self.first
            self.deal()
        return kind, added

    def observe(self, me):
        them, hand, rules = 1 - me, self.hands[me], self.rules
        deciding = self.mover == me and not self.over
        drawing, discarding = deciding and len(hand) == 7, deciding and len(hand) == 8
        planes = [hand, self.pile[-1:], self.pile, self.known[them], self.known[me]]
        planes += [self.discards[them], self.passes[them], self.discards[me], self.passes[me]]
        values = [list(plane).count(card) for plane in planes for card in range(41)]
        values += [deadwood(without(hand, [c]), rules) / 32 if discarding and c in hand else 0 for c in range(41)]
        values += [drawing, discarding, self.first == me, len(self.stock) / 32, self.turn / 32]
        values += [self.scores[me] / 64, self.scores[them] / 64, deadwood(hand, rules) / 32]
        values += [deadwood(hand + self.pile[-1:], rules) / 32 if drawing else 0]
        legal = self.legal() if deciding else set()
        return values, [action in legal for action in range(84)]
