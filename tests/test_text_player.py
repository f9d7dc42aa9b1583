"""A language model as an agent, with stand-ins for the model."""

import asyncio
import collections
import json
import re
import threading

import pytest

import chinchon_agents as ca
import chinchon_env as ce
from chinchon_env.plumbing import awaited

SHORT = {"rules": "rounds=1,max_turns=12", "seed": 0, "matches": 8}
DRAWING = ce.Games.from_position(hand="1o 2o 3o 4c 5c 6c 3b", up_card="7c").position()
DISCARDING = ce.Games.from_position(hand="1o 2o 3o 4c 5c 6c 3b Kb").position()


def first_legal(messages):
    return "Let me see.\nMove: " + re.search(r"Legal moves: ([^,\n]+)", messages[1]["content"])[1]


@pytest.mark.parametrize(
    ("position", "answer", "meant"),
    [
        (DRAWING, "take up-card", "take up-card"),
        (DRAWING, "I could draw stock, but the 7c extends my run.\n\nMove: take up-card", "take up-card"),
        (DRAWING, "**Move:** `draw stock`", "draw stock"),
        (DRAWING, "**Final answer**:\n\nDraw from the stock.", "draw stock"),
        (DRAWING, "<think>Move: draw stock? No.</think>I'll take the 7c.", "take up-card"),
        (DRAWING, "The 7c fits my run of copas. So I take the 7c.", "take up-card"),
        (DRAWING, "I will draw from the stock because the up-card is not worth taking.", "draw stock"),
        (DRAWING, '```json\n{"reason": "it fits", "move": "take up-card"}\n```', "take up-card"),
        (DRAWING, "Your move is to take up-card.", "take up-card"),
        (DRAWING, "Your move is to draw stock, take up-card.", None),
        (DRAWING, "Robo del mazo", "draw stock"),
        (DISCARDING, "Discard Kb. It is my dearest card.", "discard Kb"),
        (DISCARDING, "Move: close Kb (my deadwood is 3)", "close Kb"),
        (DISCARDING, "Move: discard 3b\nHmm, that is worse.\nFinal move: close Kb", "close Kb"),
        (DISCARDING, "Good hand! Move: discard the rey de bastos. Your turn!", "discard Kb"),
        (DISCARDING, "Kb", "discard Kb"),
        *(
            (DRAWING, form.format("draw stock"), "draw stock")
            for form in (
                *("**Move: {}**", "*Move: {}*", "*Move:* {}", "Move:\n* {}", "Move:\n```\n{}\n```", "Best move: {}"),
                *("Here is your move: {}", r"\boxed{{{}}}", "<move>{}</move>", "Move: {}<|im_end|>"),
                *("Move: {}\nThis keeps my opponent guessing.", '{{"move":"{}","reason":"no help"}}'),
                *("The up-card doesn't help. {}.", "The up-card doesn't help, so I'll {}."),
                *("Move: {}, as the up-card is useless", "Action: analyse my hand\nMove: {}"),
            )
        ),
        *(
            (DISCARDING, answer, None)
            for answer in (
                *("Move: discard Kb. I close the round with it.", "Move: discard Kb (and close the round)"),
                *(
                    "I discard Kb to make a close.",
                    "Move: discard 2o\nCorrection: discard 4c",
                    "Move: discard 2o -> 4c",
                ),
                *("Move: discard 2o\nThat should be the four of cups.", "Move: 2o (keep), 4c (discard)"),
                *("I discard 4c now. Next turn:\nMove: discard 2o", "The 4c goes this turn. Then I discard 2o."),
            )
        ),
        (ce.Games.from_position(hand="1o 2o 3o 4c 5c 6c 3b *").position(), "*Move:*", None),
        (ce.Games.from_position(hand="1o 2o 3o 4c 5c 6c 3b *").position(), "**Move: discard ***", "discard *"),
        (DRAWING, "Move: draw stock\nOn reflection the up-card is what I want.", None),
        (DRAWING, "The worst move:\ntake up-card", None),
        (DRAWING, "Take the up-card. Stock is the way.", None),
        (DRAWING, "", None),
        (DRAWING, None, None),
        (DRAWING, "Do not take the up-card.", None),
        (DRAWING, "I won't draw stock", None),
        (DRAWING, "Draw stock or take up-card?", None),
        (DRAWING, "Should I draw stock?", None),
        (DRAWING, "Legal moves:\n- draw stock\n- take up-card", None),
        (DRAWING, "What I must not do:\nI take the up-card", None),
        (DRAWING, "<think>I take the 7c.", None),
        (DRAWING, "Their last move: take up-card\nI need to think.", None),
        (DRAWING, "If the stock were richer I would draw stock.", None),
        (DISCARDING, "Discard Kb. No, wait, the 3b.", None),
        (DISCARDING, "Discard 1o. That would be a mistake.", None),
        (DISCARDING, "Move: discard 3b\nActually, close Kb.", None),
        (DISCARDING, "Move: discard 3b\nMove: discard Kb", None),
        (DISCARDING, "Move: discard 3b - or maybe the Kb", None),
        (DISCARDING, "Move: discard 7e", None),
        (DISCARDING, "Move: <move>", None),
        (DISCARDING, "I keep the Kb", None),
        (DISCARDING, "My worst card is this.\nKb\nBut it may be useful.", None),
        (DISCARDING, "Never do this. " + "la " * 20_000 + ". Discard Kb.", None),
    ],
    ids=lambda value: str(value)[:30] if isinstance(value, str | None) else "",
)
def test_it_plays_the_move_that_the_text_meant_or_none(position, answer, meant):
    player = ca.TextPlayer(lambda messages: answer, tries=1)
    if meant:
        assert player.move(position) == position.action(meant)
    else:
        with pytest.raises(ce.IllegalAction):
            player.move(position)


