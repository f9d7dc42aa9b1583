"""What a seat knows, in the game's words."""

import itertools
import json
import pickle

import numpy as np
import pytest

import chinchon_agents as ca
import chinchon_env as ce
from chinchon_env.kernels import state_of
from helpers import AT, GREEDY, STOCK, TAKE, VARIED_RULES, Drawer, act, advance, close, discard, plane, play

pytestmark = pytest.mark.kernels


def position(**cards):
    return ce.Games.from_position(seed=0, **cards).position()


def test_a_position_has_the_table_in_cards():
    seen = position(hand="4c 5c 6c Qo Qe * 3b", up_card="7c", pile="1o Kb", their_known="2e", scores=(80, -5))
    assert (
        repr((seen.hand, seen.melds, seen.loose)) == "((Qo, 4c, 5c, 6c, Qe, 3b, *), ((4c, 5c, 6c), (Qo, Qe, *)), (3b,))"
    )
    assert repr((seen.up_card, seen.pile, seen.their_known)) == "(7c, (7c, 1o, Kb), (2e,))"
    assert (seen.deadwood, seen.scores, seen.round, seen.turn, seen.stock_size) == (3, (80, -5), 1, 2, 25)
    assert (seen.legal, seen.history, seen.rules) == (("draw stock", "take up-card"), None, ce.Rules())
    assert all(
        part in str(seen) for part in ("you 80, your opponent -5", "Up-card: 7c", "1o Kb", "hold: 2e", "take up")
    )


def test_a_position_is_plain_json_with_cards_and_moves_as_text():
    games = ce.Games(seed=0, history=True)
    play(games, STOCK)
    seen = games.position(0, 1 - games.to_move[0])
    told = seen.to_dict()
    assert json.loads(json.dumps(told)) == told
    assert told.keys() == {name for name in dir(seen) if name[0] != "_" and not callable(getattr(seen, name))} - {
        "observation",
        "action_mask",
    }
    assert (" ".join(told["hand"]), told["up_card"]) == (ce.format_hand(seen.hand), str(seen.up_card))
    assert (told["history"], told["scores"]) == ([{"mine": False, "move": "draw stock", "card": None}], [0, 0])
    assert ce.Rules.parse(told["rules"]) == seen.rules
    assert position(hand="4c 5c 6c Qo Qe * 3b").to_dict()["melds"] == [["4c", "5c", "6c"], ["Qo", "Qe", "*"]]


def test_a_card_is_a_number_that_reads_as_a_card():
    seen = position(hand="1o 2c Je Kb 5o * * 7c")
    ace, *_, king, joker, _ = seen.hand
    assert (f"{ace} {king:>3} {joker!r}", ace.rank, king.rank, king.suit) == ("1o  Kb *", 1, 10, "b")
    assert (bool(ace), joker.rank, joker.suit) == (True, None, None)
    assert seen.observation[AT.hand][list(seen.hand)].tolist() == [1] * 6 + [2, 2]
    assert pickle.loads(pickle.dumps(king)).suit == "b"
    env = ce.env()
    env.reset()
    for call in (seen.action, env.step, ce.deadwood, ce.arrange, ce.format_hand):
        with pytest.raises(ValueError, match="is a card, not a"):
            call(ace)


def test_whatever_takes_a_hand_takes_a_sequence_of_cards():
    seen = position(hand="4c 5c 6c Qo Qe * 3b", up_card="7c")
    theirs = ["1o", "2o", "4o", "5e", "7 de bastos", "Jb", "Kc"]
    assert ce.deadwood(seen.hand) == ce.arrange(list(seen.hand)).deadwood == ce.settle(seen.hand, theirs).closer_points
    assert ce.parse_hand(set(seen.hand)) == ce.parse_hand("4c 5c 6c Qo Qe * 3b")
    assert np.array_equal(position(hand=seen.hand, up_card=seen.up_card, pile=()).observation, seen.observation)
    with pytest.raises(ValueError, match="not hands"):
        ce.deadwood([ce.parse_hand("1o"), ce.parse_hand("2o")])


