"""Listening, until a signal says to stop."""

import contextlib
import gc
import ipaddress
import logging
import signal
import socket
import sys

import uvicorn
from starlette.types import ASGIApp

from fenlei.classifier import Classifier
from fenlei.errors import FenleiError, InputError
from fenlei.features.concepts.encoder import encoder_named
from fenlei.server.answering import Render
from fenlei.server.app import create_app
from fenlei.server.guard import Access
from fenlei.sources.records import Records

_GRACE = 10  # Seconds that running requests get to finish.


def listen(host: str, port: int, access: Access) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not access.token and not ipaddress.ip_address(address[0]).is_loopback:
            raise InputError(f"Other machines could reach {host}, so it needs a token. Set FENLEI_TOKEN.")
        return socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port.") from None


def serve(model: Classifier, listener: socket.socket, access: Access, render: Render) -> None:
    # Uvicorn finishes the running requests, and then sends the signal on to this handler.
    for stopping in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stopping, lambda *_: sys.exit(0))
    if encoder := model.settings.encoder:
        encoder_named(encoder).probe()  # One that cannot be loaded fails now, and not in every request.
    with model.in_background():
        app = create_app(model, access, render)
        _rehearse(model, render)
        gc.freeze()
        host, port = listener.getsockname()[:2]
        logging.getLogger("fenlei").info("Serving at http://%s:%d/", f"[{host}]" if ":" in host else host, port)
        run(app, listener)


def _rehearse(model: Classifier, render: Render) -> None:
    """Load or compile the kernels on a toy with the model's settings, so that no request waits for that."""
    with contextlib.suppress(FenleiError), Classifier(**model.settings.in_use()) as toy:
        toy.configure(refit_share=100)
        toy.add_many(["one 一", "one two", "three 三", "three four"], ["a", "a", "b", "b"])
        toy.relabel(toy.add("five", "a"), "b")
        render([Records("", ["one"])], toy.classify_many(["one"]), None, toy.several_labels)
        toy.explain("one")


def run(app: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        access_log=False,  # Addresses hold ids and the words searched for.
        log_level="error",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE,
    )
    uvicorn.Server(config).run([listener])
