"""HTTP servers for tests: one that answers by a function, and a proxy that injects faults."""

import contextlib
import http.client
import http.server
import socket
import threading
from typing import NamedTuple
from urllib.parse import urlsplit

from support.servers.process import HOST


class Request(NamedTuple):
    method: str
    path: str  # with the query, as it was sent
    headers: http.client.HTTPMessage
    body: bytes
    port: int  # the client's, which tells its connections apart


class Reply(NamedTuple):
    status: int = 200
    body: bytes = b""
    headers: tuple = ()  # pairs
    is_cut: bool = False  # the connection ends halfway through the body


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while size := int(self.rfile.readline().split(b";")[0], 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        while self.rfile.readline().strip():
            pass
        return b"".join(chunks)

    def _answer(self):
        target = self.requestline.split()[1]
        request = Request(self.command, target, self.headers, self._body(), self.client_address[1])
        self.server.requests.append(request._replace(body=request.body[:1_000_000]))
        reply = self.server.answer(request)
        self.close_connection = reply is None or reply.is_cut
        if reply is None:
            return
        self.send_response_only(reply.status)
        for name, value in {
            "content-length": len(reply.body),
            **{k.lower(): v for k, v in reply.headers},
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body[: len(reply.body) // 2] if reply.is_cut else reply.body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = do_PATCH = _answer

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()


class Server(http.server.ThreadingHTTPServer):
    """`answer(request)` gives a Reply, or None to drop the connection. `requests` has all that came."""

    request_queue_size = socket.SOMAXCONN

    def __init__(self, answer, tls=None):
        super().__init__((HOST, 0), _Handler)
        self.answer = answer
        self.requests = []
        self.url = f"{'https' if tls else 'http'}://{HOST}:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Proxy(Server):
    """Keeps the Host, so that signatures hold. A test sets `answer`, which may call `forward`."""

    def __init__(self, target, tls=None):
        super().__init__(self.forward, tls)
        self._port = urlsplit(target).port

    def forward(self, request):
        with contextlib.closing(http.client.HTTPConnection(HOST, self._port)) as connection:
            connection.putrequest(request.method, request.path, skip_host=True, skip_accept_encoding=True)
            for name, value in request.headers.items():
                if name.lower() not in ("transfer-encoding", "expect"):
                    connection.putheader(name, value)
            if request.headers["Transfer-Encoding"]:
                connection.putheader("Content-Length", len(request.body))
            connection.endheaders(request.body)
            reply = connection.getresponse()
            kept = [
                pair
                for pair in reply.getheaders()
                if pair[0].lower() not in ("transfer-encoding", "connection")
            ]
            return Reply(reply.status, reply.read(), tuple(kept))
