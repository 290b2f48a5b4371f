"""An HTTP proxy in front of a test's own forge, at which the test can break off any call, git's included."""

import threading
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Proxy(ThreadingHTTPServer):
    """A running proxy, as a context manager.

    `may_pass(moment, method, path)` is asked "before" a request is passed on, and "after" the forge has answered.
    If it says no, the connection is closed without a reply.
    """

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target, self.url = urlsplit(target).netloc, f"http://127.0.0.1:{self.server_port}"
        self.may_pass = lambda moment, method, path: True

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,)).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.server.may_pass("before", self.command, self.path):
            return
        with closing(HTTPConnection(self.server.target, timeout=60)) as forge:
            forge.request(self.command, self.path, body, dict(self.headers))
            reply = forge.getresponse()
            data = reply.read()
        if not self.server.may_pass("after", self.command, self.path):
            return
        with suppress(ConnectionError):
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                if name.lower() not in ("transfer-encoding", "content-length", "connection"):
                    self.send_header(name, value)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST = do_PATCH = do_PUT = relay
