"""The replay page in a real headless Chromium, and the steps that it is given."""

import dataclasses
import json

import pytest
from selenium.webdriver import Keys

import chinchon_env as ce
from browsing import PHONE, SIDEWAYS, until
from chinchon_env._pictures.words import short_names
from helpers import GREEDY, SAMPLES, VARIED_RULES, Drawer, advance

RECORD = next(ce.read_records(SAMPLES / "matches-1.jsonl"))
STEPS = RECORD.page().data()["steps"]
NAMES = ("</script><script>x=1", "<img src=a onerror=x=2>")
LONG = "/home/me/experiments/{}/checkpoints/latest/policy.onnx"


@pytest.fixture
def show(browser, tmp_path):
    def show(record, address=""):
        browser.get("about:blank")
        (tmp_path / "m.html").write_text(record.html(), "utf-8")
        browser.get(f"{(tmp_path / 'm.html').as_uri()}{address}")
        until(lambda: browser.text("h1"))  # on a busy machine `get` can return while the page is blank

    return show


def played(steps, agent, rules=None, players=("a", "b")):
    return ce.MatchRecord.from_games(advance(ce.Games(seed=0, rules=rules, history=True), steps, agent), 0, players)


def held(hand):
    return sorted(sum(hand["melds"], hand["loose"]))


@pytest.mark.parametrize("rules", VARIED_RULES[:5])
def test_a_seats_steps_are_its_positions_and_hold_nothing_more(rules):
    record = played(40, GREEDY, rules)
    for seat in (0, 1):
        steps = record.page(seat=seat).data()["steps"]
        assert record.page(seat=seat).data(since=23)["steps"] == steps[23:]
        decisions = [step for step in steps if "showdown" not in step][: len(record.positions())]
        for number, step in enumerate(decisions):
            position, mine, theirs = record.position(number, seat), step["hands"][seat], step["hands"][1 - seat]
            assert (held(mine), mine["deadwood"]) == (sorted(map(str, position.hand)), position.deadwood)
            assert theirs == {"size": theirs["size"], "known": list(map(str, position.their_known))}
            assert (step["pile"][::-1], step["stock"]) == (list(map(str, position.pile)), position.stock_size)
            closes = {f"{close['verb']} {close['card']}" for close in step.get("closes", [])}
            assert closes == {move for move in position.legal if move.startswith("close")}
            assert min(step.get("left", {"": position.deadwood}).values()) == position.deadwood
            assert not step["move"] or str(step["move"]["card"]) == str(position.history[-1].card)


def test_the_two_names_always_differ():
    assert short_names(["greedy", "greedy"]) == ["greedy (1)", "greedy (2)"]
    assert short_names([LONG.format("a"), "greedy"])[0] == "…/latest/policy.onnx"
    assert short_names([LONG.format("lr-0.01"), LONG.format("lr-0.03")]) == [
        "…01/checkpoints/latest/…",
        "…03/checkpoints/latest/…",
    ]
    for pair in (["x" * 99 + "a" + "x" * 99, "x" * 199], ["", " "], ["x" * 30, "x" * 31], ["a b", "a  b"]):
        first, second = short_names(pair)
        assert first.split() != second.split()
        assert max(len(first), len(second)) <= 24
    assert "greedy (1) against greedy (2)" in str(dataclasses.replace(RECORD, players=("greedy", "greedy")))


def test_the_page_steps_jumps_switches_views_and_keeps_names_as_text(browser, show):
    show(dataclasses.replace(RECORD, players=NAMES))
    assert browser.text("h1") == " against ".join(NAMES)
    dealt, up_card = map(held, STEPS[0]["hands"]), STEPS[0]["pile"]
    for seat, hand in enumerate(dealt):
        browser.click(f"view-{seat}")
        assert sorted(browser.cards()) == sorted(hand + up_card)
    browser.press(Keys.RIGHT, Keys.RIGHT, Keys.RIGHT, Keys.LEFT)
    browser.click("back")
    assert browser.text("#where") == f"2 / {len(RECORD.positions()) + len(RECORD.showdowns())}"
    browser.click("view-0")
    browser.press(Keys.DOWN, Keys.DOWN)  # with the focus on the views, keys step and the view stays
    assert ("Round 3 is dealt" in browser.text("#said"), browser.cards(".far")) == (True, [])
    browser.click("end")
    assert browser.text(".outcome h2") == f"{NAMES[RECORD.winner]} won the match"
    assert browser.execute_script("return [window.x, performance.getEntriesByType('resource').length]") == [None, 0]


