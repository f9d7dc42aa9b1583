"""The table and the review in a real headless Chromium."""

import dataclasses

import pytest
from selenium.webdriver import Keys

import chinchon_agents as ca
import chinchon_env as ce
from browsing import DESKTOP, PHONE, SIDEWAYS, SMALL_SIDEWAYS, until
from helpers import AT, GREEDY, advance
from serving import serving

pytestmark = [pytest.mark.usefixtures("quick_coach"), pytest.mark.filterwarnings("ignore:.*trained under other rules")]


def make(browser, move, by_touch=False):
    """Play a move on the felt."""
    verb, card = move.split()
    touch, place = browser.tap if by_touch else browser.click, f".near button [data-card='{card}']"
    touch({"draw": "stock", "take": "up-card"}.get(verb, place))
    if verb in ("discard", "close") and (by_touch or browser.each(".chosen")):
        until(lambda: browser.each(".chosen"))
        touch(verb)


def moves_made(client):
    return len(client.table.session.actions)


@pytest.mark.parametrize(("size", "language"), [(DESKTOP, "en"), (PHONE, "es")])
def test_a_whole_match_by_clicks_with_a_reload_and_then_its_review(browser, tmp_path, size, language):
    browser.be(size, language)
    with serving(tmp_path / "m.jsonl", seed=3, rules="score_limit=40,close_threshold=20") as client:
        browser.get(client.address)
        showdowns = 0
        while "review" not in (offered := until(lambda: browser.each("#controls > :enabled", "dataset.key"))):
            if "onwards" in offered:
                shown, showdowns = browser.cards(), showdowns + 1
                browser.refresh()
                assert (len(shown), browser.cards()) == (15, shown)
                browser.click("onwards")
                continue
            position, felt = client.table.session.position, browser.each("#felt", "dataset.step")
            assert sorted(browser.cards(".near")) == sorted(map(str, position.hand))
            assert browser.cards(".far") == list(map(str, position.their_known))
            assert browser.text(".near .deadwood strong") == str(position.deadwood)
            assert browser.cards(".new") == ([str(position.history[-1].card)] if len(position.hand) == 8 else [])
            make(browser, AT.action_names[ca.choose(GREEDY, position)], by_touch=size == PHONE)
            until(lambda felt=felt: browser.each("#felt", "dataset.step") != felt)
        [record] = ce.read_records(tmp_path / "m.jsonl")
        assert (showdowns + 1, record.result) == (len(record.showdowns()), "won")
        assert browser.each("#scores strong")[-2:] == [str(score).replace("-", "−") for score in record.scores]
        assert showdowns
        browser.be(SMALL_SIDEWAYS, language)
        assert browser.faults_of_layout() == []
        browser.be(size, language)
        verdict = browser.text("#said strong")

        browser.click("review")
        until(lambda: browser.each("#graph polyline"))
        assert (browser.text("#said strong"), len(browser.cards())) == (verdict, 15)
        assert size == DESKTOP or browser.faults_of_layout() == []
        browser.back()
        until(lambda: browser.offers("another"))
        browser.click("another")
        browser.click("opponent-2")
        browser.wait_for_text(".far .name", "lookahead")


def test_keys_hints_double_clicks_a_second_tab_and_a_restart(browser, tmp_path):
    with serving(tmp_path / "m.jsonl") as client:
        browser.get(client.address)
        until(lambda: browser.offers("stock"))
        before = moves_made(client)
        browser.click("draw", times=2)
        until(lambda: browser.cards(".new"))
        browser.press("h")
        until(lambda: browser.each("#advice"))
        assert (moves_made(client), len(browser.each(".hand .pin")), len(browser.each(".pin.best"))) == (
            before + 1,
            8,
            1,
        )
        assert "Leaves deadwood of" in browser.text("#advice [open]")
        for size in (PHONE, SIDEWAYS):
            browser.be(size)
            assert browser.faults_of_layout() == []
        browser.be()

        last = browser.cards(".near")[-1]
        browser.press("1")
        browser.press(Keys.LEFT)
        browser.press(Keys.ENTER)
        until(lambda: browser.offers("stock"))
        assert f"discard {last}" in [past.move for past in client.table.session.position.history]
        browser.click("pile")
        assert browser.each("dialog [data-card]", "dataset.card") == list(map(str, client.table.session.position.pile))
        browser.click("dismiss")
        browser.press(Keys.UP)
        assert (browser.text("#said strong"), browser.offers("stock")) == ("Earlier in the match", False)
        browser.click("present")

        client.send("/move", move="take")  # as another tab would
        hand = until(lambda: browser.cards(".new") and browser.cards(".near"))
    browser.wait_for_text("#said", "The server does not answer")
    with serving(tmp_path / "m.jsonl", port=client.port):
        until(lambda: browser.offers("hint"))
        assert browser.cards(".near") == hand


