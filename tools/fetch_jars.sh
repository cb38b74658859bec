#!/bin/bash
# Fills FOLDER with links to exactly the named jars, which Maven fetches into CACHE once.
# usage: fetch_jars.sh CACHE FOLDER GROUP:ARTIFACT:VERSION...
set -euo pipefail

mkdir -p "$1" "$2"
cache=$(realpath "$1")
folder=$2
shift 2

rm -f "$folder"/*.jar
for coordinates in "$@"; do
    IFS=: read -r _ artifact version <<<"$coordinates"
    jar=$cache/$artifact-$version.jar
    if [[ ! -e $jar ]]; then
        echo "Fetching $coordinates"
        mvn --quiet --batch-mode dependency:copy -Dartifact="$coordinates" -DoutputDirectory="$cache"
    fi
    ln -s "$jar" "$folder"
done
