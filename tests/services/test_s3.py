"""What only S3 has: addressing, regions, checksums, encryption, and its ways to fail."""

import base64
import json
import re
from urllib.parse import urlsplit

import pyiceberg.catalog
import pytest

from support.servers import minio
from support.servers.proxy import Reply
from support.stores import ROWS, S3, WHOLE, lake_of, large_rows, remove_orphans


@pytest.fixture
def lake(request):
    with lake_of(S3, request) as lake:
        yield lake


def error(code, status=200):
    return Reply(status, f"<Error><Code>{code}</Code><Message>Not today</Message></Error>".encode())


def is_completion(request):
    return request.method == "POST" and "uploadId" in request.path


@pytest.mark.parametrize(
    "choice", [{"s3.force-virtual-addressing": "true"}, {"s3.path-style-access": "false"}, {}]
)
def test_a_bucket_is_addressed_by_host_or_path_through_a_proxy(lake, choice):
    host = f"s3.localhost:{urlsplit(lake.url()).port}"
    table = lake.round_trip({"s3.endpoint": f"http://{host}/", "s3.proxy-uri": lake.proxy.url} | choice)
    table.catalog.purge_table(table.name())
    start = f"http://lake.{host}/" if choice else f"http://{host}/lake"
    assert lake.proxy.requests
    assert all(request.path.startswith(start) for request in lake.proxy.requests)
    assert not lake.stored()


