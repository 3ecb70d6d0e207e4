#!/usr/bin/env bash
# Fails unless the tests on the emulator cover 95% of the library's lines and 85% of its branches.
# The build has no assertions, whose failing halves no test can take, and nothing is excluded.
# BUILD_FOLDER/coverage/index.html shows what is missed.
#
# Usage: scripts/test-coverage.sh BUILD_FOLDER
set -euo pipefail
build=$(realpath -m "${1:?usage: $0 BUILD_FOLDER}")
cd "$(dirname "$0")/.."
library='src/(os|driver|heap|order|pages|host|record|check|pool|copy)/'
# The library's own tests, and those of the commands that record through it.
tests='^(pool|host|record|units|faults|check|cost|explain)\.'

scripts/install-packages.sh build test coverage
# Threads would lose each other's counts. Atomic ones are slow, so the emulator goes without.
flags="-DNDEBUG --coverage -fprofile-update=atomic -fprofile-filter-files=^$PWD/src/"
cmake -S . -B "$build" -DCMAKE_BUILD_TYPE=Debug -DMILLPOND_TESTS=ON -DMILLPOND_BROWSER_TEST=OFF \
    -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS=--coverage
MAKEFLAGS=-s cmake --build "$build" --parallel "$(nproc)"

find "$build" -name '*.gcda' -delete
ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$(nproc)" \
    --label-exclude gpu --tests-regex "$tests"

mkdir -p "$build/coverage"
gcovr --root . --filter "$library" --fail-under-line 95 --fail-under-branch 85 --print-summary \
    --txt --html-details "$build/coverage/index.html" "$build/src/CMakeFiles/millpond_objects.dir"
