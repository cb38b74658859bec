"""Reading a table with each other engine. A reader gives all its rows, and the ids that pass each filter."""

import datetime as dt
import functools
from decimal import Decimal
from uuid import UUID

import pyiceberg.expressions
import pytest

from support.filters import OPERATORS, Logic


def skip_unless_java_supports(layout):
    if layout == ("c_fixed", "identity"):
        pytest.skip(
            "Java 1.12 reads and writes a fixed partition value as Avro bytes, against its own schema"
        )


def sql_literal(value, dialect):
    match value:
        case bytes():
            return f"X'{value.hex()}'" if dialect == "spark" else f"from_hex('{value.hex()}')"
        case str() | UUID():
            return "'" + str(value).replace("'", "''") + "'"
        case dt.datetime():
            names = {"spark": ("TIMESTAMP_NTZ", "TIMESTAMP"), "duckdb": ("TIMESTAMP", "TIMESTAMPTZ")}[dialect]
            return f"{names[value.tzinfo is not None]} '{value.isoformat()}'"
        case dt.date() | dt.time():
            return f"{type(value).__name__} '{value.isoformat()}'"
        case Decimal():
            return f"{value:f}"
        case float():
            return f"CAST('{value!r}' AS DOUBLE)"
    return str(value)


def sql_condition(row_filter, dialect):
    if isinstance(row_filter, Logic):
        return f" {row_filter.name} ".join(f"({sql_condition(term, dialect)})" for term in row_filter.terms)
    literals = ", ".join(sql_literal(value, dialect) for value in row_filter.literals)
    return f"{row_filter.column} {OPERATORS[row_filter.name][0]} {f'({literals})' if literals else ''}"


class SqlReader:
    def __init__(self, run, source, dialect):
        self._run = run
        self._source = source
        self._dialect = dialect

    def rows(self):
        return self._run(f"SELECT * FROM {self._source}").to_pylist()

    def ids(self, row_filter):
        found = self._run(f"SELECT id FROM {self._source} WHERE {sql_condition(row_filter, self._dialect)}")
        return sorted(found["id"].to_pylist())


def spark_reader(spark, table):
    return SqlReader(lambda sql: spark.sql(sql).toArrow(), ".".join(table.name()), "spark")


def duckdb_reader(duck, table):
    source = f"iceberg_scan('{table.metadata_location}')"
    return SqlReader(lambda sql: duck.sql(sql).to_arrow_table(), source, "duckdb")


class ApiReader:
    """For a table of PyIceberg's or of Bergy's."""

    def __init__(self, table, expressions=pyiceberg.expressions):
        self._table = table
        self._expressions = expressions

    def rows(self):
        return self._table.scan().to_arrow().to_pylist()

    def ids(self, row_filter):
        return sorted(self._table.scan(row_filter.expression(self._expressions)).to_arrow()["id"].to_pylist())


class GenericsReader:
    """Java's IcebergGenerics, for a table of `id` and a time or a UUID, which Spark lacks."""

    def __init__(self, spark, java_table):
        self._iceberg = spark._jvm.org.apache.iceberg
        self._table = java_table

    def _records(self, expression):
        records = self._iceberg.data.IcebergGenerics.read(self._table).where(expression).build()
        found = list(records.iterator())
        records.close()
        return found

    def _expression(self, row_filter):
        make = self._iceberg.expressions.Expressions
        if isinstance(row_filter, Logic):
            return functools.reduce(
                getattr(make, row_filter.name.lower()), map(self._expression, row_filter.terms)
            )
        if row_filter.name == "IsNull":
            return make.isNull(row_filter.column)
        method = {"EqualTo": "equal", "In": "equal"}.get(row_filter.name, row_filter.name)
        compare = getattr(make, method[0].lower() + method[1:])
        terms = [compare(row_filter.column, str(value)) for value in row_filter.literals]
        return functools.reduce(getattr(make, "or"), terms)

    def rows(self):
        column = self._table.schema().columns()[1]
        parse = {"time": dt.time.fromisoformat, "uuid": UUID}[column.type().toString()]
        return [
            {"id": record.get(0), column.name(): record.get(1) and parse(record.get(1).toString())}
            for record in self._records(self._iceberg.expressions.Expressions.alwaysTrue())
        ]

    def ids(self, row_filter):
        return sorted(record.get(0) for record in self._records(self._expression(row_filter)))
