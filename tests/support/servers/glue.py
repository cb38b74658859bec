"""Glue, as moto plays it, behind a proxy that adds the rules of the real one which moto lacks."""

import contextlib
import copy
import json
import re
import sys
import threading

import pytest

from support.servers.process import HOST, accepts, free_port, running
from support.servers.proxy import Proxy, Reply

PAGE_SIZE = 3
LISTS = {"GetTables": "TableList", "GetDatabases": "DatabaseList"}


def action_of(request):
    return request.headers["X-Amz-Target"].removeprefix("AWSGlue.")


def refusal(name, message="", status=400):
    return Reply(status, json.dumps({"__type": name, "message": message}).encode())


def violations(value, shape):
    """Botocore checks neither the greatest lengths nor the patterns, which are Java's."""
    if shape.type_name == "structure":
        for key, member in value.items():
            yield from violations(member, shape.members[key])
    elif shape.type_name == "list":
        for item in value:
            yield from violations(item, shape.member)
    elif shape.type_name == "map":
        for key, item in value.items():
            yield from violations(key, shape.key)
            yield from violations(item, shape.value)
    elif shape.type_name == "string":
        pattern = shape.metadata.get("pattern", "(?s).*")
        pattern = pattern.replace(r"\uD800\uDC00-\uDBFF\uDFFF", r"\U00010000-\U0010FFFF")
        size = len(value.encode("utf-16-le")) // 2
        if size > shape.metadata.get("max", size) or not re.fullmatch(pattern, value):
            yield f"{value[:50]!r} is no {shape.name}"


class StrictGlue(Proxy):
    """Checks requests against AWS's model of Glue, enforces VersionId, and lists in pages."""

    def __init__(self, target):
        import botocore.session
        import botocore.validate

        super().__init__(target)
        self.answer = self._answer
        self._model = botocore.session.get_session().get_service_model("glue")
        self._validator = botocore.validate.ParamValidator()
        self._lock = threading.Lock()

    def _answer(self, request):
        action, body = action_of(request), json.loads(request.body)
        shape = self._model.operation_model(action).input_shape
        report = self._validator.validate(body, shape)
        if report.has_errors():
            return refusal("ValidationException", report.generate_report())
        if violation := next(violations(body, shape), None):
            return refusal("ValidationException", violation)

        with self._lock:
            if action == "UpdateTable" and self._is_outdated(request, body):
                return refusal("ConcurrentModificationException", "Update table failed.")
            reply = self.forward(request)
        return self._page(reply, LISTS[action], body) if action in LISTS and reply.status == 200 else reply

    def _is_outdated(self, request, body):
        question = json.dumps({"DatabaseName": body["DatabaseName"], "Name": body["TableInput"]["Name"]})
        headers = copy.deepcopy(request.headers)
        headers.replace_header("X-Amz-Target", "AWSGlue.GetTable")
        headers.replace_header("Content-Length", str(len(question)))
        reply = self.forward(request._replace(headers=headers, body=question.encode()))
        if reply.status != 200 or "VersionId" not in body:
            return False
        return json.loads(reply.body)["Table"]["VersionId"] != body["VersionId"]

    def _page(self, reply, key, body):
        items = sorted(json.loads(reply.body)[key], key=lambda item: item["Name"])
        items = [item for item in items if item["Name"] > body.get("NextToken", "")]
        more = {"NextToken": items[PAGE_SIZE - 1]["Name"]} if len(items) > PAGE_SIZE else {}
        return Reply(200, json.dumps({key: items[:PAGE_SIZE], **more}).encode())


@contextlib.contextmanager
def glue(folder):
    port = free_port()
    command = [sys.executable, "-m", "moto.server", "--host", HOST, "--port", port]
    with (
        running(command, folder, lambda: accepts(port), {"AWS_EC2_METADATA_DISABLED": "true"}),
        StrictGlue(f"http://{HOST}:{port}") as strict,
    ):
        yield {
            "type": "glue",
            "glue.endpoint": strict.url,
            "glue.region": "us-east-1",
            "glue.access-key-id": "testing",
            "glue.secret-access-key": "glue-s3cret-access-key",
        }


@pytest.fixture(scope="session")
def glue_server(tmp_path_factory):
    with glue(tmp_path_factory.mktemp("glue")) as properties:
        yield properties
