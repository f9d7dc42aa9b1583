"""A table on a port of its own, in this process."""

import contextlib
import errno
import http.client
import json

import chinchon_agents as ca
import chinchon_env as ce
from browsing import until
from chinchon_agents._table import server
from chinchon_agents._table.store import MatchStore, Options
from chinchon_agents._table.table import Table
from helpers import AT, GREEDY

SHORT = "score_limit=15,close_threshold=15"


def full(path, _):
    raise OSError(errno.ENOSPC, "No space left on device", path)


class Client:
    """Asks a table on this machine what its page would."""

    def __init__(self, port):
        self.port, self.address = port, f"http://127.0.0.1:{port}"

    def request(self, path, body=None, headers=None):
        """The status and the text."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            sent = json.dumps(body) if isinstance(body, dict) else body
            method = "GET" if body is None else "POST"
            connection.request(method, path, sent, {"Content-Type": "application/json"} | (headers or {}))
            response = connection.getresponse()
            return response.status, response.read().decode()

    def state(self):
        return json.loads(self.request("/state")[1])

    def send(self, path, **fields):
        status, text = self.request(path, {"ticket": self.state()["status"]["ticket"]} | fields)
        return status, json.loads(text)

    def play(self, moves=10_000):
        """Move as greedy would, and return the last state."""
        for _ in range(moves):
            if self.settled()["match"]["result"] != "unfinished":
                break
            assert self.send("/move", move=AT.action_names[ca.choose(GREEDY, self.table.session.position)])[0] == 200
        return self.settled()

    def settled(self):
        """The state, once the bot has no more to do."""

        def done():
            state = self.state()
            return state if state["match"]["steps"][-1]["mover"] != 1 or state["status"]["botFault"] else None

        return until(done)


@contextlib.contextmanager
def serving(record, against="greedy", seed=1, rules=None, port=0):
    options = Options(against, seed, ce.Rules.parse(rules))
    with server.listen(port) as listener, contextlib.closing(MatchStore(record, options)) as store:
        client = Client(listener.getsockname()[1])
        client.table = Table(store)
        try:
            with server.running(client.table, listener):
                yield client
        finally:
            client.unsaved = client.table.close()
