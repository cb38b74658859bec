"""A relay on loopback that makes a server far away, and counts the requests."""

import contextlib
import socket
import threading
import time

HOST = "127.0.0.1"
METHODS = (b"GET ", b"HEAD ", b"PUT ", b"POST ", b"DELETE ")
BUFFER_SIZE = 2**20


class Relay:
    """A new connection costs one delay, and so does each turn from the server's speaking to the client's."""

    def __init__(self, port, delay_seconds):
        self._port = port
        self._delay_seconds = delay_seconds
        self._listener = socket.create_server((HOST, 0), backlog=socket.SOMAXCONN)
        self.address = f"{HOST}:{self._listener.getsockname()[1]}"
        self.requests = []
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        while True:
            threading.Thread(target=self._serve, args=self._listener.accept()[:1], daemon=True).start()

    def _serve(self, client):
        has_spoken = threading.Event()
        has_spoken.set()

        def take_turn(data):
            if has_spoken.is_set():
                has_spoken.clear()
                self.requests += [method for method in METHODS if data[: len(method)] == method]
                time.sleep(self._delay_seconds)

        time.sleep(self._delay_seconds)
        with client, socket.create_connection((HOST, self._port)) as server:
            back = threading.Thread(
                target=_copy, args=(server, client, lambda _: has_spoken.set()), daemon=True
            )
            back.start()
            _copy(client, server, take_turn)
            back.join()


def _copy(source, target, before_each):
    buffer = memoryview(bytearray(BUFFER_SIZE))
    with contextlib.suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        while size := source.recv_into(buffer):
            before_each(buffer[:size])
            target.sendall(buffer[:size])
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)
