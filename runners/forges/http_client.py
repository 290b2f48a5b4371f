"""Reaches Gitea and Forgejo over HTTP."""

import threading
import time
from concurrent.futures import Future, wait
from http.client import HTTPException
from types import MappingProxyType
from urllib.error import HTTPError, URLError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from lanes.model.pull_request import GITEA_TOKEN
from lanes.repo.git import ABORT_POLL_SECONDS, GitAborted, should_abort
from runners.forges.address import RepoAddress
from runners.forges.base import ForgeError
from runners.forges.rest import TIMEOUT, HttpReply, RestClient

SCOPES = ("write:repository", "write:issue", "read:user", "read:organization")


class _NoRedirects(HTTPRedirectHandler):
    """Follows no redirect, which would turn a POST into a GET, and could take the token to another host."""

    def redirect_request(self, *args: object, **kwargs: object) -> None:
        return None


class HttpClient(RestClient):
    """Sends each request with the token, if there is one."""

    page_size = MappingProxyType({"limit": 50})
    login_advice = f"set {GITEA_TOKEN} to a token with the scopes {', '.join(SCOPES)}"

    def __init__(self, address: RepoAddress, token: str = "") -> None:
        super().__init__(address)
        self._token = token

    def send(self, method: str, path: str, body: bytes | None) -> HttpReply:
        """Send the request from a thread of its own, so that a cancel need not wait for a server that hangs."""
        headers = {"Content-Type": "application/json", "User-Agent": "loop-tui"}
        headers |= {"Authorization": f"token {self._token}"} if self._token else {}
        request = Request(f"{self.address.site}/api/v1/{path}", body, headers, method=method)
        reply, began, check = Future[HttpReply](), time.monotonic(), should_abort.get()
        threading.Thread(target=self._exchange, args=(request, reply), daemon=True).start()
        while not wait([reply], ABORT_POLL_SECONDS).done:
            if (seconds := time.monotonic() - began) > TIMEOUT:
                raise ForgeError(f"{self.address.host} did not answer within {TIMEOUT:.0f}s")
            if check and (reason := check(seconds)):
                raise GitAborted(reason)
        return reply.result()

    def _exchange(self, request: Request, reply: Future[HttpReply]) -> None:
        try:
            try:
                response = build_opener(_NoRedirects).open(request, timeout=TIMEOUT)
            except HTTPError as error:
                response = error
            with response:
                headers = {name.lower(): value for name, value in response.headers.items()}
                reply.set_result(HttpReply(response.status, headers, response.read()))
        except (OSError, HTTPException, ValueError) as error:
            cause = error.reason if isinstance(error, URLError) else error
            reply.set_exception(ForgeError(f"{self.address.host} cannot be reached: {cause}"))