def test_it_is_told_the_rules_and_the_position_and_then_why_its_answer_will_not_do():
    asked, answers = [], iter(["Move: discard 7e", "hm", "close Kb"])
    player = ca.TextPlayer(lambda messages: (asked.append(messages), next(answers))[1])
    assert player.move(DISCARDING) == DISCARDING.action("close Kb")
    assert [message["role"] for message in asked[2]] == ["system", "user", "assistant", "user", "assistant", "user"]
    assert (ce.Rules().explain() in asked[0][0]["content"], str(DISCARDING) in asked[0][1]["content"]) == (True, True)
    assert ("you don't hold 7e" in asked[2][3]["content"], "which one move" in asked[2][5]["content"]) == (True, True)


def test_after_its_tries_it_is_an_illegal_move_and_every_prompt_is_kept(tmp_path):
    def stubborn(messages):
        return "Pass." if "turn 3." in messages[1]["content"] else first_legal(messages)

    with pytest.raises(ca.AgentError, match="'stubborn' broke the rules: 3 answers gave no legal move"):
        ca.duel(ca.TextPlayer(stubborn), "greedy", record=tmp_path / "x.jsonl", **SHORT)
    assert json.loads((tmp_path / "x.prompts.jsonl").read_text().splitlines()[-1])["try"] == 3
    result = ca.duel(ca.TextPlayer(stubborn), "greedy", record=tmp_path / "y.jsonl", on_illegal="forfeit", **SHORT)
    kept = [json.loads(line) for line in (tmp_path / "y.prompts.jsonl").read_text().splitlines()]
    assert 3 * result.faults[0]["illegal"] == sum(one["move"] is None for one in kept) > 0
    for record in ce.read_records(tmp_path / "y.jsonl"):
        own, (*_, actions, seats) = (
            [one for one in kept if one["match"] == record.duel.match and one["move"]],
            record.decisions(),
        )
        assert [one["decision"] for one in own] == [
            i for i, seat in enumerate(seats) if record.players[seat] == "stubborn"
        ]
        for one in own:
            assert (position := record.position(one["decision"])).action(one["move"]) == actions[one["decision"]]
            assert one["messages"][1]["content"].startswith(str(position))
    (tmp_path / "y.jsonl").unlink()
    with pytest.raises(ValueError, match=r"y.prompts.jsonl already exists"):
        ca.duel(ca.TextPlayer(stubborn), "greedy", record=tmp_path / "y.jsonl")


