"""The questions of a trial, and its two clocks."""

import time
from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.signing import BadSignature, Signer

_MAX_MS = 2**31 - 1


class VerificationForm(forms.Form):
    """The KW-ATTN paper's Figure 3."""

    def __init__(self, data: Mapping[str, Any] | None, *, wording: Mapping[str, str]) -> None:
        super().__init__(data)
        errors = dict.fromkeys(["required", "invalid_choice"], wording["choose_one"])
        self.fields["fits"] = forms.ChoiceField(
            choices=[("yes", wording["yes"]), ("no", wording["no"])], error_messages=errors
        )
        self.fields["confidence"] = forms.TypedChoiceField(
            choices=[(point, point) for point in range(1, 6)], coerce=int, error_messages=errors
        )


def page_ms(posted: Mapping[str, Any]) -> int | None:
    """What the page measured. A broken clock costs the time, never the answer."""
    try:
        return _storable(int(posted.get("page_ms", "")))
    except ValueError:
        return None


def shown_stamp() -> str:
    """When a trial was sent. It travels in the form, so showing a page writes nothing."""
    return Signer(salt="shown").sign(str(time.time_ns() // 1_000_000))


def server_ms(posted: Mapping[str, Any]) -> int | None:
    try:
        shown = int(Signer(salt="shown").unsign(posted.get("shown", "")))
    except BadSignature:
        return None
    return _storable(time.time_ns() // 1_000_000 - shown)


def _storable(milliseconds: int) -> int | None:
    return milliseconds if 0 <= milliseconds <= _MAX_MS else None
