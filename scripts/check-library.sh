#!/usr/bin/env bash
# Fails unless the library exports exactly the calls in millpond.h and needs the C library alone.
#
# Usage: scripts/check-library.sh LIBRARY
set -euo pipefail

library=${1:?give the path of libmillpond.so}
header=$(dirname "$0")/../include/millpond.h

declared=$(tr '\n' ' ' <"$header" | grep -oE 'MILLPOND_API [a-z][^(;#]*\(' |
    sed -E 's/.*(millpond_[a-z0-9_]+)\($/\1/' | sort)
exported=$(nm --dynamic --defined-only "$library" | awk '$2 != "A" { print $3 }' |
    sed 's/@.*//' | sort)
if ! diff <(echo "$declared") <(echo "$exported") >&2; then
    echo "$library does not export (>) just what millpond.h declares (<)" >&2
    exit 1
fi

needed=$(readelf --dynamic "$library" | sed -En 's/.*\(NEEDED\).*\[(.*)\]/\1/p')
if grep -vE '^(lib(c|dl|m|pthread|rt)|ld-linux[-a-z0-9_]*)\.so' <<<"$needed" >&2; then
    echo "$library needs the above, which is no part of the C library" >&2
    exit 1
fi
