"""Talks with catalogs and stores: settings, the calls to make, and what the server answers."""

import struct

from fuzz.seeds.inputs import as_bytes, seed
from fuzz.seeds.tables import COLUMNS, VIEW_METADATA

S3, AZURE, GCS = range(3)
LOST = "!"
FILE = "/fuzz/t/metadata/v1.metadata.json"
METADATA = {
    "format-version": 2,
    "table-uuid": "00000000-0000-0000-0000-000000000001",
    "location": "/fuzz/t",
    "last-sequence-number": 0,
    "last-updated-ms": 1,
    "last-column-id": 1,
    "schemas": [COLUMNS],
    "current-schema-id": 0,
    "partition-specs": [{"spec-id": 0, "fields": []}],
    "default-spec-id": 0,
    "last-partition-id": 999,
    "sort-orders": [{"order-id": 0, "fields": []}],
    "default-sort-order-id": 0,
}
TIME = "2030-01-02T03:04:05.000Z"


def reply(body="", status=200, **headers):
    lines = "".join(f"{name.replace('_', '-')}: {value}\n" for name, value in headers.items())
    return f"HTTP/1.1 {status} \n{lines}\n".encode() + as_bytes(body)


def xml(value):
    """From a dict of elements, in which a list stands for several of one name."""
    if not isinstance(value, dict):
        return value
    return "".join(
        f"<{name}>{xml(item)}</{name.split()[0]}>"
        for name, items in value.items()
        for item in (items if isinstance(items, list) else [items])
    )


def thrift(value):
    """The type and the bytes. A dict with numbers for keys is a struct, and a tuple holds a long."""
    match value:
        case str():
            return 11, struct.pack(">I", len(value)) + value.encode()
        case int():
            return 8, struct.pack(">i", value)
        case tuple():
            return 10, struct.pack(">q", *value)
        case list():
            head = struct.pack(">BI", thrift(value[0])[0] if value else 11, len(value))
            return 15, head + b"".join(thrift(item)[1] for item in value)
        case dict() if any(isinstance(key, str) for key in value):
            pairs = b"".join(thrift(key)[1] + thrift(item)[1] for key, item in value.items())
            return 13, struct.pack(">BBI", 11, 11, len(value)) + pairs
    fields = ((number, *thrift(item)) for number, item in value.items())
    return 12, b"".join(struct.pack(">Bh", kind, number) + data for number, kind, data in fields) + b"\0"


def answer(method, result=None, field=0, kind=2):
    fields = {} if result is None else {field: result}
    return struct.pack(">HH", 0x8001, kind) + thrift(method)[1] + bytes(4) + thrift(fields)[1]


OK = reply()
TOKEN = reply({"access_token": "t", "token_type": "bearer", "expires_in": 3600})
BYTES = reply("0123456789", 206, content_range="bytes 0-9/10")


def rest_talks():
    def refusal(status, kind):
        return reply({"error": {"message": "no stage", "type": kind, "code": status}}, status)

    def table(**members):
        return reply({"metadata-location": FILE, "metadata": METADATA, **members})

    plain = "uri=http://catalog.invalid\nview-endpoints-supported=true"
    config = reply({"defaults": {"a": "b"}, "overrides": {"prefix": "p", "namespace-separator": "%2E"}})
    keys = {"s3.access-key-id": "a", "s3.secret-access-key": "b", "s3.session-token-expires-at-ms": "1"}
    grants = {"storage-credentials": [{"prefix": "s3://bucket/t", "config": keys}]}
    signing = {"s3.remote-signing-enabled": "true", "s3.signer.endpoint": "v1/sign", "token": "t"}
    signed = reply({"uri": "https://bucket.invalid/t/file", "headers": {"Authorization": ["x"]}})
    names = reply({"identifiers": [{"namespace": ["db"], "name": "t"}], "next-page-token": "1"})
    for letters, *replies in [
        ("n", reply({"namespaces": [["db"], ["a", "b"]], "next-page-token": "1"}), reply({})),
        ("tv", names, names, names, reply({"identifiers": []})),
        ("clwd", reply({}), reply({"properties": {"a": "b"}}), reply({}), refusal(409, "NamespaceNotEmpty")),
        ("V", reply({"metadata-location": FILE, "metadata": VIEW_METADATA})),
        ("CR", table(), table(**{"read-restrictions": {"a": [1]}})),
        ("C", refusal(400, "BadRequestException"), table()),
        ("W", table(), table(), refusal(409, "CommitFailedException"), table(), table()),
        ("W", table(), table(), LOST, table()),
        (
            "MDL",
            reply(status=204),
            reply(status=429, retry_after=1),
            OK,
            refusal(404, "NoSuchTableException"),
        ),
        ("S", table(config={"client.refresh-credentials-endpoint": "c"}, **grants), reply(grants), BYTES),
        ("S", table(config=signing, **{"remote-signing-config": {"headers": {"a": ["b"]}}}), signed, BYTES),
    ]:
        yield plain, letters, config, *replies
    offers = reply({"endpoints": ["GET /v1/{prefix}/namespaces", "GET /v1/{prefix}/namespaces/{namespace}"]})
    yield (
        plain + "\ncredential=id:secret",
        "l",
        TOKEN,
        offers,
        refusal(401, "NotAuthorized"),
        TOKEN,
        reply({}),
    )
    yield (
        plain + "\ncredential=id:secret",
        "l",
        reply({"error": "invalid_client", "error_description": "x"}, 400),
    )
    signer = "\nrest.sigv4-enabled=true\nclient.region=r\nclient.access-key-id=a\nclient.secret-access-key=b"
    yield plain + signer, "n", config, reply({})


