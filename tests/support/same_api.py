"""Runs one program through Bergy and through PyIceberg, each in its own warehouse, and compares all that it
yields. A program takes an `Api`, whose attributes are the package's public names."""

import datetime as dt
import importlib
import inspect

import pyarrow as pa

MODULES = [
    "types",
    "schema",
    "transforms",
    "partitioning",
    "expressions",
    "expressions.parser",
    "catalog",
    "catalog.memory",
    "catalog.sql",
    "io",
    "io.pyarrow",
    "manifest",
    "table",
    "table.refs",
    "table.snapshots",
    "table.sorting",
    "table.statistics",
    "view",
]

BOOKS = pa.table(
    {
        "id": [1, 2, 3, 4, 5, 6],
        "title": ["Emma", "Ivanhoe", "Kim", None, "Émile", "it's 100%"],
        "price": [7.5, None, 12.0, 3.25, 12.0, -0.5],
        "added": [dt.datetime(2026, month, 28, 23) for month in (1, 1, 2, 3, 3, 7)],
        "lent": [True, False, None, True, False, False],
    }
)


class Api:
    def __init__(self, package, folder):
        self.folder = folder
        self._modules = [importlib.import_module(f"{package}.{name}") for name in MODULES]
        folder.mkdir()
        self.catalog = self.load_catalog("shop", uri=f"sqlite:///{folder}/c.db", warehouse=f"file://{folder}")
        self.catalog.create_namespace("db")

    def __getattr__(self, name):
        for module in self._modules:
            if hasattr(module, name):
                return getattr(module, name)
        raise AttributeError(name)

    def books(self, *partition_by):
        """A table with the rows of BOOKS, partitioned by the values of some columns."""
        creation = self.catalog.create_table_transaction("db.books", BOOKS.schema)
        with creation, creation.update_spec() as update:
            for column in partition_by:
                update.add_identity(column)
        table = self.catalog.load_table("db.books")
        table.append(BOOKS)
        return table


def failure(call, *arguments, **options):
    """The name of the exception that the call must raise. ValidationError stands for the ValueError it is."""
    try:
        call(*arguments, **options)
    except Exception as error:
        return type(error).__name__.replace("ValidationError", "ValueError")
    raise AssertionError(f"{call} raised nothing for {arguments} {options}")


def content(source):
    """The rows of a table, a scan or an Arrow table, in a fixed order."""
    scan = source.scan() if hasattr(source, "scan") else source
    return sorted((scan if isinstance(scan, pa.Table) else scan.to_arrow()).to_pylist(), key=repr)


def alike(program):
    """Makes a test of a program. Its other parameters are fixtures."""

    def test(tmp_path, **fixtures):
        theirs, ours = (
            [
                repr(step).replace(str(tmp_path / package), "")
                for step in program(Api(package, tmp_path / package), **fixtures)
            ]
            for package in ("pyiceberg", "bergy")
        )
        assert theirs, "the program yields nothing"
        assert ours == theirs

    first, *others = inspect.signature(program).parameters.values()
    test.__signature__ = inspect.Signature([first.replace(name="tmp_path"), *others])
    return test
