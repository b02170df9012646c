"""Keeping a body that is too large off the embedded server's disk.

waitress stores a whole body before the site sees the request. One that the guards will refuse is
passed on with its headers alone, and its bytes are dropped as they come. Hanging up instead would
make a browser show a network error in place of the refusal.
"""

from copy import copy
from typing import Any

from django.conf import settings
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from studyplatform.guards import largest_body


class Channel(HTTPChannel):
    """One client's connection."""

    bytes_to_drop = 0

    def parser_class(self, adjustments: Any) -> "_Request":
        return _Request(adjustments, self)


class _Request(HTTPRequestParser):
    content_length: int
    expect_continue: bool

    def __init__(self, adjustments: Any, channel: Channel) -> None:
        super().__init__(adjustments)
        self._channel = channel

    def received(self, data: bytes) -> int:
        if dropped := min(len(data), self._channel.bytes_to_drop):
            self._channel.bytes_to_drop -= dropped
            return dropped
        return super().received(data)

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        has_session = f"{settings.SESSION_COOKIE_NAME}=" in self.headers.get("COOKIE", "")
        limit = largest_body(self.path, signed_in=has_session)
        if self.chunked:
            # Its length is unknown, so waitress itself stops it at the limit.
            self.adj: Any = copy(self.adj)
            self.adj.max_request_body_size = limit + 1
        elif self.content_length > limit:
            self._channel.bytes_to_drop = self.content_length
            if self.expect_continue:  # The client may now send the body, or its next request.
                self.headers["CONNECTION"] = "close"
            self.content_length, self.body_rcv, self.expect_continue = 0, None, False
