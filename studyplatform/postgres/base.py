"""PostgreSQL, with a cheaper check of whether a kept connection still works.

Django checks before each request with a query, which costs a busy server as much as storing an
answer does.
"""

import select
import time

from django.db.backends.postgresql import base

# A connection that dies without a word, as behind a firewall, is noticed after this many seconds.
TRUSTED_FOR = 1.0


class DatabaseWrapper(base.DatabaseWrapper):
    _trusted_until = 0.0

    def is_usable(self) -> bool:
        if time.monotonic() < self._trusted_until and not self.errors_occurred and self._is_quiet():
            return True
        usable = super().is_usable()
        self._trusted_until = time.monotonic() + TRUSTED_FOR if usable else 0
        return usable

    def _is_quiet(self) -> bool:
        """A server that stops, is killed or ends the session leaves something to read."""
        if self.connection is None or self.connection.closed:
            return False
        waiting = select.poll()
        waiting.register(self.connection.fileno(), select.POLLIN)
        return not waiting.poll(0)
