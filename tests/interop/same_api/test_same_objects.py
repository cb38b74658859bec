"""The same code, run through Bergy and through PyIceberg, prints and serialises the same."""

import importlib
import json

import pytest

import bergy
from support.every_type import SCHEMA
from support.samples import orders

MODULES = [
    "types",
    "schema",
    "transforms",
    "partitioning",
    "table.sorting",
    "table.refs",
    "table.snapshots",
    "expressions",
]

MODELS = [
    "NestedField(1, 'a', 'decimal(9, 2)', True, doc='the price')",
    "NestedField(field_id=1, name='a', type=FixedType(length=3), initial_default=b'abc')",
    "Schema(NestedField(1, 'a', LongType(), required=True), schema_id=3, identifier_field_ids=[1])",
    "StructType(NestedField(1, 'a', ListType(element_id=2, element=UUIDType(), element_required=False)))",
    "MapType(key_id=1, key_type=StringType(), value_id=2, value_type=TimestampNanoType())",
    "GeographyType()",
    "PartitionSpec(PartitionField(1, 1000, BucketTransform(num_buckets=8), 'a'), spec_id=2)",
    "PartitionSpec()",
    "SortOrder(SortField(1, TruncateTransform(3), SortDirection.DESC), SortField(2))",
    "Summary(Operation.APPEND, job='nightly')",
]

EXPRESSIONS = [
    "And(EqualTo('a', 1), IsNull('b'), NotNaN(Reference('c')), StartsWith('d', 'x'), LessThan('e', 1.5))",
    "~(In('a', [1, 2]) | NotEqualTo(term='b', literal=b'x'))",
    "Not(GreaterThanOrEqual('a', True)) & AlwaysTrue()",
    "In('a', ['x'])",
]


def evaluate(code, package):
    modules = [importlib.import_module(f"{package}.{name}") for name in MODULES]
    return eval(code, {name: value for module in modules for name, value in vars(module).items()})


@pytest.mark.parametrize("code", MODELS + EXPRESSIONS)
def test_objects_print_and_serialise_alike(code):
    ours, theirs = evaluate(code, "bergy"), evaluate(code, "pyiceberg")

    assert repr(ours) == repr(theirs)
    if code in MODELS:
        assert json.loads(ours.model_dump_json()) == json.loads(theirs.model_dump_json())
        assert str(ours) == str(theirs) or code.startswith("Summary")


@pytest.fixture(scope="module")
def both_tables(catalog, pyiceberg_catalog):
    catalog.write("db.described", orders(), partition_by=["day(ts)", "truncate(100, amount)"])
    catalog.write("db.described", orders(6), branch="side")
    return catalog.load_table("db.described"), pyiceberg_catalog.load_table("db.described")


@pytest.mark.parametrize(
    "code",
    [
        "table",
        "table.name(), table.location(), table.metadata_location, table.properties, table.format_version",
        "table.schemas(), table.specs(), table.sort_orders(), table.last_partition_id()",
        "table.snapshots(), table.history(), sorted(table.refs().items()), table.metadata.metadata_log",
        "table.metadata.table_uuid, table.last_sequence_number",
        "table.scan(selected_fields=('ts', 'id')).projection()",
        "table.scan('id > 3', ('ts', 'id')).to_arrow().sort_by('id').to_pylist()",
        "[(t.file.file_path, t.file.partition) for t in table.scan('id = 3').plan_files()]",
        "[(t.file.split_offsets, t.file.key_metadata) for t in table.scan('id = 3').plan_files()]",
        "[(dict(t.file.upper_bounds), t.file.file_format) for t in table.scan('id = 3').plan_files()]",
    ],
)
def test_a_table_is_described_alike(both_tables, code):
    ours, theirs = (repr(eval(code, {"table": table})) for table in both_tables)

    assert ours == theirs


def test_new_tables_number_their_fields_alike(catalog, pyiceberg_catalog):
    ours = catalog.create_table("db.numbered_by_us", SCHEMA).schema()
    theirs = pyiceberg_catalog.create_table(
        "db.numbered_by_them", pyiceberg_catalog.load_table("db.numbered_by_us").schema()
    ).schema()

    assert repr(ours) == repr(theirs)
    assert sorted(ours.column_names) == sorted(theirs.column_names)


def test_the_exceptions_that_both_have_share_their_names():
    theirs = vars(importlib.import_module("pyiceberg.exceptions"))
    ours = {
        name
        for name, value in vars(bergy.exceptions).items()
        if isinstance(value, type) and issubclass(value, Exception)
    }

    assert ours - theirs.keys() == {"AuditFailedError", "CorruptFileError"}
    assert {name for name, value in theirs.items() if isinstance(value, type)} - ours == {
        "ConditionalCheckFailedException",
        "DynamoDbError",
        "GenericDynamoDbError",
        "NoSuchIdentifierError",
        "NoSuchPlanTaskError",
        "ResolveError",
        "SignError",
        "WaitingForLockException",
    }