def glue_talks():
    def refusal(kind):
        return reply({"__type": f"glue#{kind}Exception", "Message": "no"}, 400, x_amzn_errortype=kind)

    settings = "type=glue\nglue.region=r\nglue.access-key-id=a\nglue.secret-access-key=b"
    entry = {"Name": "db", "LocationUri": "/fuzz", "Description": "d", "Parameters": {"a": "b"}}
    database = reply({"Database": entry})
    record = {
        "Name": "t",
        "VersionId": "1",
        "Parameters": {"table_type": "ICEBERG", "metadata_location": FILE},
        "StorageDescriptor": {"Columns": [{"Name": "id", "Type": "bigint", "Comment": "c"}]},
    }
    table = reply({"Table": record})
    for talk in [
        ("n", reply({"DatabaseList": [entry], "NextToken": "1"}), refusal("Throttling"), reply({})),
        ("t", reply({"TableList": [record], "NextToken": "1"}), reply({"TableList": []})),
        ("clw", reply({}), database, database, reply({})),
        ("d", reply({"TableList": []}), reply({})),
        ("W", table, table, table, refusal("ConcurrentModification"), table, table, reply({})),
        ("W", table, table, table, LOST, table),
        ("C", database, refusal("EntityNotFound"), database, reply({}), reply({})),
        ("MD", table, reply({}), reply({}), table, reply({})),
    ]:
        yield settings, *talk


def hive_talks():
    database = answer("get_database", {1: "db", 2: "d", 3: "/fuzz", 4: {"a": "b"}, 6: "me", 7: 1})
    storage = {1: [{1: "id", 2: "bigint"}], 2: "/fuzz/t", 7: {2: "serde"}}
    record = {1: "t", 2: "db", 7: storage, 9: {"table_type": "ICEBERG", "metadata_location": FILE}, 12: "X"}
    table = answer("get_table_req", {1: record})
    missing = answer("get_table_req", {1: "no such table"}, 2)
    locked = answer("lock", {1: (5,), 2: 1})
    waiting = [answer("lock", {1: (5,), 2: 2}), answer("check_lock", {1: (5,), 2: 1})]
    altered = [answer("heartbeat"), answer("alter_table_with_environment_context"), answer("unlock")]
    greeting = answer("getVersion", "4.0")
    for letters, *replies in [
        ("n", answer("get_all_databases", ["db", "other"])),
        (
            "t",
            database,
            answer("get_all_tables", ["t"]),
            answer("get_table_objects_by_name_req", {1: [record]}),
        ),
        (
            "clwd",
            answer("create_database"),
            database,
            database,
            answer("alter_database"),
            answer("drop_database"),
        ),
        ("W", table, table, *waiting, table, *altered),
        ("W", table, table, LOST, greeting, answer("show_locks", {1: [{1: (5,), 13: "agent"}]})),
        ("C", database, missing, database, locked, missing, altered[0], answer("create_table"), altered[2]),
        ("C", database, database, locked, missing, altered[0], answer("create_table"), altered[2]),
        ("C", missing, database, database, locked, missing, altered[0], answer("create_table"), altered[2]),
        ("M", table, locked, table, database, missing, *altered),
        ("DL", table, answer("drop_table"), answer("get_table_req", "unknown", 1, kind=3)),
    ]:
        yield "uri=thrift://catalog.invalid", letters, greeting, *replies
    yield (
        "uri=thrift://one.invalid,thrift://two.invalid:1\nugi=me:us",
        "l",
        LOST,
        answer("set_ugi", ["us"]),
        database,
    )


def catalog_replies(_):
    for settings, letters, *replies in [*rest_talks(), *glue_talks(), *hive_talks()]:
        yield seed([], settings, letters, METADATA, *replies)


