"""Does Bergy's main job with the package and the command that pip installed beside this Python.

usage: check_installed.py wheel|sdist FOLDER_WITH_DUCKDB_AND_PYARROW
"""

import http.server
import importlib.resources
import json
import os
import re
import ssl
import subprocess
import sys
import threading
from pathlib import Path

import bergy
from bergy import checks
from bergy.catalog.rest import RestCatalog
from bergy.exceptions import AuditFailedError

PREFIX = Path(sys.prefix)
CODECS = ["zstd", "lz4", "gzip", "brotli", "snappy"]
BUNDLED = r"\S*/lib(?:zstd|lz4|deflate|brotli\w+|sqlite3)[-.]\S*"


def run(*words: str, status: int = 0, **variables: str) -> str:
    """Gives what it printed, on standard error if there are variables for the loader or it is to fail."""
    done = subprocess.run(
        [PREFIX / "bin" / "bergy", *words],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stderr
    return done.stderr if status or "LD_DEBUG" in variables else done.stdout


def check_contents() -> None:
    assert Path(bergy.__file__).is_relative_to(PREFIX), bergy.__file__
    assert importlib.resources.files("bergy").joinpath("py.typed").is_file()
    assert (PREFIX / "bin" / "bergy").read_bytes().startswith(b"\x7fELF"), "a script would start slowly"
    assert (PREFIX / "share/man/man1/bergy.1").read_text() == run("man")
    assert (PREFIX / "share/zsh/site-functions/_bergy").read_text() == run("completion", "zsh")


def check_main_job(for_sql: str) -> None:
    Path("orders.csv").write_text("id,region\n1,eu\n2,us\n3,eu\n")
    Path("changes.csv").write_text("id,region\n2,eu\n4,us\n")
    run("load", "shop.orders", "orders.csv", "--partition-by", "region")
    run("load", "shop.orders", "changes.csv", "--mode", "upsert", "--key", "id", "--check", "unique(id)")
    run("load", "shop.orders", "changes.csv", "--check", "unique(id)", status=3)
    assert run("scan", "shop.orders", "--where", "region = 'us'") == "id,region\n4,us\n"

    table = bergy.connect("warehouse").load_table("shop.orders")
    try:
        with table.audit(checks=[checks.unique("id")]) as staged:
            staged.append(table.scan())
    except AuditFailedError:
        assert table.refresh().scan().count() == 4
    else:
        raise AssertionError("duplicates were published")
    for _ in range(5):
        table.append(table.scan("id = 4", limit=1))

    run("maintain", "shop", "--yes")
    assert json.loads(run("doctor", "shop.orders", "--json"))["data_files"] <= 3
    assert table.maintenance.verify(deep=True).ok
    query = "select region, count(*) n from shop.orders group by all order by all"
    assert run("sql", query, PYTHONPATH=for_sql) == "region,n\neu,3\nus,6\n"


def check_codecs(are_bundled: bool) -> None:
    for codec in CODECS:
        words = [
            "load",
            f"by.{codec}",
            "orders.csv",
            "--property",
            f"write.parquet.compression-codec={codec}",
        ]
        loaded = re.findall(BUNDLED, run(*words, LD_DEBUG="files"))
        assert bool(loaded) != are_bundled, loaded
        table = bergy.connect("warehouse").load_table(f"by.{codec}")
        table.append(table.scan())
        assert run("count", f"by.{codec}", "--where", "id = 2") == "2\n"

    mapped = set(re.findall(BUNDLED, Path("/proc/self/maps").read_text()))
    assert mapped
    assert all(("/bergy.libs/" in path) == (are_bundled and "sqlite" not in path) for path in mapped), mapped


def check_tls() -> None:
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", "key.pem", "-out", "certificate.pem"]
    subprocess.run(["openssl", *request.split(), *files], capture_output=True, check=True)
    Path("v1").mkdir()
    Path("v1/config").write_text('{"defaults": {}, "overrides": {"seen": "yes"}}')
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("certificate.pem", "key.pem")
    server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    settings = {"uri": f"https://127.0.0.1:{server.server_port}", "proxy-uri": ""}

    assert RestCatalog("c", **settings, **{"ssl.cabundle": "certificate.pem"}).properties["seen"] == "yes"
    try:
        RestCatalog("c", **settings)
    except OSError as error:
        assert "certificate" in str(error), error
    else:
        raise AssertionError("an unknown authority was trusted")

    variables = {
        "PYICEBERG_CATALOG__C__URI": settings["uri"],
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    assert "certificate" in run("ls", "--catalog", "c", status=1, **variables)


check_contents()
check_main_job(sys.argv[2])
check_codecs(are_bundled=sys.argv[1] == "wheel")
check_tls()
