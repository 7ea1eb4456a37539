"""On the path of the cluster's processes. It notes each address that one uses, and refuses all but loopback."""

import os
import sys

_PLACE_OF_ADDRESS = {"socket.bind": 1, "socket.connect": 1, "socket.sendto": 1, "socket.getaddrinfo": 0}


def _check(event, arguments):
    if event in _PLACE_OF_ADDRESS:
        address = arguments[_PLACE_OF_ADDRESS[event]]
        host = address[0] if isinstance(address, tuple) else address
        with open(os.environ["ADDRESS_LOG"], "a") as log:  # noqa: PTH123
            print(os.getpid(), event, repr(host), file=log)
        if host != "127.0.0.1":
            raise RuntimeError(f"{event} to {host!r} would leave loopback.")


sys.addaudithook(_check)
