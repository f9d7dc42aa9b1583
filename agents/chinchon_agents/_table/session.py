"""A match between a person and an agent, whatever shows it."""

from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

import chinchon_env as ce
from chinchon_env.kernels.layout import DISCARD
from chinchon_env.plumbing import printable, reseed

from .._loading import champion_for, load, policy_of
from .._players.agent import AgentError, raised

YOU = 0


class Made(NamedTuple):
    """A move that has just been made, as the person saw it."""

    seat: int
    action: int
    card: str | None
    """The card drawn, taken or discarded. None for one that the agent drew from the stock."""
    round_over: bool


class Session:
    """The person has seat 0. The seed, the rules and the `actions` so far are all that it takes to go on later."""

    def __init__(
        self, against: str, seed: int, rules: ce.Rules, actions: Iterable[int] = (), policies: Iterable[str] = ()
    ) -> None:
        self.against, self.seed = against, seed
        self.policies = list(policies)
        """The hash of each policy file that has had the agent's seat: more than one if the file was replaced."""
        self.replaced = False
        """Whether the policy that was loaded is another than the one that played before."""
        self.players = "You", champion_for(rules) if against.strip().lower() == "champion" else against
        self.games = ce.Games(seed=seed, rules=rules, history=True)
        self.actions: list[int] = []
        self.joined = False
        """Whether the person has made a move."""
        self.agent: Any = None
        """Once `opponent` has loaded it."""
        self._opponent: ce.Driver | None = None
        self._missed: deque[ce.Games] = deque()  # the agent's decisions from before it was loaded
        for action in actions:
            if self.mover != YOU:
                self._missed.append(self.games.copy())
            self.make(self.games.position(0).action(action))

    @property
    def mover(self) -> int:
        """The seat to move, or -1 once the match is over."""
        return int(self.games.to_move[0])

    @property
    def position(self) -> ce.Position:
        return self.games.position(0, YOU)

    def record(self) -> ce.MatchRecord:
        return ce.MatchRecord.from_games(self.games, 0, self.players, sha256=(None, ",".join(self.policies) or None))

    def opponent(self) -> ce.Driver:
        """The agent, which is loaded when it is first needed."""
        if self._opponent is None:
            agent = load(self.against, seed=self.seed, rules=self.games.rules)
            driver = ce.Driver(agent)
            if (policy := policy_of(agent)) and policy.sha256 and [policy.sha256] != self.policies[-1:]:
                self.replaced = bool(self.policies)
                self.policies.append(policy.sha256)
            if driver.form == "player":
                reseed(driver, self.seed)
            if driver.form != "recurrent" and not hasattr(agent, "move"):
                self._missed.clear()  # it has no memory to restore
            self.agent, self._opponent = agent, driver
        return self._opponent

    def move(self, said: str | int) -> Made:
        """Make the person's move. One that is not legal raises `IllegalAction`, with the cause."""
        return self.make(self.position.action(said))

    def think(self) -> int:
        """The agent's next action. This leaves the match as it is, so others may look at it meanwhile."""
        try:
            opponent, games = self.opponent(), self.games.copy()
            while self._missed:
                opponent.act(self._missed[0])
                self._missed.popleft()
            return games.position(0).action(opponent.act(games)[0])
        except (Exception, SystemExit) as error:
            raise AgentError(f"{printable(self.players[1 - YOU])} {raised(error)}") from error

    def make(self, action: int) -> Made:
        seat = self.mover
        round_over = bool(self.games.step([action]).round_over[0])
        self.actions.append(action)
        self.joined |= seat == YOU
        if action >= DISCARD:  # after which the next round may already be dealt
            card: object = ce.layout(self.games.rules).action_names[action].split()[1]
        else:
            card = (self.position.history or ())[-1].card
        return Made(seat, action, None if card is None else str(card), round_over)
