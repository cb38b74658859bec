#!/bin/bash
# Installs Bergy the two ways that users do, outside the checkout, and uses each.
# usage: check_install.sh BUILD_FOLDER
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

echo "pip install, into a venv that holds nothing else"
python3 -m venv venv
venv/bin/pip install --quiet "git+file://$root"
printf 'id,region\n1,eu\n2,us\n3,eu\n' >orders.csv
venv/bin/bergy load shop.orders orders.csv --partition-by region --warehouse lake
venv/bin/python - <<'PYTHON'
import importlib.resources, sys
import bergy

assert bergy.__file__.startswith(sys.prefix), bergy.__file__
assert importlib.resources.files("bergy").joinpath("py.typed").is_file()
table = bergy.connect("lake").load_table("shop.orders")
table.append(table.scan("region = 'eu'"))
assert table.scan().count() == 5
PYTHON

echo "the installed package verifies TLS"
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
    -keyout key.pem -out certificate.pem 2>/dev/null
venv/bin/python - <<'PYTHON'
import http.server, pathlib, ssl, threading
from bergy.catalog.rest import RestCatalog

pathlib.Path("v1").mkdir()
pathlib.Path("v1/config").write_text('{"defaults": {}, "overrides": {"seen": "yes"}}')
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
PYTHON

echo "cmake --install, then moved"
cmake --install "$build" --prefix staged >/dev/null
mv staged prefix
prefix/bin/bergy count shop.orders --warehouse lake | grep -x 5

PKG_CONFIG_PATH=$(dirname "$(find "$work/prefix" -name bergy.pc)")
export PKG_CONFIG_PATH
read -ra flags <<<"$(pkg-config --cflags --libs bergy)"
read -ra static_flags <<<"$(pkg-config --cflags --libs --static bergy)"
for example in "$root"/examples/*.c; do
    echo "$(basename "$example"), through pkg-config"
    name=$(basename "$example" .c)
    cc -std=c11 -Wall -Wextra -Werror "$example" "${flags[@]}" -o "$name"
    cc -std=c11 -Wall -Wextra -Werror "$example" "${static_flags[@]/#-lbergy/-l:libbergy.a}" -o "$name-static"
done
LD_LIBRARY_PATH=$PKG_CONFIG_PATH/.. ./load_and_count lake shop.copy orders.csv "region = 'eu'" | grep -w 2
./load_and_count-static lake shop.copy orders.csv "region = 'eu'" | grep -w 4

echo "find_package"
mkdir consumer
cat >consumer/CMakeLists.txt <<CMAKE
cmake_minimum_required(VERSION 3.22)
project(consumer C)
find_package(bergy REQUIRED)
foreach(library bergy bergy_static)
  add_executable(with_\${library} main.c)
  target_link_libraries(with_\${library} bergy::\${library})
endforeach()
CMAKE
cat >consumer/main.c <<'C'
#include <bergy/bergy.h>
int main(void) {
    bergy_catalog *catalog = NULL;
    bergy_table *table = NULL;
    return bergy_catalog_connect("lake", NULL, &catalog, NULL) ||
           bergy_catalog_load_table(catalog, "shop.orders", &table, NULL);
}
C
cmake -S consumer -B consumer/build -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build consumer/build >/dev/null
consumer/build/with_bergy
consumer/build/with_bergy_static

echo "the shared library exports the public API only"
if nm --dynamic --defined-only "$PKG_CONFIG_PATH/../libbergy.so" | grep -v ' bergy_'; then
    exit 1
fi