def test_a_mistake_is_tried_again_before_its_answer_is_shown(browser, tmp_path):
    games = ce.Games(seed=3, history=True)
    while games.to_move[0] or "*" not in map(str, games.position().hand) or len(games.position().hand) < 8:
        games.step(GREEDY.act(*games.observe()))
    games.step([games.position().action("discard *")])
    names = "You", "<img src=a onerror=x=2>"
    review = ca.review(ce.MatchRecord.from_games(games, 0, names), agent="master:guesses=32", progress=False)
    rows = (*(row._replace(grade=None) for row in review.rows[:-1]), review.rows[-1])
    assert rows[-1].grade
    (tmp_path / "r.html").write_text(dataclasses.replace(review, rows=rows).html(), "utf-8")
    browser.get((tmp_path / "r.html").as_uri())
    assert browser.each("#summary .player") == list(names)

    browser.click("end")
    assert f"it cost {rows[-1].cost:.1%}" in browser.text("#said")
    browser.click("learn-0")
    assert browser.cards(".far") == list(map(str, games.position(0, 0).their_known))
    make(browser, "discard *")
    assert "That is the move that was played" in browser.text("#said")
    assert browser.each("#advice, .pin.best") == []
    make(browser, rows[-1].better)
    assert (browser.text("#said strong"), len(browser.each("#advice, .pin.best"))) == ("That's the best move!", 2)
    browser.click("onwards")
    assert browser.each("#graph .dot", "className") == [f"dot {rows[-1].grade}"]
    assert browser.execute_script("return [window.x, performance.getEntriesByType('resource').length]") == [None, 0]


def test_the_second_half_of_a_double_click_does_not_reach_what_a_dialog_covered(browser, tmp_path):
    with serving(tmp_path / "m.jsonl") as client:
        browser.get(client.address)
        browser.click("stock")
        until(lambda: browser.cards(".new"))
        before = moves_made(client)
        place = browser.middle("card-0")
        browser.click("help")
        browser.click(place, times=2)  # on the backdrop, which closes the dialog
        browser.press("2")
        browser.click("language")
        browser.click("language")
        assert browser.each("[aria-pressed=true]", "dataset.key") == ["card-1"]
        assert moves_made(client) == before
        browser.press(Keys.ENTER)  # which is the table's key still, and not the switch's
        until(lambda: moves_made(client) > before)


def test_the_address_keeps_the_mistake_in_hand_and_leaving_it_spoils_nothing(browser, tmp_path):
    games = advance(ce.Games(seed=3, history=True), 24)
    record = ce.MatchRecord.from_games(games, 0, ("You", "random"))
    review = ca.review(record, agent="master:guesses=32", progress=False)
    faults = [row for row in review.rows if row.grade and row.seat == 0]
    (tmp_path / "r.html").write_text(review.html(), "utf-8")
    browser.be(SMALL_SIDEWAYS, "es")
    browser.get((tmp_path / "r.html").as_uri())
    browser.click("begin-0")
    browser.click("answer")
    browser.click("onwards")
    hidden = list(map(str, record.position(faults[1].decision).their_known))
    for step in (browser.back, browser.forward), (browser.refresh,):
        for go in step:
            go()
        browser.wait_for_text("#said strong", f"2 de {len(faults)}")
        assert browser.faults_of_layout() == []
    browser.click("leave")
    assert (browser.cards(".far"), bool(browser.each("#graph"))) == (hidden, True)
