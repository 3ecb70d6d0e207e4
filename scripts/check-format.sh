#!/usr/bin/env bash
# Fails if clang-format would change any C, C++ or CUDA file.
set -euo pipefail
cd "$(dirname "$0")/.."

git ls-files -z --cached --others --exclude-standard '*.c' '*.h' '*.cpp' '*.hpp' '*.cu' '*.cuh' |
    xargs -0 clang-format --dry-run --Werror
