"""Reaches GitHub through the operator's `gh api`, which has their login."""

import os
import re
import subprocess
import tempfile
from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType

from lanes.repo.git import collect_output
from lanes.util.text import first_line
from runners.forges.address import RepoAddress
from runners.forges.base import ForgeError, ForgeRefused
from runners.forges.rest import TIMEOUT, HttpReply, RestClient

_NO_LOGIN = 4  # gh's exit status
_RAW_OUTPUT = "--allow-escape-sequences"  # without it, a new gh refuses to print a log with colours
_QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "0", "NO_COLOR": "1"}
_CHANGING_OUTPUT = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")
_HEAD = re.compile(rb"HTTP/\S+ (\d{3})[^\n]*\n((?:[^\r\n]+\r?\n)*)\r?\n")


class GhClient(RestClient):
    """Runs `gh api` for each request.

    A GET is repeated with the ETag of its last reply, because GitHub does not count "not modified" against the limit.
    """

    page_size = MappingProxyType({"per_page": 100})
    login_advice = "run `gh auth login`, or set GH_TOKEN"
    MAX_KEPT_REPLIES = 200

    def __init__(self, address: RepoAddress, login: Mapping[str, str] = {}) -> None:
        super().__init__(address)
        self._login = dict(login)
        self._replies: dict[str, HttpReply] = {}  # by path

    def send(self, method: str, path: str, body: bytes | None) -> HttpReply:
        known = self._replies.pop(path, None) if method == "GET" else None
        options = ["--hostname", self.address.host, "--include", "--method", method]
        if known:
            options += ["--header", f"If-None-Match: {known.headers['etag']}"]
        if body is not None:
            options += ["--input", "-"]
        if is_log := path.endswith("/logs"):
            options += self._raw_output_options
        reply = self._read_reply(self._run("api", *options, path, stdin=body or b""))
        if known and reply.status == 304:
            reply = known._replace(headers={**known.headers, **reply.headers})
        if method == "GET" and reply.status == 200 and "etag" in reply.headers and not is_log:
            self._replies[path] = reply
            if len(self._replies) > self.MAX_KEPT_REPLIES:
                del self._replies[next(iter(self._replies))]
        return reply

    @cached_property
    def _raw_output_options(self) -> list[str]:
        return [_RAW_OUTPUT] if _RAW_OUTPUT.encode() in self._run("api", "--help").stdout else []

    def _read_reply(self, done: "subprocess.CompletedProcess[bytes]") -> HttpReply:
        head = _HEAD.match(done.stdout)
        if head and not (done.returncode and head[1].startswith(b"2")):  # else the body broke off
            fields = (line.partition(":") for line in head[2].decode(errors="replace").splitlines())
            headers = {name.lower(): value.strip() for name, _, value in fields}
            return HttpReply(int(head[1]), headers, done.stdout[head.end() :])
        if done.returncode == _NO_LOGIN:
            raise ForgeRefused(f"gh has no login for {self.address.host}; {self.login_advice}")
        raise ForgeError(f"{self.address.host} cannot be reached: {first_line(done.stderr.decode(errors='replace'))}")

    def _run(self, *args: str, stdin: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
        env = {name: value for name, value in os.environ.items() if name not in _CHANGING_OUTPUT} | _QUIET | self._login
        pipe = subprocess.PIPE
        with tempfile.TemporaryFile() as source:
            source.write(stdin)
            source.seek(0)
            try:
                process = subprocess.Popen(
                    ["gh", *args], env=env, stdin=source, stdout=pipe, stderr=pipe, start_new_session=True
                )
            except FileNotFoundError:
                raise ForgeRefused("GitHub needs gh; install it, and run `gh auth login`") from None
            except OSError as error:
                raise ForgeError(f"gh could not be started: {error.strerror}") from None
        if (printed := collect_output(process, TIMEOUT)) is None:
            raise ForgeError(f"{self.address.host} did not answer within {TIMEOUT:.0f}s")
        return subprocess.CompletedProcess(args, process.returncode, *printed)
