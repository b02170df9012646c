"""gunicorn's settings: `gunicorn -c python:studyplatform.gunicorn`. Its flags override them."""

import os
from typing import Any

from studyplatform import logs

wsgi_app = "studyplatform.wsgi:application"
bind = "127.0.0.1:8000"
# A process for each core, since Python runs one thread at a time. The threads let participants
# answer while a researcher waits for a report. Each holds a database connection.
workers = min(os.cpu_count() or 1, 8)
worker_class = "gthread"
threads = 4
worker_connections = 2000
keepalive = 30
preload_app = True
control_socket_disable = True  # Two servers of one user would share its path.


def on_starting(server: Any) -> None:
    """gunicorn has logs of its own, which name the address of a request."""
    for handler in (*server.log.error_log.handlers, *server.log.access_log.handlers):
        handler.setFormatter(logs.formatter())