def test_history_is_this_rounds_moves_with_the_cards_that_the_seat_saw():
    games = ce.Games(seed=0, history=True)
    first, before, up_card = games.to_move[0], games.hands[0], games.position().up_card
    play(games, STOCK)
    drawn = ce.format_hand(games.hands[0, first] ^ before[first])
    play(games, discard(drawn), TAKE)
    told = [[(past.mine, past.move, str(past.card)) for past in games.position(0, seat).history] for seat in (0, 1)]
    assert told[first] == [
        (True, "draw stock", drawn),
        (True, f"discard {drawn}", drawn),
        (False, "take up-card", drawn),
    ]
    assert told[1 - first][0] == (False, "draw stock", "None")
    assert games.position().up_card == up_card
    while not games.step(act(GREEDY, games)).round_over[0]:
        pass
    assert (games.position().history, games.position().round) == ((), 2)


def test_a_position_holds_no_hidden_card_and_does_not_change():
    games = advance(ce.Games(seed=0, history=True), 4, Drawer())
    seat, other = games.to_move[0], games.copy()
    seen = games.position()
    before = pickle.dumps(seen)
    hidden = state_of(other)[0]
    hidden["stock"][: hidden["stock_size"]] = hidden["stock"][: hidden["stock_size"]][::-1]
    hidden["hands"][1 - seat], hidden["seed"], other._history.moves[0, 2, 1] = 127, 1, 0
    advance(games, 30)
    seen.observation[:] = seen.action_mask[:] = 0
    assert pickle.dumps(other.position()) == pickle.dumps(seen) == before


def test_games_the_environment_and_a_record_give_the_same_positions():
    env, told = ce.env(), []
    env.reset(seed=0)
    for step in range(150):
        told.append([str(env.position(agent)) for agent in env.possible_agents])
        seen = env.position()
        assert ce.format_hand(seen.hand) == plane(env.last()[0]["observation"], "hand")
        env.step(ca.choose(Drawer() if step < 70 else GREEDY, seen))
    record = ce.MatchRecord.from_games(env.games)
    assert [[str(record.position(step, seat)) for seat in (0, 1)] for step in range(150)] == told
    assert len(record.showdowns()) > 1


DRAWING = {"hand": "1o 2o 3o 4c 5c 6c 3b", "up_card": "7o"}
DISCARDING = {"hand": "1o 2o 3o 4c 5c 6c 3b Jc"}
JOKER_AND_KNIGHT = {"hand": "1o 2o 3o 4c 5c 6c Qc *"}


@pytest.mark.parametrize(
    ("cards", "action", "typed"),
    [
        (DRAWING, STOCK, ["s", "Draw", "robar", "robo del mazo", "take from the stock", "coger de la baraja", 0]),
        (DRAWING, TAKE, ["T", "coger", "take up-card", "robar del pozo", "7o", "cojo el 7 de oros", "draw 7 of coins"]),
        (DRAWING, STOCK, ["draw from the draw pile", "take from the stock pile", "**draw stock**", "> _stockpile_"]),
        (DRAWING, STOCK, ["pick up the top card of the deck", "take the face-down card", "I'll draw a card."]),
        (DRAWING, TAKE, ["draw from the discard pile", "I take the 7o", "pick up the discard", "take the card"]),
        (DRAWING, TAKE, ["Action: *take up-card* (7o)", "draw the 7o from the pile", "take from the pile"]),
        (DRAWING, TAKE, ["voy a robar del mazo de descartes", "draw the face-up card"]),
        (DISCARDING, discard("Jc"), ["Move: discard Jc", "discard **Jc**", "I discard the Jc to the pile", "tiro s c"]),
        (JOKER_AND_KNIGHT, discard("Qc"), ["tiro c c", "c de c", "*discard Qc*"]),
        (JOKER_AND_KNIGHT, discard("*"), ["**discard ***", "**discard** *", "*", "throw away a joker"]),
        (
            DISCARDING,
            discard("Jc"),
            ["jc", "tiro sota de copas", "Discard the jack of cups.", "10 c", "s c", "tiro Sc"],
        ),
        (DISCARDING, discard("4c"), ["4 c", "descarto 4 de c", "cuatro copas", np.int8(discard("4c"))]),
        (
            DISCARDING,
            close("Jc"),
            ["close", "c", "c Jc", "Jc c", "cierro con la sota de copas", "discard Jc and close"],
        ),
    ],
)
def test_a_move_is_read_as_people_type_it(cards, action, typed):
    assert [position(**cards).action(move) for move in typed] == [action] * len(typed)


