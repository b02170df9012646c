"""Limits on every request, and the browser's rules for every page."""

from collections.abc import Callable
from time import time as _now

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from evaluation.models.answers import token_in

Handler = Callable[[HttpRequest], HttpResponse]

# A minute's requests, counted by each web process. A sitting has its own count, so that a
# thousand people behind one address use up nothing by answering.
REQUESTS_PER_ADDRESS = 6000
REQUESTS_PER_SITTING = 1200
LARGEST_FORM = 1_000_000
LARGEST_UPLOAD = 610_000_000  # The table reader's limit, and room for the form around it.

# The admin's theme evaluates expressions and sets styles inline. Participants' pages have a
# stricter policy of their own.
CONTENT_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
)


def guard(respond: Handler) -> Handler:
    """Middleware. It refuses before anything reads the request's body."""

    def guarded(request: HttpRequest) -> HttpResponse:
        response = _too_often(request) or _too_large(request) or respond(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_POLICY)
        return response

    return guarded


def client_address(request: HttpRequest) -> str:
    """Behind the proxy, the address that it added. Earlier ones are the sender's own claims."""
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "") if settings.PUBLIC_URL else ""
    return forwarded.rpartition(",")[2].strip() or request.META.get("REMOTE_ADDR", "")


def _too_often(request: HttpRequest) -> HttpResponse | None:
    signed, _, media = request.path.removeprefix("/p/").partition("/")
    in_sitting = request.path.startswith("/p/") and token_in(signed)
    # A sitting's media are counted apart, so that they can never hold up an answer.
    sender = (signed, bool(media)) if in_sitting else client_address(request)
    minute, second = divmod(int(_now()), 60)
    key = f"requests-{minute}-{hash(sender)}"
    count = 1 if cache.add(key, 1, timeout=120) else cache.incr(key)
    if count <= (REQUESTS_PER_SITTING if in_sitting else REQUESTS_PER_ADDRESS):
        return None
    advice = "Nothing is lost. Wait a minute, then reload this page."
    response = _refusal(request, 429, "Too many requests", advice)
    response["Retry-After"] = 60 - second
    return response


def largest_body(path: str, *, signed_in: bool) -> int:
    return LARGEST_UPLOAD if signed_in and path.startswith("/admin/") else LARGEST_FORM


def _too_large(request: HttpRequest) -> HttpResponse | None:
    length = request.META.get("CONTENT_LENGTH", "")
    size = int(length) if length.isdecimal() else 0
    if size <= LARGEST_FORM:
        return None
    if size <= (limit := largest_body(request.path, signed_in=request.user.is_authenticated)):
        return None
    advice = "A file can be 600 MB at most. Go back, and upload it gzipped or with fewer rows."
    if limit == LARGEST_FORM:
        advice = "A form can hold 1 MB. To upload a file, sign in first."
    return _refusal(request, 413, "That is too large", advice)


def _refusal(request: HttpRequest, status: int, heading: str, advice: str) -> HttpResponse:
    return render(request, "refused.html", {"heading": heading, "advice": advice}, status=status)


def locked_out(request: HttpRequest, *_: object) -> HttpResponse:
    advice = "Wait 15 minutes, or ask for a link from `studyplatform signin`."
    return _refusal(request, 429, "Too many wrong passwords", advice)


def is_signin_link(request: HttpRequest, *_: object) -> bool:
    """An expired link is no wrong password, and must not lock out the one that replaces it."""
    return request.path == reverse("signin")
