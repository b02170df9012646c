"""Requests to Prolific: paging, waiting, and telling the three kinds of failure apart."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import httpx

from hits.recruiter import (
    Declined,
    NotFound,
    OutcomeUnknown,
    RetryPolicy,
    Unavailable,
    is_loopback,
    seconds_to_wait,
)


class ProlificApi:
    def __init__(self, url: str, token: str, retry_policy: RetryPolicy) -> None:
        self._token, self._retry_policy = token, retry_policy
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Token {self._token}"},
            timeout=retry_policy.timeout,
            trust_env=not is_loopback(url),
        )

    def pages(self, path: str, **query: str) -> Iterator[dict[str, Any]]:
        """Prolific promises no count, link or page size. A page past the end is not found."""
        seen: set[str] = set()
        for number in count(1):
            try:
                page = self.get(path, **query, page=number, page_size=100)
            except NotFound:
                if number == 1:
                    raise
                return
            if not (new := [row for row in page["results"] if row["id"] not in seen]):
                return
            seen.update(row["id"] for row in new)
            yield from new

    def get(self, path: str, **query: Any) -> Any:
        return self.call("GET", path, params=query, harmless=True)

    def call(self, method: str, path: str, *, harmless: bool = False, **request: Any) -> Any:
        def once() -> Any:
            reply = self.request(method, path, **request)
            try:
                return {} if reply.status_code in (202, 204) else reply.json()
            except ValueError:
                raise OutcomeUnknown("Prolific's reply could not be read.") from None

        return self._retry_policy.call(once, harmless=harmless)

    def download(self, path: str, **request: Any) -> bytes:
        """A POST that only makes a file."""
        return self._retry_policy.call(
            lambda: self.request("POST", path, **request).content, harmless=True
        )

    def request(self, method: str, path: str, **request: Any) -> httpx.Response:
        try:
            reply = self._http.request(method, path, **request)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout):
            raise Unavailable("Prolific could not be reached.") from None
        except httpx.HTTPError as error:
            raise OutcomeUnknown(f"Prolific did not answer ({type(error).__name__}).") from None
        status = reply.status_code
        if reply.is_success:
            return reply
        wait = seconds_to_wait(reply.headers)
        if status == 429:
            raise Unavailable("Prolific asked us to slow down.", retry_after=wait)
        if status == 408 or not reply.is_client_error:
            raise OutcomeUnknown(f"Prolific had a fault (HTTP {status}).", retry_after=wait)
        if status == 401:
            raise Declined("Prolific did not accept PROLIFIC_API_TOKEN. Check the token.")
        complaint = _complaint(reply).replace(self._token, "[token]")[:500]
        raise (NotFound if status == 404 else Declined)(f"Prolific refused: {complaint}")


def _complaint(reply: httpx.Response) -> str:
    try:
        error = reply.json().get("error") or reply.json()
        detail = error.get("detail") or error.get("title") or error.get("message") or error
    except (ValueError, AttributeError):
        return f"HTTP {reply.status_code}."
    if isinstance(detail, dict):
        return "; ".join(f"{name}: {problem}" for name, problem in detail.items())
    return str(detail)
