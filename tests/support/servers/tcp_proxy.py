"""A proxy that injects faults into any protocol in which the client speaks and the server answers."""

import contextlib
import select
import socket
import socketserver
import threading

from support.servers.process import HOST

LOSE_REQUEST = "lose the request"
LOSE_REPLY = "lose the reply"
STALL = "stall"


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.connections += 1
        with contextlib.suppress(OSError), socket.create_connection((HOST, self.server.target)) as server:
            for end in (server, self.request):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._relay(self.request, server)

    def _relay(self, client, server):
        fault = None
        while True:
            source = select.select([client, server], [], [])[0][0]
            data = source.recv(1 << 20)
            if data and source is client and fault != STALL:
                self.server.requests.append(data)
                fault = self.server.fault(data)
            if not data or fault == LOSE_REQUEST or (fault == LOSE_REPLY and source is server):
                return
            if fault != STALL:
                (server if source is client else client).sendall(data)


class TcpProxy(socketserver.ThreadingTCPServer):
    """`fault(request)` gives one of the faults, or None to pass it on."""

    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, target):
        super().__init__((HOST, 0), _Handler)
        self.target = target
        self.port = self.server_address[1]
        self.connections = 0
        self.requests = []
        self.fault = lambda request: None

    def once(self, marker, fault, then=None):
        """For the next request that holds the marker. `fault` may be a function, which is called first."""

        def strike(request):
            if marker not in request:
                return None
            self.fault = lambda request: then
            return fault() if callable(fault) else fault

        self.fault = strike

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
