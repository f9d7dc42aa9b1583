"""A process that answers a line with a line, and that nothing can make us wait for."""

import contextlib
import math
import os
import queue
import secrets
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from typing import IO, cast

from chinchon_env.plumbing import Refusal, brief

from .._players.agent import raised

_LOOK_SECONDS = 0.2  # on Windows an endless wait misses Ctrl-C
_LONGEST = 1 << 16  # bytes in an answer, with any empty lines before it
_MARK = "CHINCHON_AGENT"  # in its environment, which even a helper that has left its session inherits
# Its input closes when we end, even by `kill -9`.
_REAPER = "import os, sys; sys.stdin.read(); getattr(os, 'killpg', os.kill)(int(sys.argv[1]), 9)"


class Fault(Exception):
    """An agent's failure to give a legal move. The arguments are those of a `Forfeit`."""


def failure(error: BaseException) -> Fault:
    return Fault("error", f"it failed: {error}" if isinstance(error, Refusal) else f"it {raised(error)}")


def late(seconds: float) -> Fault:
    return Fault("late", f"it gave no move within {seconds:g} s")


class Child:
    """It has a session of its own, so Ctrl-C does not reach it, and whatever it starts ends with it."""

    def __init__(self, words: Sequence[str], environment: Mapping[str, str] | None = None) -> None:
        pipe, none = subprocess.PIPE, subprocess.DEVNULL
        self._mark, self._began = secrets.token_hex(8), time.time() - 2  # the system rounds when a process began
        marked = {**(environment or os.environ), _MARK: self._mark}
        self._process = subprocess.Popen(words, stdin=pipe, stdout=pipe, env=marked, start_new_session=True)
        reaper = [sys.executable, "-I", "-S", "-c", _REAPER, str(self._process.pid)]
        self._reaper = subprocess.Popen(reaper, stdin=pipe, stdout=none, stderr=none, start_new_session=True)
        self._questions, self._answers = queue.SimpleQueue[bytes](), queue.SimpleQueue[bytes]()
        self._read_on, self._closing = threading.Semaphore(2), threading.Lock()
        self.closed, self.answered = False, False
        for work, stream in ((self._write, self._process.stdin), (self._read, self._process.stdout)):
            threading.Thread(target=work, args=(stream,), daemon=True).start()

    def _write(self, stream: IO[bytes]) -> None:
        with contextlib.suppress(OSError), stream:
            while line := self._questions.get():
                stream.write(line)
                stream.flush()

    def _read(self, stream: IO[bytes]) -> None:
        """It keeps only a line ahead, so a flood fills the pipe and not our memory. An empty answer is the end."""
        with stream:
            while self._read_on.acquire() and not self.closed:
                blank = 0
                while (line := stream.readline(_LONGEST - blank)).isspace():
                    blank += len(line)
                self._answers.put(b" " * blank + line if line or blank == _LONGEST else b"")

    def _next(self, seconds: float | None, grace: float) -> bytes:
        due, gone = time.monotonic() + (seconds or math.inf) + grace, False
        while (left := due - time.monotonic()) > 0:
            with contextlib.suppress(queue.Empty):
                return self._answers.get(timeout=min(left, _LOOK_SECONDS))
            if gone:  # something that it started still holds its output open
                return b""
            gone = self._process.poll() is not None
        raise late(cast(float, seconds))

    def ask(self, line: bytes, seconds: float | None, grace: float = 0) -> bytes:
        """Its answer, or a `Fault`, after which it has been ended. `grace` is added to the time for its first."""
        try:
            if not self._answers.empty() and (extra := self._answers.get()):
                raise Fault("error", f"it wrote {brief(extra.decode(errors='replace').strip())} when nothing was asked")
            self._questions.put(line + b"\n")
            if not (answer := self._next(seconds, 0 if self.answered else grace)):
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.wait(_LOOK_SECONDS)
                status = self._process.returncode
                raise Fault("death", "it closed its output" if status is None else f"it ended with status {status}")
            if len(answer) == _LONGEST:
                raise Fault("error", f"it wrote {_LONGEST:,} bytes with no answer in them")
        except BaseException:
            self.close()
            raise
        self.answered = True
        self._read_on.release()
        return answer

    def close(self) -> None:
        import psutil

        with self._closing:
            if self.closed:
                return
            self.closed, family = True, []
            with contextlib.suppress(psutil.Error):
                family = psutil.Process(self._process.pid).children(recursive=True)
            for process in psutil.process_iter():
                with contextlib.suppress(psutil.Error, OSError):
                    if process.create_time() >= self._began and process.environ().get(_MARK) == self._mark:
                        family.append(process)
            with contextlib.suppress(OSError, AttributeError):  # Windows has no groups
                os.killpg(self._process.pid, signal.SIGKILL)
            for process in (self._process, self._reaper, *family):
                with contextlib.suppress(psutil.Error):
                    process.kill()
            self._questions.put(b"")
            self._read_on.release()
            self._process.wait()
            self._reaper.communicate()
