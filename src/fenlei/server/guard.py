"""What every request passes first: who may ask, how much, and what is recorded of it."""

import hmac
import ipaddress
import logging
import time
import traceback
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fenlei.errors import InputError
from fenlei.server.failures import EXPECTED, TOO_LARGE, refusal, response_to
from fenlei.server.limits import LARGEST_BODY
from fenlei.server.metrics import Metrics
from fenlei.server.page import page

_ALWAYS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]

log = logging.getLogger("fenlei")


@dataclass(frozen=True)
class Access:
    token: str | None = None
    read_only: bool = False

    def __post_init__(self) -> None:
        if self.token is not None and not (self.token and all("!" <= letter <= "~" for letter in self.token)):
            raise InputError("A token must be ASCII letters, digits and signs, with no blanks. Choose another.")


class Guard:
    def __init__(self, app: ASGIApp, shortcut: Route, access: Access, metrics: Metrics) -> None:
        """`shortcut` is a POST route of the app's that is called directly, since the way there takes longer than it."""
        self._app, self._shortcut, self._metrics = app, shortcut, metrics
        self._token = access.token and access.token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), 0

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_ALWAYS]
            await send(message)

        try:
            headers = dict(scope["headers"])
            handler = self._refusal(scope["path"], headers) or self._app
            # A body of undeclared length goes through the app, which limits it as it comes.
            is_short = (
                scope["path"] == self._shortcut.path and scope["method"] == "POST" and b"content-length" in headers
            )
            if is_short and handler is self._app:
                scope["route"] = self._shortcut
                handler = await self._shortcut.endpoint(Request(scope, receive))
            await handler(scope, receive, send_marked)
        except ClientDisconnect:
            pass
        except Exception as error:
            if not isinstance(error, EXPECTED):
                # An exception's message may quote a text, so only its type and its place are logged.
                place = traceback.extract_tb(error.__traceback__)[-1]
                log.error("%s at %s, line %s.", type(error).__name__, place.filename, place.lineno)
            if not status:
                await (await response_to(None, error))(scope, receive, send_marked)
        self._metrics.count(scope, status, time.perf_counter() - start)

    def _refusal(self, path: str, headers: dict[bytes, bytes]) -> Response | None:
        host, origin = headers.get(b"host", b"").lower(), headers.get(b"origin")
        # Another site can point its own name at this machine. It cannot know a token.
        if not self._token and not _names_this_machine(host):
            return refusal(403, "Without a token this server answers only to localhost and loopback addresses.")
        is_foreign = headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site") and path != "/"
        if is_foreign or (origin is not None and origin.lower().partition(b"://")[2] != host):
            return refusal(403, "Pages of other sites may not use this server. Open its own page.")
        if self._token and path != "/healthz":
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(given.strip(), self._token):
                # The page holds nothing of the model, and is what asks a person for the token.
                answer = page(401) if path == "/" else refusal(401, "Send the token as Authorization: Bearer TOKEN.")
                answer.headers["www-authenticate"] = "Bearer"
                return answer
        if int(headers.get(b"content-length", 0)) > LARGEST_BODY:
            return refusal(413, TOO_LARGE)
        return None


@lru_cache(16)
def _names_this_machine(host: bytes) -> bool:
    try:
        name = urlsplit(b"//" + host).hostname or b""
        return name == b"localhost" or ipaddress.ip_address(name.decode()).is_loopback
    except ValueError:
        return False
