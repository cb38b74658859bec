"""Loading plain files from S3, Azure and GCS, each against its server."""

import gzip
import io
import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bergy
from support.stores import S3, Azure, Gcs, lake_of


@pytest.fixture(params=[S3, Azure, Gcs], ids=lambda kind: kind.__name__)
def lake(request):
    with lake_of(request.param, request) as lake:
        yield lake


def put(lake, name, content):
    location = f"{lake.settings['warehouse']}/{name}"
    lake.put(lake.key(location), content)
    return location


def parquet_of(rows):
    file = io.BytesIO()
    pq.write_table(rows, file)
    return file.getvalue()


def load(lake, *arguments):
    settings = {
        "PYICEBERG_CATALOG__LAKE__" + key.upper().replace(".", "__").replace("-", "_"): value
        for key, value in (lake.settings | lake.properties).items()
    }
    command = [Path(sys.executable).with_name("bergy"), "load", "--catalog", "lake", *arguments]
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)


def test_files_folders_and_patterns_are_loaded(lake):
    large = "".join(f"{number}\n" for number in range(3, 500_000))
    put(lake, "in/k=a%20b/1.parquet", parquet_of(pa.table({"n": [1]})))
    put(lake, "in/k=c/2.jsonl.gz", gzip.compress(b'{"n": 2}'))
    put(lake, "in/_SUCCESS", b"")
    file = put(lake, "large", f"n\n{large}".encode())
    folder = file.removesuffix("large") + "in"

    done = load(lake, "db.t", folder, file, f"{folder}/*/*.gz")
    assert done.returncode == 0, done.stderr
    rows = lake.catalog().load_table("db.t").scan().to_arrow()
    assert rows["n"].to_pylist() == [*range(1, 500_000), 2]
    assert rows["k"].drop_null().to_pylist() == ["a b", "c", "c"]

    done = load(lake, "db.t", f"{folder}/missing.csv")
    assert (done.returncode, f"{folder}/missing.csv" in done.stderr) == (1, True)


def test_read_parquet_takes_a_url(lake):
    rows = pa.table({"n": range(500_000)})
    location = put(lake, "rows.parquet", parquet_of(rows))
    assert pa.table(bergy.io.read_parquet(location, lake.properties)) == rows
