#!/bin/bash
# Installs Bergy the three ways that users do, outside the checkout, and uses each.
# usage: check_install.sh BUILD_FOLDER
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# usage: check_package wheel|sdist FILE [PIP_OPTION...]
check_package() (
    echo "pip install $(basename "$2"), into a venv that holds nothing else"
    mkdir "$1"
    cd "$1"
    python3 -m venv venv
    venv/bin/pip install --quiet "${@:2}"
    PATH=$PWD/venv/bin:/usr/bin:/bin venv/bin/python -I "$root/tools/check_installed.py" "$1" "$work/for_sql"
)

wheels=("$root"/dist/bergy-*-abi3-manylinux*.whl)
test "${#wheels[@]}" = 1
python3 -m pip install --quiet --no-compile --target for_sql duckdb pyarrow
check_package wheel "${wheels[0]}"
# Sources and build folder lie to each other as in the checkout, so that ccache, where it is in use, knows them.
TMPDIR=$work CCACHE_BASEDIR=$work check_package sdist "$root"/dist/bergy-*.tar.gz --no-cache-dir -C build-dir=build/sdist

echo "cmake --install, then moved"
cmake --install "$build" --prefix staged >/dev/null
mv staged prefix
printf 'id,region\n1,eu\n2,us\n3,eu\n' >orders.csv
prefix/bin/bergy load shop.orders orders.csv --warehouse lake
prefix/bin/bergy man | cmp - prefix/share/man/man1/bergy.1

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
