"""A language model as an agent."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, Self

from chinchon_env import IllegalAction, Position, Rules
from chinchon_env.plumbing import Refusal, awaited, brief, whole_number

from .agent import Bot, Player
from .prose import move_in

Messages = list[dict[str, str]]
_FORM = 'End your answer with a line that is "Move: " and then one of the legal moves, exactly as it is written.'
_AGAIN = 'Answer with one line alone: "Move: " and then one of those.'


@functools.lru_cache(maxsize=16)
def _briefing(rules: Rules) -> str:
    return f"You are playing Chinchón against one opponent, and you want to win.\n\n{rules.explain()}"


class TextPlayer(Bot, Player):
    """Plays by asking a language model, in a new conversation for each decision.

    `ask(messages)` gives the model's answer as text, and may be `async`. `messages` is a list of dicts of `role` and
    `content`: the rules, then the position. An answer that settles on no legal move is sent back with the reason, and
    after `tries` answers it is an illegal move. `name` is what tables call it. All matches share `ask`.
    """

    slow = True
    """Its answers take long, so resuming a duel does not ask for them again."""

    def __init__(self, ask: Callable[[Messages], Any], *, tries: int = 3, name: str | None = None) -> None:
        if not callable(ask):
            raise Refusal(f"ask must be a function from a list of messages to text, not {brief(ask)}")
        self._ask, self._tries = ask, whole_number("tries", tries, 1, 100)
        self.name = str(name or getattr(ask, "__name__", type(ask).__name__))
        """By default that of `ask`."""

    def __deepcopy__(self, _: object) -> Self:
        """It remembers nothing, and `ask` may hold a client."""
        return self

    def move(self, position: Position) -> int:
        """Ask until the answer is a legal move. Raises `IllegalAction` if none is."""
        return self._converse(position, [], lambda call: awaited(call()))

    def _converse(self, position: Position, log: list[dict[str, Any]], wait: Callable[[Callable[[], Any]], Any]) -> int:
        """Each question is logged before it is asked, so that one with no answer is kept too."""
        messages = [
            {"role": "system", "content": _briefing(position.rules)},
            {"role": "user", "content": f"{position}\n\nWhat is your move? {_FORM}"},
        ]
        for attempt in range(1, self._tries + 1):
            log.append(entry := {"try": attempt, "messages": messages, "answer": None, "move": None, "refusal": None})
            answer = wait(functools.partial(self._ask, [message.copy() for message in messages]))
            if not isinstance(answer, str | None):  # servers give None for an answer with no text
                raise Refusal(f"ask must return text, not {brief(answer)}")
            entry["answer"] = answer = answer or ""
            try:
                action = move_in(answer, position)
            except IllegalAction as error:
                entry["refusal"] = cause = str(error)
            else:
                entry["move"] = next(move for move in position.legal if position.action(move) == action)
                return action
            again = f"I can't play that: {cause}. The legal moves are: {', '.join(position.legal)}. {_AGAIN}"
            messages = [*messages, {"role": "assistant", "content": answer}, {"role": "user", "content": again}]
        raise IllegalAction(f"{self._tries} answers gave no legal move. The last was {brief(answer)}: {cause}")
