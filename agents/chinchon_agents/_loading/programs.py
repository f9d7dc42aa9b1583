"""`run:COMMAND`. Only the arena's own arguments make one: `load` refuses it, so no stored name can start a program."""

import os
import shlex
import shutil
from typing import TypeGuard

from chinchon_env.plumbing import Refusal, brief

from .._players.agent import Bot
from .names import MAX_NAME

_PREFIX = "run:"


def is_command(agent: object) -> TypeGuard[str]:
    return isinstance(agent, str) and agent.strip().lower().startswith(_PREFIX)


class Program(Bot):
    def __init__(self, given: str) -> None:
        self.name = given.strip()
        if len(self.name) > MAX_NAME or not self.name.isprintable():
            raise Refusal(f"a command must be printable and at most {MAX_NAME:,} characters, not {brief(given)}")
        words = shlex.shlex(self.name[len(_PREFIX) :], posix=True)
        words.whitespace_split, words.commenters, words.escape = True, "", "" if os.name == "nt" else "\\"
        try:
            self.words = list(words)
        except ValueError as error:
            raise Refusal(f"{brief(self.name)} cannot be split into words: {error}") from None
        if not self.words or not shutil.which(self.words[0]):
            what = (
                f"there is no program {brief(self.words[0])} that can be run" if self.words else "run: needs a command"
            )
            raise Refusal(f"{what}; write one as in 'run:node bot.js'")