@pytest.mark.parametrize("form", ["plain", "async"])
def test_that_many_matches_wait_at_once_never_both_sides_of_a_deal_and_the_result_is_the_same(form, tmp_path):
    lock, full, waiting, most = threading.Lock(), threading.Event(), collections.Counter(), [0]

    def note(change):
        with lock:
            waiting["now"] += change
            most[0] = max(most[0], waiting["now"])
        if most[0] >= 4:
            full.set()

    def plain(messages):
        note(1), full.wait(30), note(-1)
        return first_legal(messages)

    async def awaiting(messages):
        note(1), await asyncio.to_thread(full.wait, 30), note(-1)
        return first_legal(messages)

    options = SHORT | {"matches": 24}
    player = ca.TextPlayer(plain if form == "plain" else awaiting)
    together = ca.duel(player, "random", concurrency=4, record=tmp_path / "x.jsonl", **options)
    assert most == [4]
    assert (
        together.rows["opponent_score"].tolist() == ca.duel(player, "random", **options).rows["opponent_score"].tolist()
    )
    order = [json.loads(line)["match"] for line in (tmp_path / "x.prompts.jsonl").read_text().splitlines()]
    assert order != sorted(order)
    assert all(first + 1 not in order[: len(order) - order[::-1].index(first)] for first in range(1, 24, 2))


@pytest.mark.parametrize("kind", ["late", "error"])
def test_an_ask_that_hangs_or_raises_loses_its_match(kind, tmp_path):
    def ask(messages):
        while f"Your hand: {hand}\n" in messages[1]["content"]:
            assert kind == "late"
        return first_legal(messages)

    hand, threads = ce.format_hand(ce.Games(2, seed=0).hands[1, 0]), threading.enumerate()
    options = {"on_error": "forfeit", "move_seconds": 1, "concurrency": 2, "record": tmp_path / "x.jsonl"}
    assert [*ca.duel(ca.TextPlayer(ask), "greedy", **options, **SHORT).rows["fault"]] == ["", "", kind, *[""] * 5]
    assert (tmp_path / "x.prompts.jsonl").read_text().count('"answer": null') == 1
    for thread in {*threading.enumerate()} - {*threads}:
        thread.join(20)
        assert not thread.is_alive()


def test_a_stop_keeps_every_finished_match_and_resuming_asks_about_none_of_them(tmp_path):
    calls = []

    def ask(messages):
        calls.append(messages)
        if len(calls) == 40:
            raise ConnectionError
        return first_legal(messages)

    options = {"concurrency": 2, "record": tmp_path / "x.jsonl", **SHORT, "matches": 16}
    with pytest.raises(ca.AgentError, match="raised ConnectionError"):
        ca.duel(ca.TextPlayer(ask), "greedy", **options)
    finished = {record.duel.match for record in ce.read_records(tmp_path / "x.jsonl")}
    before = len((tmp_path / "x.prompts.jsonl").read_text().splitlines())
    assert ca.duel(ca.TextPlayer(ask), "greedy", resume=True, **options).matches == 16
    later = {json.loads(line)["match"] for line in (tmp_path / "x.prompts.jsonl").read_text().splitlines()[before:]}
    assert (bool(finished), later & finished, later | finished) == (True, set(), {*range(1, 17)})


def test_a_late_async_ask_is_cancelled():
    alive, most = [], [0]

    async def ask(messages):
        alive.append(1)
        most[0] = max(most[0], len(alive))
        try:
            await asyncio.sleep(3600)
        finally:
            alive.pop()

    result = ca.duel(ca.TextPlayer(ask), "greedy", on_error="forfeit", move_seconds=0.2, concurrency=2, **SHORT)
    awaited(asyncio.sleep(0.1))  # on the same loop, and so after the last is cancelled
    assert (result.faults[0]["late"] > 4, most[0] <= 3, alive) == (True, True, [])
