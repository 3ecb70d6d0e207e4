#!/usr/bin/env bash
# Puts the Python package together in BUILD/package, for use through PYTHONPATH.
#
# Usage: scripts/assemble-package.sh BUILD
set -euo pipefail
cd "$(dirname "$0")/.."
build=$(realpath -m "${1:?give the build folder}")

cmake -S . -B "$build" -DMILLPOND_PYTHON=ON
MAKEFLAGS=-s cmake --build "$build" --parallel "$(nproc)"
rm -rf "$build/package"
mkdir "$build/package"
cp -r python/millpond "$build/package"
cmake --install "$build" --prefix "$build/package/millpond/_native" >/dev/null
