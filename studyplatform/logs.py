"""Keeping people's addresses out of the log."""

import logging
import re

# A sitting's address is its credential. A query holds ids, invitations and sign-in tokens.
_PRIVATE = re.compile(r"(?<=/p/)[^/\s]+|(?<=/\?)\S+")


class RedactingFormatter(logging.Formatter):
    """It works on the finished text, so tracebacks are covered too."""

    def format(self, record: logging.LogRecord) -> str:
        return _PRIVATE.sub("[hidden]", super().format(record))


def formatter() -> RedactingFormatter:
    return RedactingFormatter("%(asctime)s %(levelname)s %(name)s: %(message)s")