def test_the_address_keeps_the_move_and_the_view_through_a_reload_and_back(browser, show):
    show(RECORD)
    browser.click("view-1")
    browser.press(Keys.DOWN, Keys.RIGHT, Keys.RIGHT)

    def seen():
        return browser.text("#where"), browser.cards(), browser.each("[aria-pressed=true]", "dataset.key")

    before = seen()
    assert before[2] == ["view-1"]
    browser.refresh()
    assert seen() == before
    browser.get("about:blank")
    browser.back()
    assert seen() == before
    show(RECORD, "#step=1e9x&view=7")
    assert seen()[::2] == (f"1 / {len(STEPS)}", ["view-both"])


def test_a_showdown_shows_the_closer_and_the_discard_with_each_player_in_their_place(browser, show):
    at = next(at for at, step in enumerate(STEPS) if step["hands"][0].get("laidOff"))
    show(RECORD, f"#step={at}&view=0")
    assert browser.text(".moving .name") == "lookahead"
    browser.click("next")
    assert (browser.text(".far .tag"), browser.each(".name")) == ("closed", ["lookahead", "greedy"])
    assert browser.cards(".showdown") == [STEPS[at]["move"]["card"]] == ["4c"]
    assert browser.cards(".near .laidOff") == ["5c", "6c"]
    assert "greedy laid off the 5 of cups and the 6 of cups" in browser.text("#said")
    assert browser.text(".near .loose .caption") == "1 + 3 + 6 + 7 + 7 = 24"


def test_the_card_that_moves_glides_from_where_it_lay(browser, show):
    browser.be(motion=True)
    show(RECORD, "#view=0")
    step_and_look = """
        document.getAnimations().forEach((animation) => animation.finish());
        document.querySelector("[data-key=next]").click();
        return document.querySelector(arguments[0]).getAnimations().length;
    """
    moved = [".far .new .card", "[data-place=up-card] .card", ".near .new .card", "[data-place=up-card] .card"]
    assert [browser.execute_script(step_and_look, card) for card in moved] == [1] * 4


def test_every_ending_and_an_empty_stock_are_said(browser, show):
    forfeit = next(record for record in ce.read_records(SAMPLES / "matches-2.jsonl") if record.result == "forfeit")
    endings = [
        (played(53, Drawer()), "The match was left unfinished", "The stock is empty"),
        (played(55, Drawer()), "The match was left unfinished", "The pile was shuffled into a new stock"),
        (played(2, Drawer(), "max_turns=1,max_rounds=1"), "The match has no winner", "stop it after round 1"),
        (forfeit, "won the match", "forfeited it with an illegal move"),
    ]
    for record, headline, cause in endings:
        show(record, "#step=9999")
        assert headline in browser.text("#said strong")
        assert cause in browser.text("#said p")


def test_a_screen_reader_is_told_the_cards_and_each_step_in_either_language(browser, show):
    browser.be(language="es-AR")
    show(RECORD)
    browser.click("next")
    assert browser.each("#said", "role") == ["status"]
    assert "Previsor tomó el rey de copas" in browser.text("#said")
    assert "Rey de copas" in browser.each("#felt [role=img]", "ariaLabel")
    assert browser.text("[data-card=Kc]") == "12"
    browser.click("language")
    assert "lookahead took the king of cups. Step 2" in browser.text("#said")
    assert (browser.text("[data-card=Kc]"), browser.each("html", "lang")) == ("K", ["en"])


def test_house_rules_and_the_help_are_the_rules_in_force_in_either_language(browser, show):
    show(record := played(4, GREEDY, "jokers=0,score_limit=50"))
    assert browser.text("#scores .note") == (
        "House rules: The deck has no jokers. A player whose score is above 50 loses."
    )
    browser.click("help")
    assert browser.each("dialog li") == record.rules.explain().splitlines()[:-1]
    browser.click("dismiss")
    browser.click("language")
    assert browser.text("#scores .note") == "Reglas de la casa: La baraja no lleva comodines. Pierde quien pasa de 50."
    browser.click("help")
    assert (browser.text("dialog ul").count("comod"), "pasa de 50" in browser.text("dialog ul")) == (1, True)


def test_on_a_phone_a_tap_in_a_list_brings_the_table_that_it_changed_into_view(browser, show):
    browser.be(PHONE)
    show(RECORD)
    for target in ("move-6", "round-3"):
        before = browser.text("#where")
        browser.middle(target)
        assert browser.execute_script("return scrollY") > 0
        browser.tap(target)
        until(lambda before=before: browser.text("#where") != before)
        assert browser.execute_script("return scrollY") == 0


@pytest.mark.parametrize("size", [PHONE, SIDEWAYS])
def test_on_a_phone_it_is_readable_and_the_move_is_in_view(browser, show, size):
    browser.be(size, "es")
    show(dataclasses.replace(RECORD, players=(LONG.format("a"), "incomprehensibilities:Bot")))
    for step in (17, 7, len(STEPS)):
        browser.execute_script(f"location.hash = {json.dumps(f'step={step}')}")
        browser.wait_for_text("#where", f"{step} /")
        assert browser.faults_of_layout() == []
