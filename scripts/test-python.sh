#!/usr/bin/env bash
# Puts the Python package together in BUILD/package, and runs its tests on the emulator. With
# `gpu` it runs those that need a GPU, PyTorch, CuPy and Numba instead. More arguments go to pytest.
#
# Usage: scripts/test-python.sh BUILD [gpu] [ARGUMENT]...
set -euo pipefail
cd "$(dirname "$0")/.."
build=$(realpath -m "$1")
shift

scripts/assemble-package.sh "$build"

python=python3
if ! python3 -c 'import pytest' 2>/dev/null; then
    scripts/install-packages.sh venv
    python3 -m venv --system-site-packages "$build/pytest"
    python=$build/pytest/bin/python
    "$python" -m pip install --quiet pytest
fi

if [ "${1:-}" = gpu ]; then
    shift
    tests=(tests/python/gpu)
else
    export LD_LIBRARY_PATH=$build/lib/millpond/emulator${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    tests=(tests/python --ignore tests/python/gpu)
fi
PYTHONPATH=$build/package PYTHONDONTWRITEBYTECODE=1 \
    "$python" -m pytest -p no:cacheprovider "${tests[@]}" "$@"
