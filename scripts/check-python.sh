#!/usr/bin/env bash
# Runs ruff on every Python file, and mypy on those that are not tests.
set -euo pipefail
cd "$(dirname "$0")/.."

python_files() {
    git ls-files -z --cached --others --exclude-standard '*.py' "$@"
}

python_files | xargs -0 ruff check --no-cache
python_files | xargs -0 ruff format --no-cache --check
python_files ':!tests/' | xargs -0 mypy --cache-dir=/dev/null
