#!/usr/bin/env bash
# Runs the tests of the packages, with their Python tools in an environment of their own.
#
# Usage: tests/packages/run.sh BUILD_FOLDER [PYTEST_ARGUMENT...]
set -euo pipefail

tools=${1:?give the build folder}/package-tools
shift
[ -x "$tools/bin/pip" ] || python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check \
    'pip>=22.3' pytest==9.2.0 build==1.6.1 auditwheel==6.8.2 patchelf==0.19.3.0

# auditwheel looks for patchelf on PATH.
PATH=$(realpath "$tools/bin"):$PATH
exec python3 -B -m pytest -p no:cacheprovider "$(dirname "$0")" "$@"
