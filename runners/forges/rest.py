"""Calls a forge's REST interface: decodes its replies, reads all pages of a list, and classifies its errors."""

import itertools
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple, TypeVar
from urllib.parse import urlencode

import msgspec

from lanes.util.text import one_line
from lanes.util.times import format_clock_time
from runners.forges.address import RepoAddress
from runners.forges.base import ForgeError, ForgeRefused

TIMEOUT = 60.0  # seconds for one request
DEFAULT_RATE_LIMIT_SECONDS = 60.0  # if the forge does not say how long to wait
MAX_RATE_LIMIT_SECONDS = 3600.0  # a longer wait comes from a wrong clock or header, and would outlast a restart

Value = TypeVar("Value")
Row = TypeVar("Row")


class HttpReply(NamedTuple):
    """The forge's reply to one request."""

    status: int
    headers: Mapping[str, str]  # with names in lower case
    body: bytes


class RestClient(ABC):
    """The REST interface of one forge. Paths are relative to the repository, unless they begin with a slash."""

    page_size: Mapping[str, int]  # the query that asks for the largest pages
    login_advice: str

    def __init__(self, address: RepoAddress) -> None:
        self.address = address

    @abstractmethod
    def send(self, method: str, path: str, body: bytes | None) -> HttpReply:
        """Send one request, with a path relative to the interface's root. Raises ForgeError if no reply comes."""

    def request(self, method: str, path: str, body: Mapping[str, object] | None = None, **query: object) -> HttpReply:
        """Return the reply to a request. Raises ForgeError, or ForgeRefused, unless it is a success."""
        path = path[1:] if path.startswith("/") else f"{self.address.api_path}/{path}".rstrip("/")
        data = None if body is None else msgspec.json.encode(body)
        reply = self.send(method, f"{path}?{urlencode(query)}" if query else path, data)
        if reply.status >= 300:
            raise self._error_of(reply)
        return reply

    def get(self, path: str, kind: type[Value], **query: object) -> Value:
        return self.decode(self.request("GET", path, None, **query), kind)

    def get_all(self, path: str, row: type[Row], **query: object) -> list[Row]:
        """Return the rows of all pages of a list."""
        return self.get_all_within(path, list[row], lambda page: page, **query)  # type: ignore[valid-type]

    def get_all_within(
        self, path: str, kind: type[Value], rows_of: Callable[[Value], list[Row]], **query: object
    ) -> list[Row]:
        """Return the rows of all pages of a list that is a field of each page."""
        rows: list[Row] = []
        for number in itertools.count(1):
            reply = self.request("GET", path, None, **query, **self.page_size, page=number)
            rows += (page := rows_of(self.decode(reply, kind)))
            total = reply.headers.get("x-total-count", "")  # Gitea has no links on some lists
            has_more = (
                'rel="next"' in reply.headers.get("link", "")
                or (total.isdecimal() and int(total) > len(rows))
                # A full page that GitHub calls "not modified" may lack the link to a page that was added since.
                or (not total and len(page) in self.page_size.values())
            )
            if not (page and has_more):
                break
        return rows

    def decode(self, reply: HttpReply, kind: type[Value]) -> Value:
        try:
            return msgspec.json.decode(reply.body, type=kind)
        except msgspec.DecodeError as error:
            raise ForgeError(f"{self.address.host} sent a reply that cannot be read: {error}") from None

    def _error_of(self, reply: HttpReply) -> ForgeError:
        host, cause = self.address.host, _message_of(reply)
        if (seconds := _rate_limit_seconds(reply, cause)) is not None:
            retry_at = time.time() + min(max(seconds, 1), MAX_RATE_LIMIT_SECONDS)
            until = format_clock_time(retry_at, time.time())
            return ForgeError(f"{host} limits our requests until {until}", retry_at=retry_at)
        if reply.status >= 500 or reply.status == 408:
            return ForgeError(f"{host} has an error of its own (HTTP {reply.status})")
        if reply.status == 401:
            return ForgeRefused(f"{host} does not accept the login; {self.login_advice}", status=reply.status)
        if reply.status < 400:
            cause = f"{self.address} has moved; give the remote its new address with `git remote set-url`"
        return ForgeRefused(f"{host} says: {cause}", status=reply.status)


class _ErrorDetail(msgspec.Struct):
    message: str = ""


class _ErrorBody(msgspec.Struct):
    message: str = ""
    errors: list[_ErrorDetail | str] | None = None


def _message_of(reply: HttpReply) -> str:
    """Return the forge's own words for an error."""
    parts = []
    with suppress(msgspec.DecodeError):
        body = msgspec.json.decode(reply.body, type=_ErrorBody)
        parts = [body.message, *(each if isinstance(each, str) else each.message for each in body.errors or ())]
    return one_line(": ".join(filter(None, parts))) or f"HTTP {reply.status}"


def _rate_limit_seconds(reply: HttpReply, message: str) -> float | None:
    """Return the seconds to wait if the reply reports a rate limit, and otherwise None."""
    if reply.status not in (403, 429):
        return None
    wait, reset = reply.headers.get("retry-after", ""), reply.headers.get("x-ratelimit-reset", "")
    if wait.isdecimal():
        return float(wait)
    if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return float(reset) - time.time()
    is_limit = reply.status == 429 or "rate limit" in message.lower()  # GitHub's secondary limit has only its words
    return DEFAULT_RATE_LIMIT_SECONDS if is_limit else None