@pytest.mark.parametrize("variable", ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"])
def test_a_variable_names_the_endpoint(lake, monkeypatch, variable):
    monkeypatch.setenv("AWS_ENDPOINT_URL", lake.url())
    monkeypatch.setenv(variable, lake.proxy.url)
    # Were the variable passed over, the proxy would still be all that is reached.
    lake.round_trip({"s3.endpoint": None, "s3.proxy-uri": lake.proxy.url})
    assert {request.headers["Host"] for request in lake.proxy.requests} == {urlsplit(lake.proxy.url).netloc}


def regions(lake):
    return [request.headers["Authorization"].split("/")[2] for request in lake.proxy.requests]


def test_a_wrong_region_is_corrected_once(lake):
    lake.round_trip({"s3.region": "eu-north-1"})
    assert regions(lake)[0] == "eu-north-1"
    assert set(regions(lake)[1:]) == {minio.REGION}


def test_only_the_region_is_taken_from_a_redirect(lake):
    def redirect(request):
        headers = (("x-amz-bucket-region", minio.REGION), ("location", f"{lake.proxy.url}/elsewhere"))
        return Reply(301, b"", headers) if "/eu-north-1/" in request.headers["Authorization"] else None

    with lake.answering(redirect):
        lake.round_trip({"s3.region": "eu-north-1"})
    assert regions(lake).count("eu-north-1") == 1
    assert not lake.sent("GET", "elsewhere")


def test_a_public_table_is_read_anonymously(lake):
    name = lake.round_trip().name()
    table = lake.catalog().load_table(name)
    with pytest.raises(OSError, match="AccessDenied.*s3.anonymous"):
        lake.catalog({"s3.anonymous": "true"}).load_table(name)

    resource = f"arn:aws:s3:::lake/{lake.key(table.location())}/*"
    statement = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": resource}
    lake.client.put_bucket_policy(
        Bucket="lake", Policy=json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    )
    lake.proxy.requests.clear()
    assert lake.catalog({"s3.anonymous": "true"}).load_table(name).scan().to_arrow().equals(ROWS)
    assert not any("Authorization" in request.headers for request in lake.proxy.requests)


@pytest.mark.parametrize(
    ("algorithm", "header"), [("md5", "Content-MD5"), ("sha256", None), (None, "x-amz-checksum-crc32")]
)
def test_the_server_checks_each_kind_of_checksum(lake, algorithm, header):
    damaged = set()

    def damage_each_once(request):
        if request.method != "PUT" or request.path in damaged:
            return None
        damaged.add(request.path)
        return lake.proxy.forward(request._replace(body=request.body[::-1]))

    with lake.answering(damage_each_once):
        lake.round_trip({"s3.checksum-algorithm": algorithm}, large_rows())
    assert len(lake.sent("PUT")) == 2 * len(damaged)
    for request in lake.sent("PUT"):
        assert (request.headers["x-amz-content-sha256"] == "UNSIGNED-PAYLOAD") == bool(header)
        assert not header or request.headers[header]


@pytest.mark.parametrize(
    ("properties", "kind"),
    [
        ({"s3.server-side-encryption": "AES256"}, "AES256"),
        ({"s3.sse.type": "s3"}, "AES256"),
        ({"s3.server-side-encryption": "aws:kms", "s3.sse-kms-key-id": minio.KMS_KEY}, "aws:kms"),
        ({"s3.sse.type": "kms", "s3.sse.key": minio.KMS_KEY}, "aws:kms"),
    ],
)
def test_the_server_encrypts_every_file(lake, properties, kind):
    lake.round_trip(properties | {"s3.write.tags.team": "a b"}, large_rows())
    for key in lake.stored():
        assert lake.client.head_object(Bucket="lake", Key=key)["ServerSideEncryption"] == kind
        assert lake.client.get_object_tagging(Bucket="lake", Key=key)["TagSet"] == [
            {"Key": "team", "Value": "a b"}
        ]


def test_two_layers_of_encryption_are_asked_for(lake):
    """MinIO has no DSSE."""
    with pytest.raises(OSError, match="400"):
        lake.table({"s3.sse.type": "dsse-kms", "s3.sse.key": "alias/lake"})
    headers = lake.sent("PUT")[0].headers
    assert headers["x-amz-server-side-encryption"] == "aws:kms:dsse"
    assert headers["x-amz-server-side-encryption-aws-kms-key-id"] == "alias/lake"


def test_a_customers_key_encrypts_over_verified_tls(tmp_path, monkeypatch):
    key, other = b"k" * 32, b"o" * 32
    with minio.minio(tmp_path, has_tls=True) as store:
        lake = S3(store, tmp_path)
        lake.proxy.server_close()
        lake.properties = store.properties | {
            "s3.sse.type": "custom",
            "s3.sse.key": base64.b64encode(key).decode(),
        }
        table = lake.round_trip(rows=large_rows())
        for name in lake.stored():
            about = lake.client.head_object(
                Bucket="lake", Key=name, SSECustomerAlgorithm="AES256", SSECustomerKey=key
            )
            assert about["SSECustomerAlgorithm"] == "AES256"
        with pytest.raises(OSError, match="the store answers 40"):
            lake.catalog({"s3.sse.key": base64.b64encode(other).decode()}).load_table(table.name())
        with pytest.raises(OSError, match="certificate"):
            lake.catalog({"s3.ssl.cabundle": None}).load_table(table.name())
        monkeypatch.setenv("AWS_CA_BUNDLE", store.properties["s3.ssl.cabundle"])
        lake.catalog({"s3.ssl.cabundle": None}).load_table(table.name())


@pytest.mark.parametrize("late", [error("InternalError"), Reply(200, b"  \n")], ids=["error", "nothing"])
def test_a_completion_that_fails_inside_a_200_is_sent_again(lake, late):
    replies = [late]
    with lake.answering(lambda request: replies.pop() if replies and is_completion(request) else None):
        lake.round_trip(rows=large_rows())
    assert len(lake.sent("POST", "uploadId")) == 2


@pytest.mark.parametrize("reply", [error("InvalidPart"), error("NoSuchUpload", 404)], ids=["late", "gone"])
def test_a_completion_that_did_not_land_fails_the_write(lake, reply):
    rows = large_rows()
    table = lake.table(schema=rows.schema, properties=WHOLE)
    with (
        lake.answering(lambda request: reply if is_completion(request) else None),
        pytest.raises(OSError, match="Not today"),
    ):
        table.append(rows)
    assert not lake.has_open_upload()
    assert table.refresh().current_snapshot() is None


def test_a_completion_whose_reply_was_lost_counts(lake):
    def lose_the_reply(request):
        if is_completion(request) and len(lake.sent("POST", "uploadId")) == 1:
            return lake.proxy.forward(request)._replace(is_cut=True)
        return None

    rows = large_rows()
    with lake.answering(lose_the_reply):
        table = lake.round_trip(rows=rows)
    assert len(lake.sent("POST", "uploadId")) == 2
    theirs = pyiceberg.catalog.load_catalog("lake", **lake.settings, **lake.store.properties)
    assert theirs.load_table(table.name()).scan().to_arrow().num_rows == rows.num_rows


def test_a_key_that_a_batch_cannot_delete_is_counted_and_the_rest_go(lake):
    table = lake.round_trip()
    before = lake.stored()
    folder = f"{lake.key(table.location())}/data"
    lake.put_all(f"{folder}/{name}" for name in ("a", "held", "z", "bell\a"))

    def hold(request):
        if "?delete" in request.path:
            for name in "az":
                lake.client.delete_object(Bucket="lake", Key=f"{folder}/{name}")
            failure = f"<Error><Key>{folder}/held</Key><Code>AccessDenied</Code></Error>"
            return Reply(200, f"<DeleteResult>{failure}</DeleteResult>".encode())
        return error("AccessDenied", 403) if request.path.endswith("/held") else None

    with lake.answering(hold):
        report = remove_orphans(table)
    assert (report.other_files_removed, report.files_failed) == (3, 1)
    assert "/held" in report.failure and "AccessDenied" in report.failure
    assert lake.stored() == before | {f"{folder}/held"}
    assert {request.path.rsplit("/")[-1] for request in lake.sent("DELETE")} == {"held", "bell%07"}


@pytest.mark.parametrize(
    ("properties", "words"),
    [
        ({"s3.region": "a.b/c"}, "no AWS region"),
        ({"s3.checksum-algorithm": "none"}, "s3.checksum-algorithm"),
        ({"s3.sse.type": "rot13"}, "s3.sse.type"),
        ({"s3.sse.key": "alias/lake"}, "needs s3.sse.type"),
        ({"s3.sse.type": "custom", "s3.sse.key": "c2hvcnQ="}, "32 bytes"),
        ({"s3.sse.type": "custom", "s3.sse.key": "A" * 43 + "="}, "needs https"),
        ({"s3.access-points.lake": "arn"}, "s3.access-points.lake is not supported"),
        ({"s3.delete-enabled": "false"}, "s3.delete-enabled is not supported"),
        ({"s3.signer": "S3V4RestSigner"}, "REST catalog"),
        ({"s3.secret-access-key": None}, "lack a secret access key"),
        ({"warehouse": "s3://a@b/c"}, "no valid name"),
        ({"warehouse": "s3://../c"}, "no valid name"),
    ],
)
def test_bad_settings_are_refused_before_any_request(lake, properties, words):
    with pytest.raises((ValueError, NotImplementedError), match=re.escape(words)):
        lake.table(properties)
    assert not lake.proxy.requests
