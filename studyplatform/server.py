"""The embedded server: waitress on loopback, with Celery's worker and scheduler as threads."""

import signal
import sys
from argparse import ArgumentParser
from threading import Event, Thread
from typing import Any, TextIO

import waitress
from celery.beat import Service
from django.conf import settings
from django.core.wsgi import get_wsgi_application

from evaluation.core.addresses import DEFAULT_PORT, remember_local_address, running_address
from evaluation.errors import Refused
from evaluation.jobs.kinds import QUEUES
from studyplatform.accounts import PASSWORD_FILE, first_administrator, signin_link
from studyplatform.celery import app
from studyplatform.uploads import Channel

HOST = "127.0.0.1"


def add_port_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=int, default=DEFAULT_PORT, metavar="N", help="0 takes any free one"
    )


class Server:
    """Binds its port when created, so that a busy port is reported before any long work."""

    def __init__(self, port: int) -> None:
        if not 0 <= port <= 65535:
            raise Refused(f"{port} is not a port. Choose one from 1024 to 65535.")
        try:
            self._waitress: Any = waitress.create_server(
                get_wsgi_application(),
                host=HOST,
                port=port,
                threads=8,
                connection_limit=900,
                asyncore_use_poll=True,
                clear_untrusted_proxy_headers=False,  # The guards decide whether to trust them.
            )
        except OSError as error:
            if running_address() == f"http://{HOST}:{port}":
                raise Refused(
                    f"This installation is already served on port {port}, by another `serve` or a "
                    "notebook. Stop that first, or get a link to it from `studyplatform signin`."
                ) from error
            raise Refused(
                f"Port {port} cannot be used ({error.strerror}). Choose another with --port."
            ) from error
        self._waitress.channel_class = Channel
        local = f"http://{HOST}:{self._waitress.effective_port}"
        self._running = remember_local_address(local)
        self.address = settings.PUBLIC_URL or local

    def run(self, *, announce: TextIO, try_it: str = "") -> None:
        user, password_file = first_administrator(), settings.HOME / PASSWORD_FILE
        lines = [f"Sign in:        {signin_link(user, self.address)}"]
        if password_file.exists():
            lines.append(f"                or as {user}; the first password is in {password_file}")
        if try_it:
            lines.append(f"Try the study:  {try_it}")
        print(*lines, "Press Ctrl-C to stop.", sep="\n", file=announce, flush=True)
        if settings.EMBEDDED_JOBS:
            _start_jobs()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        self._waitress.run()


def _start_jobs() -> None:
    app.loader.import_default_modules()
    for queue, workers in QUEUES.items():
        for number in range(workers):
            _start_worker(f"{queue}{number}@embedded", queue)
    # Service ignores the setting, and its default writes to a folder that may be read-only.
    scheduler = Service(app, max_interval=1, scheduler_cls=settings.CELERY_BEAT_SCHEDULER)
    Thread(target=scheduler.start, name="scheduler", daemon=True).start()


def _start_worker(name: str, queue: str) -> None:
    """Waits until it listens: the choice of queue is the app's, and the next worker changes it."""
    listening = Event()
    # Solo, in a daemon thread: a pool's threads would keep a stopped server alive.
    worker = app.WorkController(
        hostname=name,
        queues=[queue],
        pool_cls="solo",
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
        ready_callback=lambda _: listening.set(),
    )
    Thread(target=worker.start, name=name, daemon=True).start()
    if not listening.wait(timeout=120):
        raise Refused(f"The worker for the {queue} queue did not start. Start the server again.")
