"""The replay page in a real headless Chromium."""

import dataclasses
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

import chinchon_env as ce
from helpers import SAMPLES

CHROMIUM, DRIVER = shutil.which("chromium") or shutil.which("google-chrome"), shutil.which("chromedriver")
NAMES = ("</script><script>x=1", "<img src=a onerror=x=2>")


@pytest.fixture
def browser(tmp_path):
    if not (CHROMIUM and DRIVER):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    quiet = [
        "disable-background-networking",
        "disable-component-update",
        "disable-sync",
        "disable-quic",
        "no-first-run",
    ]
    for flag in ["headless", "disable-gpu", *quiet, f"user-data-dir={tmp_path / 'profile'}"]:
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as driver:
        yield driver


def test_the_page_steps_jumps_switches_views_and_keeps_names_as_text(browser, tmp_path):
    record = dataclasses.replace(next(ce.read_records(SAMPLES / "matches-1.jsonl")), players=NAMES)
    (tmp_path / "m.html").write_text(record.html(), "utf-8")
    browser.get((tmp_path / "m.html").as_uri())
    steps = len(record.positions()) + len(record.showdowns())

    def element(name):
        return browser.find_element("id", name)

    def press(*keys):
        browser.find_element("tag name", "body").send_keys(*keys)
        return element("where").text

    def face_up():
        shown = browser.execute_script(
            "return [...document.querySelectorAll('image')].map((card) => +card.dataset.card)"
        )
        return sorted(card for card in shown if card <= 40)

    assert element("title").text == browser.title == " against ".join(NAMES)
    dealt = record._rounds[0]
    assert face_up() == sorted([*dealt.hands[0], *dealt.hands[1], dealt.up_card])
    for seat in (0, 1):
        Select(element("view")).select_by_value(str(seat))
        assert face_up() == sorted([*dealt.hands[seat], dealt.up_card])

    element("next").click()
    assert press(Keys.RIGHT, Keys.RIGHT, Keys.LEFT) == f"Step 3 of {steps}"
    element("back").click()
    assert element("where").text == f"Step 2 of {steps}"
    Select(element("round")).select_by_value("3")
    assert "Round 3, turn 1" in element("table").text
    element("back").click()
    assert "Showdown" in element("table").text
    assert press(Keys.END, Keys.RIGHT) == f"Step {steps} of {steps}"
    assert f"{NAMES[record.winner]} won." in element("table").text

    assert browser.execute_script("return [window.x, performance.getEntriesByType('resource').length]") == [None, 0]
    assert browser.get_log("browser") == []
