"""Make the tables of chances by score that ship with the agents, from the champion's rounds against itself."""

import argparse

import chinchon_env as ce
from chinchon_agents._search import endings, odds

LEVELS = (1, 2, 3, 4, 5, 6, 10, 17, 30, 55, 90)  # points left; up to 5, some closes would put the closer out

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20_000, help="at each pair of levels")
    odds.OddsTables(endings.measure(ce.Rules(), LEVELS, parser.parse_args().rounds)).write(odds.STANDARD_FILE)
