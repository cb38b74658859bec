"""What S3, Azure and GCS all do, each against its server."""

import io
import os
import re
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pyiceberg.catalog
import pytest

from support.servers.proxy import Reply
from support.stores import ROWS, S3, WHOLE, Azure, Gcs, lake_of, large_rows, remove_orphans

ODD = ["a b", "a+b", "100%", "%41", "a#b", "k=v", "é日本", "a?b&c", "<'\">", "a/b"]


@pytest.fixture(params=[S3, Azure, Gcs], ids=lambda kind: kind.__name__)
def lake(request):
    with lake_of(request.param, request) as lake:
        yield lake


def values(table):
    return sorted(table.scan().to_arrow()["a#b"].to_pylist())


@pytest.mark.parametrize("creator", ["bergy", "pyiceberg"])
def test_pyiceberg_shares_a_table_with_odd_partitions(lake, creator):
    rows = pa.table({"a#b": ODD})
    ours = lake.catalog()
    theirs = pyiceberg.catalog.load_catalog("lake", **lake.settings, **lake.store.properties)
    first, second = (ours, theirs) if creator == "bergy" else (theirs, ours)
    first.create_namespace("db")
    table = first.create_table("db.t", rows.schema)
    with table.update_spec() as spec:
        spec.add_identity("a#b")
    table.append(rows)
    second.load_table("db.t").append(rows)

    assert values(ours.load_table("db.t")) == values(theirs.load_table("db.t")) == sorted(ODD * 2)
    planned = {lake.key(task.file.file_path) for task in ours.load_table("db.t").scan().plan_files()}
    assert len(planned) == 2 * len(ODD)
    assert planned <= lake.stored()
    assert not remove_orphans(ours.load_table("db.t"), dry_run=True).names


def test_keys_are_literal_when_read_listed_and_deleted(lake):
    table = lake.table()
    content = io.BytesIO()
    pq.write_table(ROWS, content)
    adopted, orphans = ([f"{table.location()}/data/{name}/{name}.{end}" for name in ODD] for end in "ab")
    for location in adopted + orphans:
        lake.put(lake.key(location), content.getvalue())
    table.add_files(adopted)
    before = lake.stored()

    assert sorted(map(lake.key, remove_orphans(table).names)) == sorted(map(lake.key, orphans))
    assert before - lake.stored() == set(map(lake.key, orphans))
    assert len(lake.sent("POST", lake.BATCH)) == 1
    assert not lake.sent("DELETE")
    assert table.scan().to_arrow().num_rows == len(ODD) * ROWS.num_rows


def test_a_table_lives_in_a_folder_with_an_odd_name(lake):
    folder = f"{lake.settings['warehouse']}/a b+%41#=é"
    table = lake.table(location=folder)
    table.append(ROWS)
    assert table.scan().to_arrow().equals(ROWS)
    assert all(key.startswith(f"{lake.key(folder)}/") for key in lake.stored())
    assert not remove_orphans(table, dry_run=True).names
    table.catalog.purge_table(table.name())
    assert not lake.stored()


def test_a_large_file_goes_up_in_parts(lake):
    rows = large_rows()
    table = lake.round_trip(rows=rows)
    assert len(lake.sent("PUT", lake.PART)) == 3
    theirs = pyiceberg.catalog.load_catalog("lake", **lake.settings, **lake.store.properties)
    assert theirs.load_table(table.name()).scan().to_arrow().to_pydict() == rows.to_pydict()


def test_a_failed_upload_is_aborted(lake):
    rows = large_rows()
    table = lake.table(schema=rows.schema, properties=WHOLE)
    before = lake.stored()

    def refuse_the_last_part(request):
        is_last = request.method == "PUT" and lake.PART in request.path and len(request.body) < 8 << 20
        return Reply(400) if is_last else None

    with lake.answering(refuse_the_last_part), pytest.raises(OSError, match="cannot write .* 400"):
        table.append(rows)
    assert not lake.has_open_upload()
    assert lake.stored() == before


@pytest.mark.parametrize("make_rows", [lambda: ROWS, large_rows], ids=["small", "large"])
def test_bytes_damaged_on_their_way_are_never_committed(lake, make_rows):
    rows = make_rows()
    table = lake.table(schema=rows.schema, properties=WHOLE)
    damaged = []

    def damage_once(request):
        if damaged or not request.body.startswith(b"PAR1"):
            return None
        damaged.append(request.path)
        return lake.proxy.forward(request._replace(body=b"PAR2" + request.body[4:]))

    with lake.answering(damage_once):
        if isinstance(lake, Gcs):
            with pytest.raises(OSError, match="damaged|CRC32C"):
                table.append(rows)
            assert not any(key.endswith(".parquet") for key in lake.stored())
            return
        table.append(rows)
    assert len(lake.sent("PUT", *damaged)) == 2
    assert table.scan().to_arrow().to_pydict() == rows.to_pydict()


