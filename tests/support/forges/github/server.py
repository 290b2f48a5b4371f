"""Serves a Repository as GitHub does, on a Unix socket, and checks all that passes against the description."""

import hashlib
import json
import shutil
import tempfile
import threading
import time
import traceback
from contextlib import contextmanager, suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingUnixStreamServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.forges.github.api import LOG_HOST, Api, Redirect, Rows, find_route
from tests.support.forges.github.description import Violation, load, operation
from tests.support.forges.github.repository import NAME, OWNER, Refusal


def token_of(login):
    return f"dummy-token-of-{login}"


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict  # with names in lower case
    body: dict | None

    def __str__(self):
        """Return a name such as `POST pulls` or `GET /user`."""
        return f"{self.method} {self.path.removeprefix(f'/repos/{OWNER}/{NAME}/')}"


class Reply(NamedTuple):
    status: int
    body: object = None  # bytes, or a value for JSON
    headers: dict = {}  # noqa: RUF012 - never changed


def error_reply(status, message, headers={}):  # noqa: B006
    return Reply(status, {"message": message, "documentation_url": "https://example.invalid/"}, headers)


class GitHubServer:
    """A running stand-in, as a context manager. Leaving it fails the test if anything broke the description.

    A test may set `hook(request, carry_out)`, which is called for each request, in the server's thread. It returns
    the Reply, or None to end the connection without one. `carry_out()` does what was asked and returns GitHub's reply,
    so a hook can act before or after that, or leave it out.
    """

    def __init__(self, repository):
        load()
        self.repository, self.lock = repository, threading.RLock()
        self.hook = lambda request, carry_out: carry_out()
        self.exchanges = []  # each (Request, Reply or None) so far
        self.violations = []
        self.page_size = 3  # so that every test reads lists of several pages
        self._failure = None

    def __enter__(self):
        self._folder = tempfile.mkdtemp(dir="/tmp")  # a socket's path must be short
        self.socket = f"{self._folder}/github"
        self._server = ThreadingUnixStreamServer(self.socket, _Handler)
        self._server.stand_in, self._server.daemon_threads = self, True
        threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        shutil.rmtree(self._folder)
        assert not self.violations, "\n".join(self.violations)

    @contextmanager
    def failing(self, reply):
        """Answer each request with this error meanwhile, without carrying it out."""
        self._failure = reply
        try:
            yield
        finally:
            self._failure = None

    def outage(self):
        return self.failing(error_reply(503, "Service Unavailable"))

    def rate_limit(self, seconds):
        """Refuse each request meanwhile, and say that the limit ends in so many seconds."""
        headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time() + seconds))}
        return self.failing(error_reply(403, "API rate limit exceeded", headers))

    def answer(self, request):
        try:
            reply = self.hook(request, lambda: self._carry_out(request))
        except BaseException:  # as is pytest's failure, in a hook
            self.violations.append(f"{request}: {traceback.format_exc(-3)}")
            reply = error_reply(500, "The stand-in has failed")
        self.exchanges.append((request, reply))
        return reply

    def _carry_out(self, request):
        if request.headers["host"] == LOG_HOST and "authorization" not in request.headers:
            return Reply(200, next(each.log for each in self.repository.jobs if request.path == f"/{each.id}").encode())
        if request.headers["host"] != "api.github.com":
            raise Violation(f"it is for {request.headers['host']}")
        template, texts, function = find_route(request.method, request.path)
        described = operation(request.method, template)
        with self.lock:
            values = described.read_parameters("path", texts) | described.read_parameters("query", request.query)
            described.check_body(request.body)
            try:
                reply = self._failure or self._call(function, request, values | (request.body or {}))
            except Refusal as refusal:
                reply = error_reply(refusal.status, refusal.message)
                if refusal.details:
                    reply.body["errors"] = [{"code": "custom", "message": each} for each in refusal.details]
            reply = reply._replace(body=described.reply_body(reply.status, reply.body))
        if (request.method, reply.status) != ("GET", 200):
            return reply
        tag = {"ETag": f'W/"{hashlib.sha256(json.dumps(reply.body).encode()).hexdigest()}"'}
        if request.headers.get("if-none-match") == tag["ETag"]:
            return Reply(304, None, tag)
        return reply._replace(headers=reply.headers | tag)

    def _call(self, function, request, values):
        token = request.headers.get("authorization", "").rpartition(" ")[2]
        if (login := next((each for each in self.repository.rights if token_of(each) == token), None)) is None:
            raise Refusal(401, "Bad credentials")
        if (values.pop("owner", OWNER).lower(), values.pop("repo", NAME).lower()) != (OWNER, NAME):
            raise Refusal(404, "Not Found")
        page, size = values.pop("page", 1), min(values.pop("per_page", 30), self.page_size)
        self.repository.follow_pushes()
        result = function(Api(self.repository, login), **values)
        if isinstance(result, Redirect):
            return Reply(302, None, {"Location": result.url})
        if not isinstance(result, Rows):
            return Reply(201 if request.method == "POST" else 200, result)
        rows = result.rows[(page - 1) * size : page * size]
        body = {result.name: rows, "total_count": len(result.rows), **(result.others or {})} if result.name else rows
        link = f'<https://api.github.com{request.path}?{urlencode(request.query | {"page": page + 1})}>; rel="next"'
        return Reply(200, body, {"Link": link} if page * size < len(result.rows) else {})


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        stand_in, url = self.server.stand_in, urlsplit(self.path)
        body = json.loads(self._read_body() or "null")
        headers = {name.lower(): value for name, value in self.headers.items()}
        if (
            reply := stand_in.answer(Request(self.command, url.path, dict(parse_qsl(url.query)), headers, body))
        ) is None:
            return
        is_json = not isinstance(reply.body, bytes | None)
        data = json.dumps(reply.body).encode() if is_json else reply.body or b""
        headers = {
            "Date": formatdate(stand_in.repository.now(), usegmt=True),
            "Content-Type": "application/json; charset=utf-8" if is_json else "text/plain",
            "Content-Length": str(len(data)),
        }
        with suppress(ConnectionError):  # gh may have been killed
            self.send_response_only(reply.status)
            for name, value in (headers | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def _read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        data = b""
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            data += chunk
        return data

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _serve
