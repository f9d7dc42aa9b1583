import sys

import pytest

from helpers import python

PAST_THE_LIMITS = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
import gymnasium, chinchon_agents as ca, chinchon_env as ce

for name in ("huge.jsonl", "huge.onnx"):
    with open(name, "wb") as file:
        file.truncate(3 << 30)
for call in (
    lambda: ce.Games(2**20 + 1),
    lambda: ce.Games(10**30),
    lambda: ce.Games.from_position(n=10**9),
    lambda: gymnasium.make_vec("Chinchon-v0", 10**9),
    lambda: ce.Rules(max_turns=10**9),
    lambda: ce.parse_hand("1o " * 10**6),
    lambda: next(ce.read_records("huge.jsonl")),
    lambda: ca.load("huge.onnx"),
    lambda: ca.load("search", guesses=10**9),
    lambda: ca.duel("greedy", "greedy", matches=10**12),
):
    try:
        call()
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it relies on RLIMIT_AS")
def test_input_past_a_limit_is_refused_under_a_2_gb_memory_cap(tmp_path):
    refusals = python(PAST_THE_LIMITS, cwd=tmp_path).stdout.splitlines()
    limits = ["1,048,576"] * 4 + ["10,000", "10,000", "4,194,304", "268,435,456", "1,000,000", "100,000,000"]
    assert [limit in refusal for limit, refusal in zip(limits, refusals, strict=True)] == [True] * 10
