"""A `Table` over HTTP, for a browser on this machine and for nobody else."""

import contextlib
import errno
import json
import socket
import threading
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from chinchon_env.plumbing import Refusal

from .table import Stale, Table

HOST = "127.0.0.1"
MAX_BODY = 1 << 10  # bytes. A move takes about 60
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = "it is in use, perhaps by another table" if error.errno == errno.EADDRINUSE else error.strerror
        raise Refusal(f"cannot listen on port {port}: {cause}. Give another --port, or --port 0 for any") from None


@contextlib.contextmanager
def running(table: Table, listener: socket.socket) -> Iterator[threading.Thread]:
    """Serve from a thread. Signals then stay with the caller: in a request, uvicorn would swallow their exception."""
    config = uvicorn.Config(
        _app(table),
        headers=list(_HEADERS.items()),
        lifespan="off",
        ws="none",
        proxy_headers=False,
        log_config=None,  # its own would close every log handler that the program has
        log_level="error",
        timeout_graceful_shutdown=5,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        server.should_exit = True
        thread.join()


def _json(content: object, status: int = 200) -> Response:
    """In ASCII, since a name from the command line need not be valid Unicode."""
    return Response(json.dumps(content, allow_nan=False), status, media_type=JSONResponse.media_type)


def _own_page_only(app: ASGIApp) -> ASGIApp:
    """Another site may link to the table, and do nothing else with it."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        own = f"http://{headers['host']}"
        linked = scope["method"] == "GET" and headers.get("sec-fetch-mode") == "navigate"
        from_here = linked or headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        allowed = from_here and headers.get("origin", own) == own
        await (app if allowed else _json({"error": "only the table's own page may ask this"}, 403))(
            scope, receive, send
        )

    return guarded


async def _body(request: Request) -> dict[str, Any]:
    """No form on another site can send JSON's content type."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != JSONResponse.media_type:
        raise Refusal(f"a request must be {JSONResponse.media_type}")
    try:
        body = await request.json()
    except (ValueError, RecursionError, ClientDisconnect):
        body = None
    if not isinstance(body, dict):
        raise Refusal("a request must be a JSON object")
    return body


def _app(table: Table) -> Starlette:
    def page(_: Request) -> Response:
        return HTMLResponse(table.html())

    def lost(*_: object) -> Response:
        return HTMLResponse(table.html(lost=True), 404)

    def recorded(request: Request) -> Response:
        html = table.match_html(request.path_params["key"], request.url.path.endswith("/review"))
        return HTMLResponse(html) if html else lost()

    def state(request: Request, **more: object) -> Response:
        """The query says what the page has already."""
        since = request.query_params.get("since", "0")
        if not (since.isdecimal() and len(since) < 10):
            raise Refusal("since must be a number of steps")
        return _json(table.state(request.query_params.get("match"), int(since)) | more)

    def order(act: Callable[..., object], *fields: str) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            body = await _body(request)
            answer = await run_in_threadpool(act, *map(body.get, ("ticket", *fields)))
            return await run_in_threadpool(state, request, answer=answer)

        return endpoint

    def refused(_: Request, error: Exception) -> Response:
        return _json({"error": str(error)}, 409 if isinstance(error, Stale) else 400)

    routes = [
        Route("/", page),
        Route("/state", state),
        Route("/move", order(table.move, "move"), methods=["POST"]),
        Route("/new", order(table.new_match, "opponent", "rules"), methods=["POST"]),
        Route("/retry", order(table.retry), methods=["POST"]),
        Route("/hint", order(table.hint), methods=["POST"]),
        Route("/matches", lambda _: _json(table.matches())),
        Route("/matches/{key}", recorded),
        Route("/matches/{key}/review", recorded),
        Route("/matches/{key}/progress", lambda request: _json(table.review_progress(request.path_params["key"]))),
    ]
    guards = [
        Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"], www_redirect=False),
        Middleware(_own_page_only),
    ]
    handlers: dict[Any, Any] = {Refusal: refused, 404: lost}
    return Starlette(routes=routes, middleware=guards, exception_handlers=handlers, max_body_size=MAX_BODY)
