#!/bin/bash
# Builds the sdist and the wheel in dist/. Run by `make wheel`.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(libzstd-dev liblz4-dev libdeflate-dev libbrotli-dev libsqlite3-dev)
tools/need.sh libdeflate.so.0=libdeflate0 libbrotlienc.so.1=libbrotli1
tools/unpack_packages.sh build/headers "${packages[@]}"
archives=$(printf "$PWD/build/headers/%s/usr/lib/$(cc -print-multiarch);" "${packages[@]}")

rm -rf dist build/unrepaired
python -m build --no-isolation --sdist --outdir dist >/dev/null
python -m build --no-isolation --wheel --outdir build/unrepaired -C build-dir=build/wheel \
    -C cmake.define.BERGY_BUNDLE=ON -C "cmake.define.BERGY_ARCHIVE_FOLDERS=$archives" | tail -n 20
# Two copies of SQLite in one process release each other's locks, so the extension shares Python's.
auditwheel repair --exclude libsqlite3.so.0 --wheel-dir dist build/unrepaired/*.whl
