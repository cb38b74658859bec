"""A gateway before the real REST server, for what that one lacks: tokens, pages, a prefix, faults."""

import json
from urllib.parse import parse_qsl, urlsplit

import pyarrow as pa

from bergy.catalog import load_catalog
from support.servers.proxy import Proxy, Reply


def rows(*numbers):
    return pa.table({"id": pa.array(numbers, pa.int64())})


def as_json(value, status=200):
    return Reply(status, json.dumps(value).encode(), (("content-type", "application/json"),))


def refusal(status, message="no", kind="RESTException"):
    return as_json({"error": {"message": message, "type": kind, "code": status}}, status)


def amended(reply, **members):
    """A successful reply with more members, in whose names _ stands for -."""
    if reply.status != 200:
        return reply
    return as_json(json.loads(reply.body) | {key.replace("_", "-"): value for key, value in members.items()})


def query_of(request):
    return dict(parse_qsl(urlsplit(request.path).query, keep_blank_values=True))


def is_config(request):
    return urlsplit(request.path).path == "/v1/config"


def is_commit(request):
    return request.method == "POST" and b'"requirements"' in request.body


class Gateway(Proxy):
    def catalog(self, **properties):
        return load_catalog("lake", uri=self.url, **properties)

    def commits(self):
        return [json.loads(request.body) for request in self.requests if is_commit(request)]

    def on_next_commit(self, answer):
        def once(request):
            if not is_commit(request):
                return self.forward(request)
            self.answer = self.forward
            return answer(request)

        self.answer = once

    def let_in_first(self, rival):
        """Runs it after the next commit was built, and before the server sees that."""
        self.on_next_commit(lambda request: (rival(), self.forward(request))[1])
