"""How a forge's errors are sorted."""

import time

import pytest

from runners.forges.address import RepoAddress
from runners.forges.base import ForgeError, ForgeRefused
from runners.forges.rest import HttpReply, RestClient


class OneReply(RestClient):
    login_advice = "log in"

    def __init__(self, reply):
        super().__init__(RepoAddress("https://forge.example", "acme", "shop"))
        self._reply = reply

    def send(self, method, path, body):
        return self._reply


def error_of(status, headers, body=b""):
    with pytest.raises(ForgeError) as raised:
        OneReply(HttpReply(status, headers, body)).get("pulls", list[int])
    return raised.value


@pytest.mark.parametrize(
    ("status", "headers", "body", "seconds"),
    [
        (403, {"retry-after": "90"}, b"", 90),
        (429, {"retry-after": "Fri, 01 Jan 2027 00:00:00 GMT"}, b"<html>", 60),
        (403, {"x-ratelimit-remaining": "4000"}, b'{"message": "You have exceeded a secondary rate limit"}', 60),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "0"}, b"", 1),
        (429, {"retry-after": "9" * 400}, b"", 3600),
    ],
)
def test_a_rate_limit_is_no_refusal_and_ends_within_an_hour(status, headers, body, seconds):
    began = time.time()
    error = error_of(status, headers, body)
    assert type(error) is ForgeError
    assert began <= error.retry_at - seconds <= time.time()


@pytest.mark.parametrize(
    ("status", "body", "kind", "words"),
    [
        (502, b"<html>", ForgeError, "HTTP 502"),
        (200, b"<html>Sign in", ForgeError, "cannot be read"),
        (301, b"", ForgeRefused, "git remote set-url"),
        (403, b'{"message": "No\\nway", "errors": null}', ForgeRefused, "says: No way"),
        (422, b'{"message": "Bad", "errors": ["a", {"message": "b"}, {"code": "c"}]}', ForgeRefused, "says: Bad: a: b"),
    ],
)
def test_only_an_error_that_will_last_is_a_refusal(status, body, kind, words):
    error = error_of(status, {}, body)
    assert (type(error), error.retry_at) == (kind, 0)
    assert words in str(error)
