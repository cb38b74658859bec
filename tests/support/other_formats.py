"""Tables over ORC files from pyarrow and Avro files from fastavro. The files have no field ids."""

import datetime as dt
import io
import uuid

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
from pyiceberg.schema import Schema as TheirSchema

from bergy import types
from bergy.table import StaticTable
from support.crafted_tables import DATA, CraftedTable
from support.rows import arrow_field

AVRO_TYPES = {
    types.BooleanType: "boolean",
    types.IntegerType: "int",
    types.LongType: "long",
    types.FloatType: "float",
    types.DoubleType: "double",
    types.StringType: "string",
    types.BinaryType: "bytes",
    types.DateType: {"type": "int", "logicalType": "date"},
    types.TimeType: {"type": "long", "logicalType": "time-micros"},
    types.TimestampType: {"type": "long", "logicalType": "local-timestamp-micros"},
    types.TimestamptzType: {"type": "long", "logicalType": "timestamp-micros"},
}


def transform(kind, value, change, make_pair=lambda *pair: pair):
    """Applies `change` to each primitive value inside one."""
    match kind:
        case _ if value is None:
            return None
        case types.StructType():
            return {f.name: transform(f.field_type, value[f.name], change, make_pair) for f in kind.fields}
        case types.ListType():
            return [transform(kind.element_type, item, change, make_pair) for item in value]
        case types.MapType():
            return [
                make_pair(change(key), transform(kind.value_type, item, change, make_pair))
                for key, item in value
            ]
    return change(value)


def avro_record(fields, name):
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": f.name, "type": avro_type(f)} for f in fields],
    }


def avro_type(field):
    name = f"t{field.field_id}"
    match kind := field.field_type:
        case types.StructType():
            own = avro_record(kind.fields, name)
        case types.ListType():
            own = {"type": "array", "items": avro_type(kind.element_field)}
        case types.MapType():
            own = {
                "type": "array",
                "logicalType": "map",
                "items": avro_record([kind.key_field, kind.value_field], name),
            }
        case types.DecimalType():
            own = {
                "type": "bytes",
                "logicalType": "decimal",
                "precision": kind.precision,
                "scale": kind.scale,
            }
        case types.FixedType() | types.UUIDType():
            own = {"type": "fixed", "name": name, "size": 16 if kind == types.UUIDType() else len(kind)}
        case _:
            own = AVRO_TYPES[type(kind)]
    return own if field.required else ["null", own] if field.field_id % 2 else [own, "null"]


def uuid_bytes(value):
    return value.bytes if isinstance(value, uuid.UUID) else value


def write_avro(path, schema, rows, **options):
    records = (
        transform(schema.as_struct(), row, uuid_bytes, lambda key, value: {"key": key, "value": value})
        for row in rows
    )
    with path.open("wb") as file:
        fastavro.writer(file, avro_record(schema.fields, "row"), records, **options)


def orc_field(field):
    """ORC keeps a time as a number, and has no required fields."""
    kind = field.type
    if pa.types.is_struct(kind):
        kind = pa.struct(map(orc_field, kind))
    elif pa.types.is_map(kind):
        kind = pa.map_(kind.key_field, orc_field(kind.item_field))
    elif pa.types.is_list(kind):
        kind = pa.list_(orc_field(kind.value_field))
    return pa.field(field.name, pa.int64() if pa.types.is_time(kind) else kind)


def orc_value(value):
    if isinstance(value, dt.time):
        return (dt.datetime.combine(dt.date.min, value) - dt.datetime.min) // dt.timedelta(microseconds=1)
    return uuid_bytes(value)


def within_orc(value):
    """ORC's writers store the last second before 1970 as the first one after."""
    is_lost = isinstance(value, dt.datetime) and value.timetuple()[:6] == (1969, 12, 31, 23, 59, 59)
    return value.replace(second=58) if is_lost else value


def write_orc(path, schema, rows, **options):
    stored = pa.schema(orc_field(arrow_field(field, pa.binary(16))) for field in schema.fields)
    values = [transform(schema.as_struct(), row, orc_value) for row in rows]
    # pyarrow misplaces values that lie under a null struct. A trip through Parquet makes those null.
    parquet = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(values, stored), parquet)
    pyarrow.orc.write_table(pq.read_table(parquet), path, **options)


def crafted_table_over(path, schema, row_count):
    """Returns the table, and the file's entry."""
    their_schema = TheirSchema.model_validate_json(schema.model_dump_json())
    table = CraftedTable(path.parent, their_schema, version=3)
    table.properties["schema.name-mapping.default"] = their_schema.name_mapping.model_dump_json()
    return table, table.entry(path, DATA, row_count)


def table_over(path, schema, row_count):
    table, entry = crafted_table_over(path, schema, row_count)
    return StaticTable.from_metadata(table.commit(entry))
