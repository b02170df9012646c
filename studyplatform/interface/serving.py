"""A server behind a notebook's link, which lasts as long as the notebook's process.

It is a process of its own, so that a busy cell keeps no rater waiting.
"""

import os
import signal
import subprocess
import sys
import time
from threading import Thread
from urllib.parse import urlsplit

import httpx
from django.conf import settings

from evaluation.core.addresses import running_address, site_address
from evaluation.errors import Refused
from studyplatform.interface.drawing import busy, say

LOG_FILE = "server.log"
# Kept, because a server stops once the pipe to it is closed.
_started: list[subprocess.Popen[bytes]] = []


def ensure_server() -> None:
    """Whoever sets a public address runs the server behind it."""
    if settings.PUBLIC_URL or running_address():
        return
    log = settings.HOME / LOG_FILE
    with log.open("ab") as errors:
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(urlsplit(site_address()).port)],
            env=os.environ | {"STUDYPLATFORM_HOME": str(settings.HOME)},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,  # It prints a link that signs anyone in.
            stderr=errors,
            start_new_session=True,  # Or interrupting a cell would stop it.
        )
    _started.append(server)
    with busy("Starting the server"):
        while not _answers(running_address()):
            if server.poll() is not None:
                raise Refused(f"The server did not start. {log} says why.")
            time.sleep(0.1)
    say(
        f"The site is served at {running_address()}, for this machine only, until this Python "
        "process ends. After that, `studyplatform serve` serves it."
    )


def _answers(address: str) -> bool:
    """The first request loads every page's code, which no rater should wait for."""
    try:
        return bool(address and httpx.get(f"{address}/healthz", trust_env=False))
    except httpx.TransportError:
        return False


def _serve(port: int) -> None:
    import django

    django.setup()
    from studyplatform.server import Server

    Thread(target=_stop_with_parent, daemon=True).start()
    try:
        server = Server(port)
    except Refused:  # Another program has the port.
        server = Server(0)
    server.run(announce=sys.stdout)


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
