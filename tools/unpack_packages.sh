#!/bin/bash
# Unpacks each Debian package into FOLDER/PACKAGE, unless it is there. Nothing is installed, so that the plain
# build cannot come to need it.
# usage: unpack_packages.sh FOLDER PACKAGE...
set -euo pipefail

mkdir -p "$1/lists/partial"
cd "$1"

# Package lists of our own need no root, and are never stale on a new machine.
apt=(apt-get -qq -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)")
has_lists=false

for package in "${@:2}"; do
    if [[ ! -d $package ]]; then
        $has_lists || "${apt[@]}" update
        has_lists=true
        "${apt[@]}" download "$package"
        dpkg-deb --extract "$package"_*.deb "$package"
    fi
done