@pytest.mark.parametrize(
    ("cards", "move", "cause"),
    [
        (DRAWING, "tiro 1o", "first draw"),
        (DRAWING, "take 6o", "take 7o"),
        (DRAWING, "stock pile", "could mean draw or take"),
        *((DRAWING, move, "could mean draw or take") for move in ("draw from the pile", "draw pile", "take a card")),
        *((DRAWING, move, "could mean draw or take") for move in ("cojo una carta", "draw the top card")),
        (DRAWING, "draw 7o from the stock", "could mean draw or take"),
        (DRAWING, "don't take the up-card", "not a card"),
        (DISCARDING, "discard c", "could mean close or discard"),
        ({"hand": "1o 2o 3o 4o 5o 6o 7o *"}, "close", r"which card.* such as close \*$"),
        (DRAWING, True, "one of position.legal"),
        (DRAWING, 84, "0 to 83"),
        (DISCARDING, "robar", "drawn already"),
        (DISCARDING, "tiro", "name one card"),
        (DISCARDING, "tiro 7", "needs a suit"),
        (DISCARDING, "1o 2o", "2 cards"),
        (DISCARDING, "Kb", "don't hold Kb"),
        (DISCARDING, "close 1o", "deadwood is 16"),
        (DISCARDING | {"rules": "first_turn_close=no"}, "close Jc", "first turn"),
        ({"hand": "1o 2o 3o 4c 5c 6c 3b 1e"}, "close", "which card"),
    ],
)
def test_a_move_that_is_illegal_or_unclear_gets_its_cause(cards, move, cause):
    with pytest.raises(ce.IllegalAction, match=cause):
        position(**cards).action(move)


@pytest.mark.kernels
@pytest.mark.parametrize("rules", VARIED_RULES[:5], ids=range(5))
def test_outs_and_the_deadwood_after_a_draw_are_what_trying_every_card_gives(rules):
    games, player = ce.Games(40, seed=5, rules=rules), ca.load("lookahead", rules=rules)
    for steps in (2, 1, 6):
        advance(games, steps, player)
        for position in map(games.position, np.flatnonzero(games.to_move >= 0).tolist()):
            hand, seen = list(position.hand), [*position.hand, *position.pile, *position.their_known]
            unseen = [card for card in range(41) if seen.count(card) < (rules.jokers if card == 40 else 1)]
            pairs = list(itertools.combinations(hand, 2))
            melding = [
                card for card in unseen if any(ce.arrange([*pair, card]).melds for pair in pairs if pair != (40, 40))
            ]
            assert position.outs == tuple(melding)
            for card in unseen[::3]:
                sevens = np.array([ce.parse_hand(seven) for seven in itertools.combinations([*hand, card], 7)])
                assert position.deadwood_after(card) == ce.deadwood(sevens, rules=rules).min()


def test_a_card_that_would_break_a_meld_to_make_another_is_an_out_too():
    position = ce.Games.from_position(hand="4o 4c 4e 5c 1e 2b 7o", up_card="6c").position()
    assert ce.format_hand(position.outs) == "3c 4b *"
    assert (position.deadwood, position.deadwood_after("4 de bastos")) == (15, 8)
    assert position.deadwood_after(position.up_card) == 4 + 4 + 1 + 2
    for wrong, cause in (("4o", "in the hand already"), ("1o 2o", "one card"), (None, "whole number")):
        with pytest.raises(ValueError, match=cause):
            position.deadwood_after(wrong)


def test_any_card_from_a_pile_and_a_lettered_choice_are_never_taken_for_another_move():
    drawing = ce.Games.from_position(hand="1o 2o 3o 4c 5c 6c 3b", up_card="Ke").position()
    discarding = ce.Games.from_position(hand="1o 2o 3o 4c 5c 6c 3b Ke").position()
    vague = ["take a new card from the pile", "pick up a card from the pile", "pick a card up"]
    for position, text in [*((drawing, text) for text in vague), (discarding, "c) discard Ke")]:
        with pytest.raises(ValueError, match="could mean"):
            position.action(text)
    assert [drawing.action(text) for text in ("draw from discard", "take discard")] == [1, 1]
