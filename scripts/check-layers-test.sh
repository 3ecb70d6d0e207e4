#!/usr/bin/env bash
# Shows, on a tiny tree, that the layer check passes what is allowed and names what is not.
set -euo pipefail

check=$(realpath "$(dirname "$0")/check-layers.sh")
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
cd "$root"
mkdir -p include src/os src/heap src/pool src/cli src/stray emulator tests
touch include/millpond.h src/os/os.h src/heap/heap.h src/pool/pool.h emulator/control.h tests/aid.h

# expect FILE INCLUDED MESSAGE: an empty message means that the check passes.
expect() {
    local output status=0
    echo "#include $2" >"$1"
    output=$("$check" . 2>&1) || status=$?
    rm "$1"
    if [[ $output != "$3"* || $status != $((${#3} > 0)) ]]; then
        echo "$1 including $2: expected '$3', got '$output' and status $status" >&2
        exit 1
    fi
}

expect src/pool/a.c '"heap/heap.h"' ''
expect src/pool/a.c '"pool.h"' ''
expect src/os/a.c '<millpond.h>' ''
expect src/os/a.c '<stdio.h>' ''
expect emulator/a.c '"os/os.h"' ''
expect src/heap/a.c '"pool/pool.h"' 'src/heap/a.c:1: src/heap may not include src/pool/pool.h'
expect src/heap/a.h '<pool/pool.h>' 'src/heap/a.h:1: src/heap may not include src/pool/pool.h'
expect src/os/a.c '"../heap/heap.h"' 'src/os/a.c:1: src/os may not include src/heap/heap.h'
expect include/a.hpp '"os/os.h"' 'include/a.hpp:1: include may not include src/os/os.h'
expect src/cli/a.c '"emulator/control.h"' 'src/cli/a.c:1: src/cli may not include emulator/'
expect src/cli/a.c '"control.h"' 'src/cli/a.c:1: src/cli may not include emulator/'
expect src/cli/a.c '"tests/aid.h"' 'src/cli/a.c:1: src/cli may not include tests/aid.h'
expect src/stray/a.c '<stdio.h>' 'src/stray/a.c: is in no layer'
