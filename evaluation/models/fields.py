"""JSON text that is stored compressed when it is long, so that writing it takes no long lock."""

import zlib
from base64 import b64decode, b64encode
from typing import Any

from django.db import models

PACKED_FROM = 1_000_000  # characters
_MARK = "zlib:"


def packed(text: str) -> str:
    """What to store in a `PackedTextField`. It takes a while, so call it before the transaction."""
    if len(text) < PACKED_FROM:
        return text
    return _MARK + b64encode(zlib.compress(text.encode(), level=3)).decode()


class PackedTextField(models.TextField):
    def from_db_value(self, value: str, expression: Any, connection: Any) -> str:
        if not value.startswith(_MARK):
            return value
        return zlib.decompress(b64decode(value.removeprefix(_MARK))).decode()

    def deconstruct(self) -> Any:
        """To migrations, and so to backups, it is the plain text that is stored."""
        name, _, arguments, options = super().deconstruct()
        return name, "django.db.models.TextField", arguments, options
