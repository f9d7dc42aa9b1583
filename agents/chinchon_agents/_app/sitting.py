"""A match between a person and an agent, whatever shows it."""

from typing import NamedTuple

import chinchon_env as ce
from chinchon_env.kernels.jit import uncompiled
from chinchon_env.kernels.layout import DISCARD
from chinchon_env.kernels.play import card_of
from chinchon_env.plumbing import printable, reseed

from .._players.agent import AgentError, raised
from .._players.loading import CHAMPION, load

YOU = 0


class Made(NamedTuple):
    """A move that has just been made, as the person saw it."""

    seat: int
    action: int
    card: str | None
    """The card drawn, taken or discarded. None for one that the agent drew from the stock."""
    round_over: bool


class Sitting:
    """The person has seat 0."""

    def __init__(self, against: str, seed: int, rules: ce.Rules) -> None:
        self._opponent = ce.Driver(load(against, seed=seed, rules=rules))
        if self._opponent.form == "player":
            reseed(self._opponent, seed)
        self.players = "You", CHAMPION if against.strip().lower() == "champion" else against
        self.games = ce.Games(seed=seed, rules=rules, history=True)
        self.begun = False

    @property
    def mover(self) -> int:
        """The seat to move, or -1 once the match is over."""
        return int(self.games.to_move[0])

    @property
    def position(self) -> ce.Position:
        return self.games.position(0, YOU)

    def record(self) -> ce.MatchRecord:
        return ce.MatchRecord.from_games(self.games, 0, self.players)

    def move(self, said: str | int) -> Made:
        """Make the person's move. One that is not legal raises `IllegalAction`, with the cause."""
        return self._make(self.position.action(said))

    def reply(self) -> Made:
        """Let the agent make one move. If it fails, the match stands as it was."""
        try:
            action = self.games.position(0).action(self._opponent.act(self.games, rows=[0])[0])
        except (Exception, SystemExit) as error:
            raise AgentError(f"{printable(self.players[1 - YOU])} {raised(error)}") from error
        return self._make(action)

    def _make(self, action: int) -> Made:
        seat = self.mover
        round_over, self.begun = bool(self.games.step([action]).round_over[0]), True
        if action >= DISCARD:  # after which the next round may already be dealt
            card: object = ce.layout().card_names[uncompiled(card_of)(action)]
        else:
            card = (self.position.history or ())[-1].card
        return Made(seat, action, None if card is None else str(card), round_over)
