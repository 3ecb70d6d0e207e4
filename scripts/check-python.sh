#!/usr/bin/env bash
# Runs ruff on every Python file, and mypy on those that are not tests and on the manual's examples.
set -euo pipefail
cd "$(dirname "$0")/.."

python_files() {
    git ls-files -z --cached --others --exclude-standard '*.py' "$@"
}

python_files | xargs -0 ruff check --no-cache
python_files | xargs -0 ruff format --no-cache --check
python_files ':!tests/' | xargs -0 mypy --cache-dir=/dev/null

# The manual's examples need a GPU to run, so here they are only checked against the package's
# types. The rest of a page is made blank, so that a message has the page's line number.
grep -l '^```python' README.md docs/*.md | while read -r page; do
    echo "$page"
    examples=$(awk '/^```/ { inside = /python/; $0 = "" } { print inside ? $0 : "" }' "$page")
    mypy --cache-dir=/dev/null --ignore-missing-imports --command "$examples"
done
