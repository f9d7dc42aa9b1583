"""Draw docs/table.png: the browser's table with a hint showing, in mid-match. It needs Chromium and chromedriver."""

import sys
import tempfile
from pathlib import Path

import chinchon_agents as ca
import chinchon_env as ce

ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "tests"))

from browsing import chromium, until  # noqa: E402
from serving import serving  # noqa: E402


def is_telling(position):
    """A discard to choose, with a meld, a horse, every suit, a pile, a card of theirs, and a round behind."""
    ranks, suits = ({getattr(card, part) for card in position.hand} for part in ("rank", "suit"))
    middling = len(position.melds) == 1 and len(position.pile) > 2 and position.their_known and position.round > 2
    return len(position.hand) == 8 and 9 in ranks and len(suits) > 3 and middling


def reach_a_telling_position(client):
    stand_in = ca.load("lookahead")
    while True:
        if client.settled()["match"]["result"] != "unfinished":
            client.send("/new", opponent=4)
        elif is_telling(position := client.table.session.position):
            return
        else:
            client.send("/move", move=ce.layout().action_names[ca.choose(stand_in, position)])


with tempfile.TemporaryDirectory() as folder, serving(Path(folder) / "m.jsonl", "champion", seed=0) as client:
    reach_a_telling_position(client)
    with chromium() as browser:
        browser.be((1200, 780), scale=1.25)
        browser.get(client.address)
        browser.press("h")
        until(lambda: browser.each("#advice"))
        browser.tap(".near :is(.best, .tied)")
        until(lambda: browser.each(".chosen"))
        browser.save_screenshot(ROOT / "docs" / "table.png")