def test_listing_and_deleting_go_past_one_page(lake):
    table = lake.round_trip()
    before = lake.stored()
    # Azure's own pages have 5,000, so its server is asked for smaller ones.
    count, batches = {S3: (1010, 2), Azure: (270, 2), Gcs: (1010, 11)}[type(lake)]
    lake.put_all(f"{lake.key(table.location())}/data/{number}" for number in range(count))
    changes = lake.sas_only() if isinstance(lake, Azure) else {}
    table = lake.catalog(changes).load_table(table.name())

    def shorten(request):
        if changes and "comp=list" in request.path:
            return lake.proxy.forward(request._replace(path=f"{request.path}&maxresults=100"))
        return None

    with lake.answering(shorten):
        assert len(remove_orphans(table).names) == count
    assert lake.stored() == before
    assert lake.sent("GET", lake.NEXT_PAGE)
    assert len(lake.sent("POST", lake.BATCH)) == batches
    assert not lake.sent("DELETE")


def test_files_are_deleted_singly_where_batches_are_refused(lake):
    table = lake.round_trip()
    with lake.answering(lambda request: Reply(501) if lake.BATCH in request.path else None):
        table.catalog.purge_table(table.name())
    assert not lake.stored()


def test_new_files_are_no_orphans(lake):
    table = lake.round_trip()
    lake.put(f"{lake.key(table.location())}/data/new", b"")
    assert not table.maintenance.remove_orphan_files().names
    assert remove_orphans(table).names


def test_a_listing_that_repeats_a_page_is_an_error(lake):
    page = {
        S3: b"<ListBucketResult><IsTruncated>true</IsTruncated>"
        b"<NextContinuationToken>a</NextContinuationToken></ListBucketResult>",
        Azure: b"<EnumerationResults><NextMarker>a</NextMarker></EnumerationResults>",
        Gcs: b'{"nextPageToken": "a"}',
    }[type(lake)]
    with lake.answering(lambda _: Reply(200, page)), pytest.raises(OSError, match="repeats a page"):
        lake.table()


def test_a_missing_file_is_not_a_missing_bucket(lake):
    catalog = lake.table().catalog
    with pytest.raises(FileNotFoundError, match="absent.metadata.json"):
        catalog.register_table("db.absent", f"{lake.store.root}/absent.metadata.json")

    root = lake.store.root.replace("lake", "nowhere")
    for act in (
        lambda: catalog.register_table("db.absent", f"{root}/absent.metadata.json"),
        lambda: lake.table({"warehouse": root}),
    ):
        lake.proxy.requests.clear()
        with pytest.raises(OSError, match="nowhere.*(NoSuchBucket|ContainerNotFound|no bucket)") as raised:
            act()
        assert not isinstance(raised.value, FileNotFoundError)
        assert len(lake.proxy.requests) <= 2


def test_every_scheme_reaches_the_store(lake):
    for scheme in {S3: ["s3a", "s3n"], Azure: ["abfs", "wasb", "wasbs"], Gcs: ["gcs"]}[type(lake)]:
        table = lake.round_trip({"warehouse": re.sub(r"^\w+", scheme, lake.settings["warehouse"])})
        assert table.metadata_location.startswith(f"{scheme}://")
        assert lake.key(table.metadata_location) in lake.stored()


def test_planning_again_fetches_no_manifest_unless_the_settings_differ(lake):
    table = lake.round_trip()

    def fetched_for_plan(changes=()):
        loaded = lake.catalog(changes).load_table(table.name())
        lake.proxy.requests.clear()
        return len(loaded.scan().plan_files()), len(lake.sent("GET", ".avro"))

    assert fetched_for_plan() == (1, 0)
    assert fetched_for_plan({"another": "setting"}) == (1, 2)
    for _ in range(2):
        assert fetched_for_plan({"io.manifest.cache-enabled": "false"}) == (1, 2)
    table.append(ROWS)
    assert fetched_for_plan() == (2, 2)


def test_verify_sees_damage_to_a_manifest_that_planning_has_kept(lake):
    table = lake.round_trip()
    (manifest,) = table.inspect.manifests()["path"].to_pylist()
    lake.put(lake.key(manifest), b"damaged")

    assert {problem.file for problem in table.maintenance.verify().problems} == {manifest}


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two threads")
def test_compaction_rewrites_groups_side_by_side(lake):
    table = lake.table(schema=pa.schema({"a#b": pa.string()}))
    table.update_spec().add_identity("a#b").commit()
    for _ in range(2):
        table.append(pa.table({"a#b": ["x", "y"]}))
    # Neither group's file is stored until the other's is on its way too.
    both = threading.Barrier(2, timeout=20)

    def hold(request):
        if request.method != "GET" and ".parquet" in request.path:
            both.wait()

    with lake.answering(hold):
        table.maintenance.rewrite_data_files(min_input_files=2)

    assert not both.broken
    assert (len(table.scan().plan_files()), values(table)) == (2, ["x", "x", "y", "y"])
