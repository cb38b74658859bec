"""Random changes to a table, made by Spark and by Java's API. The same seed makes the same changes."""

import datetime as dt
import itertools
from decimal import Decimal
from random import Random

from pyspark.errors import IllegalArgumentException

from bergy import types
from support.engines import sql_condition, sql_literal
from support.filters import COMPARISONS, Logic, Predicate

COLUMNS = """
    id int, n int, s string, f float, d decimal(5, 2), at timestamp, day date, b binary,
    box struct<n: int, s: string, inner: struct<f: float, flag: boolean>>,
    items array<struct<n: int, s: string>>, byname map<string, struct<n: int, d: decimal(5, 2)>>
"""
NEW_TYPES = ["int", "string", "float", "timestamp_ntz", "struct<n: int, s: string>", "array<int>"]

# Few values, so that filters and keys match and partitions are shared.
MOMENTS = [
    dt.datetime(1969, 12, 31, 23, 30),
    dt.datetime(2024, 2, 29, 1, 2, 3, 456_789),
    dt.datetime(2024, 3, 1),
]
VALUES = {
    types.BooleanType: [False, True],
    types.IntegerType: [-11, 0, 1, 7],
    types.LongType: [-11, 0, 7, 2**40],
    types.FloatType: [-1.5, 0.25, 3.0],
    types.DoubleType: [-1.5, 0.1, 3.0],
    types.DecimalType: [Decimal("-1.28"), Decimal("0.00"), Decimal("327.68")],
    types.StringType: ["", "a b/c+d%", "ab", "é日本"],
    types.BinaryType: [b"", b"\x00", b"\xff\x01"],
    types.DateType: [moment.date() for moment in MOMENTS],
    types.TimestampType: MOMENTS,
    types.TimestamptzType: [moment.replace(tzinfo=dt.timezone.utc) for moment in MOMENTS],
}
PROMOTIONS = {"int": "bigint", "float": "double", "decimal(5, 2)": "decimal(20, 2)"}
TRANSFORMS = {
    types.IntegerType: ["{}", "bucket(2, {})", "truncate(10, {})"],
    types.LongType: ["{}", "bucket(2, {})"],
    types.DecimalType: ["{}"],
    types.StringType: ["{}", "truncate(1, {})"],
    types.DateType: ["{}", "months({})"],
    types.TimestamptzType: ["{}", "days({})", "hours({})"],
}


def walk(kind, prefix="", in_structs_only=False):
    """The dotted name, field and parent of each member of a struct, at any depth."""
    if kind.is_struct:
        for field in kind.fields:
            yield prefix + field.name, field, kind
            yield from walk(field.field_type, f"{prefix}{field.name}.", in_structs_only)
    elif isinstance(kind, types.ListType) and not in_structs_only:
        yield from walk(kind.element_type, f"{prefix}element.")
    elif isinstance(kind, types.MapType) and not in_structs_only:
        yield from walk(kind.value_type, f"{prefix}value.")


def write_equality_deletes(spark, table, keys, beside=None):
    """Commits dicts of top-level values, to the partition of a Java file, or else to all under spec 0."""
    jvm, iceberg = spark._jvm, spark._jvm.org.apache.iceberg
    schema = table.schema().select(list(keys[0]))
    field_ids = spark.sparkContext._gateway.new_array(jvm.int, len(keys[0]))
    for place, column in enumerate(schema.columns()):
        field_ids[place] = column.fieldId()
    builder = getattr(iceberg.data, "GenericFileWriterFactory$Builder")(table)
    factory = builder.equalityFieldIds(field_ids).equalityDeleteRowSchema(schema).build()

    output = iceberg.io.OutputFileFactory.builderFor(table, 0, 0).build().newOutputFile()
    spec = table.specs().get(beside.specId() if beside else 0)
    writer = factory.newEqualityDeleteWriter(
        output, spec, beside.partition() if spec.isPartitioned() else None
    )
    for key in keys:
        record = iceberg.data.GenericRecord.create(schema)
        for name, value in key.items():
            record.setField(name, value)
        writer.write(record)
    writer.close()
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit()


