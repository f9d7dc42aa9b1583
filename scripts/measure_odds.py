"""Make the table of chances by score that ships with the agents, from the champion's rounds against itself."""

import argparse
import io

import numpy as np

import chinchon_agents as ca
import chinchon_env as ce
from chinchon_agents._search import odds
from chinchon_env.plumbing import write_atomically

LEVELS = (1, 2, 3, 4, 5, 6, 10, 17, 30, 55, 90)  # points left; up to 5, some closes would put the closer out


def play_round(champion, games):
    while len(live := np.flatnonzero(games.to_move >= 0)):
        games.step(champion.act(*games.observe(rows=live)), rows=live)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20_000, help="at each pair of levels")
    rounds, champion = parser.parse_args().rounds, ca.load("champion")
    np.save(file := io.BytesIO(), odds.measure(ce.Rules(), LEVELS, rounds, lambda games: play_round(champion, games)))
    write_atomically(odds.TABLE_FILE, file.getvalue())
