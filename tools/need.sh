#!/bin/bash
# Installs the Debian package of each missing thing.
# usage: need.sh THING=PACKAGE...    A thing is a command, a C header, a library (name.so.N) or a Python module (name.py).
set -euo pipefail

python=${PYTHON:-python3}

is_present() {
    case $1 in
    Python.h) test -e "$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" ;;
    *.h) echo "#include <$1>" | cc -E - >/dev/null 2>&1 ;;
    *.so.*) /sbin/ldconfig --print-cache | grep -F "$1 " >/dev/null ;;
    *.py) "$python" -c "import ${1%.py}" 2>/dev/null ;;
    *) command -v "$1" >/dev/null ;;
    esac
}

missing=()
for need in "$@"; do
    is_present "${need%=*}" || missing+=("${need#*=}")
done
if ((${#missing[@]} == 0)); then
    exit 0
fi

if ! command -v apt-get >/dev/null; then
    echo "Install your system's form of these Debian packages, then try again: ${missing[*]}" >&2
    exit 1
fi

echo "Installing ${missing[*]}"
as_root=()
if ((EUID != 0)); then
    as_root=(sudo)
fi
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
