"""Filters, scans, and the metadata behind them."""

import datetime as dt

from support.rows import ids
from support.same_api import BOOKS, alike, content, failure

FILTERS = [
    "id = 2",
    "id == 2 or id <> 2 and lent = TRUE",
    "3 < id AND NOT (id >= 6)",
    "price <= 7.5",
    "price IS NULL OR title is not null",
    "price is not nan and price is not null",
    "\"title\" IN ('Kim', 'Émile')",
    "id NOT IN (1, 2)",
    "id in (4)",
    "title LIKE 'I%'",
    "title NOT LIKE 'E%' and title is not null",
    "title like 'it''s 100\\%'",
    "id BETWEEN -1 AND 2",
    "added between '2026-02-01T00:00:00' and '2026-03-31T00:00:00'",
    "true",
    "false",
]


@alike
def test_filter_strings_give_the_same_trees_and_rows(api):
    table = api.books("lent")
    for text in FILTERS:
        scan = table.scan(row_filter=text)
        yield text, api.parse(text), scan.row_filter == api.parse(text), ids(scan), scan.count()
    yield failure(api.parse, "title LIKE '%a%'")


@alike
def test_expressions(api):
    table = api.books()
    for expression in [
        api.And(api.GreaterThan("id", 1), api.LessThanOrEqual("id", 5), api.NotNull("title")),
        api.Or(api.IsNull("lent"), api.StartsWith("title", "Em")),
        ~api.In(api.Reference("id"), {1, 2}) & api.NotEqualTo("id", 4),
        api.GreaterThanOrEqual("added", dt.datetime(2026, 3, 1)),
        api.LessThan("added", "2026-02-01T00:00:00"),
        api.IsNaN("price") | api.EqualTo("price", 12),
        api.AlwaysFalse(),
    ]:
        yield ids(table.scan(expression))
    yield failure(lambda: table.scan(api.EqualTo("missing", 1)).to_arrow()), failure(api.EqualTo, "id", None)
    yield failure(lambda: table.scan("ID = 1").to_arrow()), failure(lambda: table.scan("id = 'x'").to_arrow())


@alike
def test_columns_limits_and_time_travel(api):
    table = api.books()
    first = table.current_snapshot().snapshot_id
    table.update_schema().rename_column("title", "name").commit()
    table.append(BOOKS.select(["id"]).slice(0, 2))
    yield content(table.scan(selected_fields=("price", "id"))), len(content(table.scan(limit=3)))
    yield content(table.scan(snapshot_id=first)), table.scan(snapshot_id=first).projection()
    yield content(table.scan().filter("id > 1").filter("id < 4").select("name"))
    yield content(table.scan("ID = 3", ("NAME",), case_sensitive=False))
    yield ids(table.incremental_append_scan(from_snapshot_id_exclusive=first))
    yield failure(lambda: table.scan(snapshot_id=404).to_arrow()), failure(table.scan().use_ref, "missing")
    yield failure(lambda: table.scan(selected_fields=("missing",)).to_arrow())


@alike
def test_other_libraries(api):
    table = api.books()
    scan = table.scan("id > 2", ("id", "title", "added"))
    yield content(scan.to_arrow_batch_reader().read_all()), scan.to_pandas().to_dict("records")
    yield scan.to_duckdb(table_name="late").execute("select count(title), max(added) from late").fetchall()
    yield scan.to_polars().sort("id").to_dicts(), dict(scan.to_polars().schema)
    yield table.to_polars().filter(id=3).select("title").collect().to_dicts()


@alike
def test_columns_as_dictionaries(api):
    table = api.books("lent")
    table.append(BOOKS)
    scan, names = table.scan("id > 2"), ("title", "price", "missing")
    for rows in (scan.to_arrow(dictionary_columns=names), scan.to_arrow_batch_reader(names).read_all()):
        yield rows.schema.field("title").type, rows.schema.field("price").type, content(rows)


@alike
def test_planned_files_and_manifests(api):
    table = api.books("lent")
    table.append(BOOKS.slice(0, 1))
    files = [task.file for task in table.scan("lent = true").plan_files()]
    yield sorted((file.record_count, file.partition[0], file.lower_bounds[1], file.content) for file in files)

    manifests = table.current_snapshot().manifests(table.io)
    for manifest in manifests:
        yield (
            manifest.content,
            manifest.partition_spec_id,
            manifest.sequence_number,
            manifest.has_added_files(),
        )
        yield manifest.added_files_count, manifest.added_rows_count, manifest.existing_rows_count
        yield [(field.contains_null, field.lower_bound, field.upper_bound) for field in manifest.partitions]
        yield manifest.manifest_length == len(table.io.new_input(manifest.manifest_path))
        yield sorted(
            repr(
                (
                    entry.status,
                    entry.sequence_number,
                    entry.data_file.partition,
                    entry.data_file.null_value_counts[2],
                )
            )
            for entry in manifest.fetch_manifest_entry(table.io)
        )


STEADY_COLUMNS = {
    "snapshots": ["operation"],
    "history": ["is_current_ancestor"],
    "refs": ["name", "type", "max_reference_age_in_ms"],
    "metadata_log_entries": ["latest_schema_id", "latest_sequence_number"],
    "manifests": ["content", "partition_spec_id", "added_data_files_count"],
    "partitions": ["partition", "spec_id", "record_count", "file_count"],
    "entries": ["status", "sequence_number"],
    "files": ["content", "file_format", "partition", "record_count"],
    "data_files": ["record_count"],
    "delete_files": ["record_count"],
    "all_manifests": ["added_data_files_count"],
}


@alike
def test_metadata_tables(api):
    table = api.books("lent")
    first = table.current_snapshot().snapshot_id
    table.append(BOOKS.slice(0, 1))
    for kind, columns in STEADY_COLUMNS.items():
        yield kind, content(getattr(table.inspect, kind)().select(columns))
    yield len(table.inspect.files(snapshot_id=first)), failure(table.inspect.entries, snapshot_id=404)


@alike
def test_files(api):
    io = api.books().io
    file = io.new_output(f"file://{api.folder}/note.txt")
    yield file.exists(), failure(len, file), failure(file.to_input_file().open), failure(io.delete, file)
    with file.create() as stream:
        yield stream.write(b"0123456789"), stream.tell()
    yield len(file), file.location, failure(file.create)
    with api.load_file_io({}, file.location).new_input(file.location).open() as stream:
        yield stream.read(2), stream.seek(-3, 2), stream.read(), stream.tell()
    io.delete(file.location)
    yield file.exists()
