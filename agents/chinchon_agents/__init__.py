"""Who plays Chinchón: baseline agents, trained policies, and the arena that compares them."""

from ._analysis.advice import Advice, Move, advise
from ._analysis.comparing import Comparison, compare
from ._analysis.exploitability import Exploitability, exploitability
from ._analysis.mistakes import MistakeRow, Mistakes, mistakes
from ._analysis.reasons import Reasons
from ._analysis.review import Review, ReviewRow, review
from ._arena.benchmark import BenchmarkResult, benchmark
from ._arena.curves import plot_curves
from ._arena.duel_result import DuelResult
from ._arena.duels import duel, league
from ._arena.league_result import LeagueResult
from ._arena.statistics import Estimate
from ._arena.style import Style
from ._exact.players import Solution
from ._exact.solving import solve
from ._loading import load
from ._players.agent import Agent, AgentError, Interrupted, Player, choose
from ._players.openspiel import from_openspiel
from ._players.policy import Evaluation, Policy
from ._players.text import TextPlayer
from ._search.odds import win_chance

__all__ = [
    "Advice",
    "Agent",
    "AgentError",
    "BenchmarkResult",
    "Comparison",
    "DuelResult",
    "Estimate",
    "Evaluation",
    "Exploitability",
    "Interrupted",
    "LeagueResult",
    "MistakeRow",
    "Mistakes",
    "Move",
    "Player",
    "Policy",
    "Reasons",
    "Review",
    "ReviewRow",
    "Solution",
    "Style",
    "TextPlayer",
    "advise",
    "benchmark",
    "choose",
    "compare",
    "duel",
    "exploitability",
    "from_openspiel",
    "league",
    "load",
    "mistakes",
    "plot_curves",
    "review",
    "solve",
    "win_chance",
]