class History:
    """Each public method but `filter` and `steps` makes one change. The caller sets `rows`."""

    def __init__(self, spark, java_table, catalog, name, seed, properties):
        self._spark = spark
        self._java_table = java_table
        self._random = Random(seed)
        self._ids = itertools.count()
        self._names = (f"c{number}" for number in itertools.count())
        self._kept_ids = {1}  # Java cannot read a table that lost a partition source or an equality key
        self._source_ids = set()
        self.name = name
        self.rows = []
        self.log = []

        listed = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
        self._run(f"CREATE TABLE {name} ({COLUMNS}) TBLPROPERTIES ({listed})")
        self.table = catalog.load_table(name)

    def _run(self, statement):
        self.log.append(statement)
        self._spark.sql(statement)

    def _alter(self, clause):
        self._run(f"ALTER TABLE {self.name} {clause}")
        self.table.refresh()

    def _fields(self, in_structs_only=False):
        found = walk(self.table.schema().as_struct(), in_structs_only=in_structs_only)
        return [(name, field, parent) for name, field, parent in found if name != "id"]

    def _literal(self, kind):
        if self._random.random() < 0.15:
            return "NULL"
        count = self._random.randrange(3)
        match kind:
            case types.StructType():
                members = (f"'{field.name}', {self._literal(field.field_type)}" for field in kind.fields)
                return f"named_struct({', '.join(members)})"
            case types.ListType():
                return f"array({', '.join(self._literal(kind.element_type) for _ in range(count))})"
            case types.MapType():
                entries = (f"'k{i}', {self._literal(kind.value_type)}" for i in range(count))
                return f"map({', '.join(entries)})"
        return sql_literal(self._random.choice(VALUES[type(kind)]), "spark")

    def _values(self, row_ids):
        fields = self.table.schema().fields
        rows = (
            ", ".join(
                str(row_id) if field.name == "id" else self._literal(field.field_type) for field in fields
            )
            for row_id in row_ids
        )
        return f"VALUES ({'), ('.join(rows)})"

    def _new_ids(self, count):
        return list(itertools.islice(self._ids, count))

    def _some_ids(self, count):
        present = sorted(row["id"] for row in self.rows)
        return self._random.sample(present, min(count, len(present))) or [-1]

    def _predicate(self):
        plain = [entry for entry in self._fields(in_structs_only=True) if entry[1].field_type.is_primitive]
        sources = [entry for entry in plain if entry[1].field_id in self._source_ids]
        name, field, _ = self._random.choice(sources if sources and self._random.random() < 0.4 else plain)
        operator = self._random.choice([*COMPARISONS, "In", "NotIn", "IsNull", "NotNull"])
        count = 0 if operator.endswith("Null") else 2 if operator.endswith("In") else 1
        return Predicate(operator, name, tuple(self._random.sample(VALUES[type(field.field_type)], count)))

    def filter(self):
        name = self._random.choice(["And", "Or", None, None])
        return Logic(name, (self._predicate(), self._predicate())) if name else self._predicate()

    def _few_rows(self):
        return sql_condition(Predicate("In", "id", tuple(self._some_ids(4))), "spark")

    def insert(self):
        self._run(f"INSERT INTO {self.name} {self._values(self._new_ids(14))}")

    def delete(self):
        self._run(f"DELETE FROM {self.name} WHERE {self._few_rows()}")

    def update(self):
        name, field, _ = self._random.choice(self._fields(in_structs_only=True))
        self._run(
            f"UPDATE {self.name} SET {name} = {self._literal(field.field_type)} WHERE {self._few_rows()}"
        )

    def merge(self):
        names = ", ".join(field.name for field in self.table.schema().fields)
        values = self._values(self._some_ids(4) + self._new_ids(3))
        self._run(
            f"MERGE INTO {self.name} t USING ({values} AS v({names})) "
            "u ON t.id = u.id WHEN MATCHED AND u.id % 3 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET * "
            "WHEN NOT MATCHED THEN INSERT *"
        )

    def delete_by_equality(self):
        if not self.rows:
            return
        table = self._java_table(self.name)
        # py4j hands a small number to Java as an int, whatever its column.
        fields = [field for field in self.table.schema().fields if str(field.field_type) in ("int", "string")]
        fields = self._random.sample(fields, min(len(fields), self._random.randint(1, 2)))
        self._kept_ids |= {field.field_id for field in fields}
        row_ids = self._some_ids(2)
        rows = sorted((row for row in self.rows if row["id"] in row_ids), key=lambda row: row["id"])
        keys = [{field.name: row[field.name] for field in fields} for row in rows]

        beside = None
        if self._random.random() < 0.6:
            files = (task.file() for task in table.newScan().planFiles().iterator())
            beside = next(file for file in files if file.location() == rows[0]["_file"])
        self.log.append(f"equality deletes of {keys}, beside {beside and beside.location()}")
        write_equality_deletes(self._spark, table, keys, beside)

    def add_column(self):
        sibling, _, _ = self._random.choice(self._fields())
        parent = sibling[: sibling.rfind(".") + 1]
        self._alter(f"ADD COLUMN {parent}{next(self._names)} {self._random.choice(NEW_TYPES)}")

    def rename_column(self):
        name, _, _ = self._random.choice(self._fields())
        self._alter(f"RENAME COLUMN {name} TO {next(self._names)}")

    def drop_column(self):
        """Sometimes a new column then takes its name, and must not show its values."""
        name = self._random.choice(
            [
                name
                for name, field, parent in self._fields()
                if field.field_type.is_primitive and len(parent) > 1 and field.field_id not in self._kept_ids
            ]
        )
        self._alter(f"DROP COLUMN {name}")
        if self._random.random() < 0.5:
            self._alter(f"ADD COLUMN {name} string")

    def move_column(self):
        self._alter(f"ALTER COLUMN {self._random.choice(self._fields())[0]} FIRST")

    def promote_column(self):
        narrow = [(name, field) for name, field, _ in self._fields() if str(field.field_type) in PROMOTIONS]
        name, field = self._random.choice(narrow)
        self._alter(f"ALTER COLUMN {name} TYPE {PROMOTIONS[str(field.field_type)]}")

    def change_spec(self):
        live = [field for field in self.table.spec().fields if str(field.transform) != "void"]
        if live and self._random.random() < 0.5:
            self._alter(f"DROP PARTITION FIELD {self._random.choice(live).name}")
        name, field, _ = self._random.choice(
            [
                entry
                for entry in self._fields(in_structs_only=True)
                if type(entry[1].field_type) in TRANSFORMS and entry[1].field_id not in self._source_ids
            ]
        )
        self._source_ids.add(field.field_id)
        self._kept_ids.add(field.field_id)
        term = self._random.choice(TRANSFORMS[type(field.field_type)]).format(name)
        self._alter(f"ADD PARTITION FIELD {term} AS {next(self._names)}")

    def evolve(self):
        changes = [
            self.add_column,
            self.rename_column,
            self.drop_column,
            self.move_column,
            self.promote_column,
        ]
        for change in self._random.sample(changes, 3):
            change()

    def upgrade(self):
        self._alter("SET TBLPROPERTIES ('format-version' = '3')")

    def compact(self):
        self._run(f"CALL system.rewrite_data_files('{self.name}', options => map('rewrite-all', 'true'))")

    def compact_deletes(self):
        try:
            self._run(f"CALL system.rewrite_position_delete_files('{self.name}', map('rewrite-all', 'true'))")
        except IllegalArgumentException as error:
            # Java groups equal partition values of different specs, and then gives up.
            if "expected to have same spec id" not in str(error):
                raise

    def compact_manifests(self):
        self._run(f"CALL system.rewrite_manifests('{self.name}')")

    def steps(self, *extra):
        """Every kind of change in a random order, after a first insert and before a last delete."""
        middle = [
            self.insert,
            self.delete,
            self.update,
            self.merge,
            self.evolve,
            self.evolve,
            self.change_spec,
        ]
        middle += [self.compact, *extra]
        self._random.shuffle(middle)
        first = [self.change_spec] if self._random.random() < 0.6 else []
        return [*first, self.insert, *middle, self.delete]
