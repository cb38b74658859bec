#!/bin/bash
# Compiles our declarations of other libraries (src/**/*_api.h) after their real headers.
# The headers are unpacked in FOLDER and never installed, so that the build cannot come to need them.
# usage: check_declarations.sh FOLDER
set -euo pipefail

# For each of our files: the Debian package, then its headers.
declare -A real=(
    [brotli_api.h]="libbrotli-dev brotli/decode.h brotli/encode.h"
    [crypto_api.h]="libssl-dev openssl/err.h openssl/hmac.h openssl/pem.h"
    [curl_api.h]="libcurl4-openssl-dev curl/curl.h"
    [expat_api.h]="libexpat1-dev expat.h"
    [libdeflate_api.h]="libdeflate-dev libdeflate.h"
    [lz4_api.h]="liblz4-dev lz4.h"
    [mariadb_api.h]="libmariadb-dev mariadb/mysql.h"
    [pq_api.h]="libpq-dev postgresql/libpq-fe.h"
    [yaml_api.h]="libyaml-dev yaml.h"
    [zstd_api.h]="libzstd-dev zstd.h"
)

root=$(realpath "$(dirname "$0")/..")
"$root/tools/unpack_packages.sh" "$1" "${real[@]%% *}"
cd "$1"

for ours in $(find "$root/src" -name '*_api.h' | sort); do
    read -r package headers <<<"${real[$(basename "$ours")]:?is not listed in $0}"
    # shellcheck disable=SC2086
    printf '#include <%s>\n' $headers "$ours" |
        cc -std=c11 -Wall -Werror -Wno-array-parameter -Wno-vla-parameter -fsyntax-only \
            -isystem "$package/usr/include" -isystem "$package/usr/include/$(cc -print-multiarch)" -x c -
done