def batch_reply(*statuses):
    parts = (
        f"--b\nContent-ID: <response-{number}>\n\nHTTP/1.1 {status} \n\nBlobNotFound notFound\n"
        for number, status in enumerate(statuses)
    )
    return reply("".join(parts) + "--b--", 202)


def s3_talks():
    def refusal(status, code, **headers):
        return reply(xml({"Error": {"Code": code, "Message": "no", "Region": "eu"}}), status, **headers)

    keys = "s3.access-key-id=a\ns3.secret-access-key=b"
    listing = {"EncodingType": "url", "Contents": [{"Key": "t/a%20b+c", "Size": "5", "LastModified": TIME}]}
    more = reply(xml({"ListBucketResult": listing | {"IsTruncated": "true", "NextContinuationToken": "1"}}))
    last = reply('<?xml version="1.0"?>' + xml({"ListBucketResult": listing}))
    begun = [reply(xml({"InitiateMultipartUploadResult": {"UploadId": "u"}})), *[reply(etag='"e"')] * 2]
    issued = {"AccessKeyId": "a", "SecretAccessKey": "b", "SessionToken": "c", "Expiration": TIME}
    for letters, *replies in [
        ("lk", more, last, more, last),
        ("rRs", BYTES, reply("0123456789"), reply(status=416, content_range="bytes */0")),
        ("r", refusal(301, "PermanentRedirect", x_amz_bucket_region="eu"), refusal(503, "SlowDown"), BYTES),
        ("wd", LOST, OK, refusal(404, "NoSuchBucket")),
        ("c", reply(as_bytes(issued | {"Token": "c"}).decode())),
        ("u", *begun, reply(xml({"CompleteMultipartUploadResult": {"ETag": "e"}}))),
        ("u", *begun, refusal(200, "InternalError"), refusal(404, "NoSuchUpload"), BYTES, OK),
        ("D", reply(xml({"DeleteResult": {"Error": {"Key": "t/b", "Code": "AccessDenied"}}})), OK),
    ]:
        yield S3, keys, letters, "", *replies
    for action, profile in {
        "AssumeRole": "source_profile=own\n[own]\naws_access_key_id=a\naws_secret_access_key=b",
        "AssumeRoleWithWebIdentity": "web_identity_token_file=token",
    }.items():
        role = reply(xml({f"{action}Response": {f"{action}Result": {"Credentials": issued}}}))
        yield (
            S3,
            "",
            "r",
            f"[default]\nrole_arn=r\n{profile}",
            role,
            refusal(400, "ExpiredToken"),
            role,
            BYTES,
        )


def azure_talks():
    about = {"Content-Length": "5", "Last-Modified": "Wed, 02 Jan 2030 03:04:05 GMT", "ResourceType": "file"}
    blobs = {
        "Blob": [{'Name Encoded="true"': "t/a%20b", "Properties": about, "Metadata": {"hdi_isfolder": "no"}}]
    }
    more, last = (
        reply(xml({"EnumerationResults": {"Blobs": blobs, "NextMarker": mark}})) for mark in ("1", "")
    )
    missing = reply(status=404, x_ms_error_code="BlobNotFound")
    key = "adls.connection-string=DefaultEndpointsProtocol=https;AccountName=account;AccountKey=a2V5"
    yield AZURE, key, "kl", "", more, last, last
    yield AZURE, key, "k", "", reply('<!DOCTYPE a [<!ENTITY b "c">]><a/>')
    yield AZURE, key, "Dd", "", batch_reply(202, 404), missing
    yield AZURE, "adls.sas-token=sig=x", "uws", "", OK, OK, OK, OK, missing
    yield AZURE, "adls.tenant-id=t\nadls.client-id=c\nadls.client-secret=s", "r", "", TOKEN, BYTES


def gcs_talks():
    token = "gcs.oauth2.token=t"
    items = {"items": [{"name": "t/a", "size": "5", "updated": TIME}]}
    missing = reply({"error": {"errors": [{"reason": "notFound"}], "message": "no"}}, 404)
    session = reply(location="https://storage.invalid/upload?upload_id=u")
    user = {"type": "authorized_user", "client_id": "c", "client_secret": "s", "refresh_token": "r"}
    yield GCS, token, "kl", "", reply(items | {"nextPageToken": "1"}), reply(items), reply({})
    yield GCS, token, "sD", "", missing, reply({}), batch_reply(204, 404)
    yield GCS, token, "uw", "", session, *(reply(status=308, range=f"bytes=0-{n}") for n in (1, 3)), OK, OK
    yield GCS, "gcs.credentials-file=user.json", "r", user, TOKEN, reply(status=401), TOKEN, BYTES


def store_replies(_):
    for store, *parts in [*s3_talks(), *azure_talks(), *gcs_talks()]:
        yield seed([store], *parts)
