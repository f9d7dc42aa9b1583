"""Who plays Chinchón: baseline agents, trained policies, and the arena that compares them."""

from ._analysis.advice import Advice, Move, advise
from ._analysis.comparing import Comparison, compare
from ._analysis.reasons import Reasons
from ._analysis.review import Review, ReviewRow, review
from ._arena.benchmark import BenchmarkResult, benchmark
from ._arena.duel_result import DuelResult
from ._arena.duels import duel, league
from ._arena.league_result import LeagueResult
from ._arena.running import Interrupted
from ._loading import load
from ._players.agent import Agent, AgentError, Player, choose
from ._players.policy import Evaluation, Policy
from ._search.odds import win_chance

__all__ = [
    "Advice",
    "Agent",
    "AgentError",
    "BenchmarkResult",
    "Comparison",
    "DuelResult",
    "Evaluation",
    "Interrupted",
    "LeagueResult",
    "Move",
    "Player",
    "Policy",
    "Reasons",
    "Review",
    "ReviewRow",
    "advise",
    "benchmark",
    "choose",
    "compare",
    "duel",
    "league",
    "load",
    "review",
    "win_chance",
]
