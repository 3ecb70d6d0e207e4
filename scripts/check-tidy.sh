#!/usr/bin/env bash
# Runs clang-tidy on every C and C++ file that a build compiles, and so on their headers. CUDA
# files and those that include RMM are left out, because clang 14 cannot parse their headers.
#
# Usage: scripts/check-tidy.sh BUILD_FOLDER
set -euo pipefail

build=$(realpath "${1:?give the build folder}")
sed -En 's/^ *"file": "(.*\.(c|cpp))",?$/\1/p' "$build/compile_commands.json" |
    grep -vF -e "$build/" -e /bench/allocators/rmm_ -e /tests/adapters/rmm.cpp | sort -u |
    xargs -d '\n' -n 1 -P "$(nproc)" \
        clang-tidy --quiet -p "$build" --extra-arg=-Wno-unknown-warning-option 2>&1 |
    sed -E '/^[0-9]+ warnings? generated\.$/d'
