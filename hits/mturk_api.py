"""Requests to MTurk: paging, waiting, and telling the three kinds of failure apart."""

from collections.abc import Iterator
from functools import cache
from threading import Lock
from typing import Any

from hits.recruiter import (
    Declined,
    NotFound,
    OutcomeUnknown,
    RetryPolicy,
    Unavailable,
    is_loopback,
    seconds_to_wait,
)

_ONE_AT_A_TIME = Lock()


class MTurkApi:
    def __init__(
        self, url: str, key: str, secret: str, token: str | None, retry_policy: RetryPolicy
    ) -> None:
        from botocore.config import Config

        self._secrets, self._retry_policy = [key, secret, *([token] if token else [])], retry_policy
        self._client = _new_client(
            endpoint_url=url,
            region_name="us-east-1",
            aws_access_key_id=key,
            aws_secret_access_key=secret,
            aws_session_token=token,
            config=Config(
                # botocore's own retries would resend a write that may have succeeded.
                retries={"total_max_attempts": 1},
                connect_timeout=retry_policy.timeout,
                read_timeout=retry_policy.timeout,
                proxies={} if is_loopback(url) else None,
                defaults_mode="legacy",
            ),
        )

    def pages(self, operation: str, key: str, **request: Any) -> Iterator[dict[str, Any]]:
        while True:
            page = self.call(operation, MaxResults=100, **request)
            yield from page.get(key, [])
            if not page.get("NextToken"):
                return
            request["NextToken"] = page["NextToken"]

    def call(self, operation: str, **request: Any) -> Any:
        harmless = operation.startswith(("get_", "list_")) or operation == "create_hit_type"
        return self._retry_policy.call(lambda: self._request(operation, request), harmless=harmless)

    def _request(self, operation: str, request: dict[str, Any]) -> Any:
        from botocore import exceptions

        try:
            return getattr(self._client, operation)(**request)
        except (exceptions.EndpointConnectionError, exceptions.ConnectTimeoutError):
            raise Unavailable("MTurk's endpoint could not be reached.") from None
        except exceptions.BotoCoreError as error:
            raise OutcomeUnknown(f"MTurk did not answer ({type(error).__name__}).") from None
        except exceptions.ClientError as error:
            reply = error.response
        status, cause = reply["ResponseMetadata"]["HTTPStatusCode"], reply.get("TurkErrorCode", "")
        message = reply["Error"].get("Message", "")
        wait = seconds_to_wait(reply["ResponseMetadata"]["HTTPHeaders"])
        if status == 429 or reply["Error"].get("Code") == "ThrottlingException":
            raise Unavailable("MTurk asked us to slow down.", retry_after=wait)
        if status == 408 or not 400 <= status < 500:
            raise OutcomeUnknown(f"MTurk had a fault (HTTP {status}).", retry_after=wait)
        token = request.get("UniqueRequestToken")
        if cause.endswith("AlreadyExists") or (token and token in message):
            raise Repeated
        for secret in self._secrets:
            message = message.replace(secret, "[credential]")
        kind = NotFound if cause.endswith("DoesNotExist") else Declined
        raise kind(f"MTurk refused: {message[:500]}")


@cache
def _session() -> Any:
    import boto3  # Slow to import, and most installations never need it.

    return boto3.Session()


def _new_client(**options: Any) -> Any:
    with _ONE_AT_A_TIME:  # A client is safe in threads; making one is not.
        return _session().client("mturk", **options)


class Repeated(Exception):
    """MTurk answers a request token that it knows with an error, not with its first reply."""
