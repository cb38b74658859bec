"""Writes the warehouse that later releases must open: `python -m compatibility.stored`, in tests/.

Iceberg stores absolute paths, so the warehouse lies at one that means any process's working folder.
"""

import contextlib
import os
import tarfile
import tempfile
from decimal import Decimal
from pathlib import Path

import pyarrow as pa

import bergy
from bergy.catalog.sql import SqlCatalog
from bergy.pipeline import Input, Pipeline
from bergy.types import IntegerType, StringType, VariantType
from bergy.view import SQLViewRepresentation, ViewVersion
from support import variants

WAREHOUSE = "/proc/self/cwd/warehouse"
QUERY = "SELECT id FROM v2 WHERE amount > 2"


def open_catalog():
    return SqlCatalog("default", uri=f"sqlite:///{WAREHOUSE}/catalog.db", warehouse=WAREHOUSE)


def sales(*ids):
    amounts = pa.array([Decimal(number) / 2 for number in ids], pa.decimal128(9, 2))
    regions = [("eu", "us", None)[number % 3] for number in ids]
    return pa.table({"id": ids, "region": regions, "amount": amounts, "tags": [["a"] * (n % 2) for n in ids]})


def write_table(catalog, version):
    name, properties = f"shop.v{version}", {"format-version": version, "write.delete.mode": "merge-on-read"}
    catalog.write(
        name, sales(*range(9)), partition_by=["region"], sort_by=["id"], table_properties=properties
    )
    table = catalog.load_table(name)
    table.manage_snapshots().create_tag(None, "first").commit()
    table.append(sales(20), branch="side")
    table.delete("id IN (0, 4)")
    table.update({"amount": 99}, "id = 5")
    table.upsert(sales(1, 9).set_column(1, "region", [["asia"] * 2]), ["id"], equality_deletes=True)
    with table.update_schema() as update:
        update.rename_column("tags", "labels").add_column("note", StringType())
        if version == 3:
            update.add_column("rank", IntegerType(), default_value=7).add_column("extra", VariantType())
    table.update_spec().add_field("id", "bucket[2]").commit()
    more = {"extra": [variants.cell_of({"a": [1]})]} if version == 3 else {}
    table.append(pa.table({"id": [10], "note": ["new"], **more}))


def copier(catalog, fails=False):
    pipe = Pipeline("copy", catalog)

    @pipe.step(reads={"changes": Input("shop.feed", incremental=True)}, writes="shop.copied")
    def copied(changes, label):
        if fails:
            raise RuntimeError("no luck")
        return changes.select(["id"]).append_column("label", [[label] * len(changes)])

    return pipe


def write_warehouse():
    os.mkdir(WAREHOUSE)
    catalog = open_catalog()
    catalog.create_namespace("shop", {"owner": "sales"})
    for version in (2, 3):
        write_table(catalog, version)
    query = SQLViewRepresentation(type="sql", dialect="spark", sql=QUERY)
    version = ViewVersion(schema_id=0, representations=[query], default_namespace=["shop"])
    catalog.create_view("shop.large", pa.schema({"id": pa.int64()}), version)

    catalog.write("shop.feed", sales(1, 2))
    copier(catalog).run({"label": "first"}, run_id="succeeded")
    catalog.write("shop.feed", sales(3))
    with contextlib.suppress(RuntimeError):
        copier(catalog, fails=True).run({"label": "second"}, run_id="failed")
    catalog.write("shop.feed", sales(4))


def without_owner(member):
    """Intermediates are a cache, which no release has to keep."""
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if "/.pipelines-" in member.name else member


if __name__ == "__main__":
    target = Path(__file__).resolve().with_name(f"warehouse-{bergy.__version__}.tar.xz")
    with tempfile.TemporaryDirectory() as folder, tarfile.open(target, "x:xz") as archive:
        os.chdir(folder)
        write_warehouse()
        archive.add("warehouse", filter=without_owner)
