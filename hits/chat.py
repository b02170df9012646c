"""A language model behind any server that speaks OpenAI's chat completions API."""

import json
from dataclasses import dataclass
from typing import Any, Self

import httpx

from hits.recruiter import (
    Declined,
    OutcomeUnknown,
    Unavailable,
    checked_endpoint,
    is_loopback,
    required,
    seconds_to_wait,
)

URL_VARIABLE, KEY_VARIABLE = "JUDGE_API_URL", "JUDGE_API_KEY"
TIMEOUT_SECONDS = 300
# For the text that a server's chat template adds, such as a system prompt of its own.
_TEMPLATE_TOKENS = 500
_PATH = "/chat/completions"
Message = dict[str, str]


class BadRequest(Declined):
    """The server refused this one request, perhaps as too long. Others may work."""


@dataclass(frozen=True)
class Completion:
    text: str
    # The server's own name for the model that answered.
    model: str
    was_cut_off: bool
    # Input and output, if the server counts them.
    tokens: tuple[int, int] | None


def most_input_tokens(messages: list[Message], schema: dict[str, Any]) -> int:
    """No tokenizer in use makes more tokens of a text than it has bytes."""
    return len(json.dumps([messages, schema], ensure_ascii=False).encode()) + _TEMPLATE_TOKENS


def checked_address(url: str) -> str:
    if not url.strip():
        raise Declined(f"Name the model's server: give --endpoint, or set {URL_VARIABLE}.")
    if "?" in url or "#" in url:
        raise Declined(f"The endpoint cannot hold ? or #. A key belongs in {KEY_VARIABLE}.")
    try:
        return checked_endpoint("The endpoint", url.strip()).removesuffix(_PATH)
    except Declined as refusal:
        raise Declined(f"{refusal} Only a server on this machine may use http://.") from None


def _tokens(usage: dict[str, Any]) -> tuple[int, int] | None:
    """Some servers charge for a model's reasoning, yet count it only in the total."""
    read, written = usage.get("prompt_tokens"), usage.get("completion_tokens")
    if not (isinstance(read, int) and isinstance(written, int) and read > 0 and written >= 0):
        return None
    total = usage.get("total_tokens")
    return read, max(written, total - read if isinstance(total, int) else 0)


class ChatModel:
    def __init__(self, url: str, key: str, model: str, max_tokens: int) -> None:
        url = checked_address(url)
        self._key = required({KEY_VARIABLE: key}, KEY_VARIABLE)[0] if key.strip() else ""
        self._parameters = {"model": model, "max_tokens": max_tokens, "temperature": 0}
        self._takes_schema = True
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(TIMEOUT_SECONDS, connect=10),
            trust_env=not is_loopback(url),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    def complete(self, messages: list[Message], schema: dict[str, Any]) -> Completion:
        """At most one request is charged for, and only with a completion or OutcomeUnknown."""
        while True:
            body: dict[str, Any] = {**self._parameters, "messages": messages}
            if self._takes_schema:
                shape = {"name": "answers", "strict": True, "schema": schema}
                body["response_format"] = {"type": "json_schema", "json_schema": shape}
            try:
                return self._read(self._post(body))
            except BadRequest as refusal:
                if not self._do_without(str(refusal)):
                    raise

    def _do_without(self, complaint: str) -> bool:
        """Servers differ in the parameters that they take, and name the one that they refuse."""
        if "max_completion_tokens" in complaint and "max_tokens" in self._parameters:
            self._parameters["max_completion_tokens"] = self._parameters.pop("max_tokens")
        elif "temperature" in complaint and "temperature" in self._parameters:
            del self._parameters["temperature"]
        elif self._takes_schema and ("response_format" in complaint or "json_schema" in complaint):
            self._takes_schema = False
        else:
            return False
        return True

    def _post(self, body: dict[str, Any]) -> httpx.Response:
        try:
            reply = self._http.post(_PATH, json=body)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError):
            raise Unavailable("The model's server could not be reached.") from None
        except httpx.HTTPError as error:
            raise OutcomeUnknown(f"The server did not answer ({type(error).__name__}).") from None
        if reply.is_success:
            return reply
        status, wait = reply.status_code, seconds_to_wait(reply.headers)
        if status == 401:  # Such a reply may quote a part of the key.
            raise Declined(f"The server wants a valid key. Check {KEY_VARIABLE}.")
        said = f"The server answered HTTP {status}. {self._complaint(reply)}".strip()
        if status in (429, 503):
            raise Unavailable(said, retry_after=wait)
        if status == 408 or reply.is_server_error:
            raise OutcomeUnknown(said, retry_after=wait)
        if status in (400, 413, 422):
            raise BadRequest(said)
        raise Declined(f"{said} Check the model's name, and the endpoint, which often ends in /v1.")

    def _complaint(self, reply: httpx.Response) -> str:
        try:
            error = reply.json().get("error") or reply.json()
            said = error if isinstance(error, str) else error.get("message") or error.get("detail")
        except (ValueError, AttributeError):
            return ""
        return "".join(filter(str.isprintable, " ".join(self._clean(said or "").split())))[:400]

    def _read(self, reply: httpx.Response) -> Completion:
        try:
            found = reply.json()
            choice, usage = found["choices"][0], found.get("usage") or {}
            text = choice["message"].get("content") or choice["message"].get("refusal") or ""
            tokens = _tokens(usage)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise OutcomeUnknown("The server's reply is not a chat completion.") from None
        return Completion(
            self._clean(text),
            self._clean(found.get("model") or ""),
            choice.get("finish_reason") == "length",
            tokens,
        )

    def _clean(self, said: object) -> str:
        """Fit to store: without the key, or characters that a database refuses."""
        text = str(said).replace("\0", "").encode(errors="replace").decode()
        return text.replace(self._key, "[key]") if self._key else text
