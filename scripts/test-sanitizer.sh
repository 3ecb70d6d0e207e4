#!/usr/bin/env bash
# On a GPU: compute-sanitizer must be clean on the examples, alone and in checking mode, and must
# catch the planted overrun in checking mode.
#
# Usage: scripts/test-sanitizer.sh BUILD_FOLDER
set -euo pipefail

build=${1:?give the build folder}
examples=$build/examples/bin
sanitizer=(compute-sanitizer --error-exitcode 9)
run=("$build/bin/millpond" run --quiet)

expect_clean() {
    local output
    if output=$("$@" 2>&1) && ! grep -q 'millpond check\|Warning' <<<"$output"; then
        echo "clean: $*"
    else
        printf 'NOT CLEAN: %s\n%s\n' "$*" "$output"
        return 1
    fi
}

expect_overrun() {
    local output
    output=$(MILLPOND_CHECK=1 "${sanitizer[@]}" "$examples/overrun" 2>&1) || true
    grep -A1 'Invalid __global__ write of size 4' <<<"$output" | grep 'overrun.cu:'
}

# Each spends most of its time starting, so they run side by side.
status=0
running=0
finish_one() {
    wait -n || status=1
    running=$((running - 1))
}
start() {
    [ $running -lt "$(nproc)" ] || finish_one
    "$@" &
    running=$((running + 1))
}

# linked PROGRAM [ARGUMENT]...: one that calls the library.
linked() {
    for mode in -uMILLPOND_CHECK MILLPOND_CHECK=1; do
        start expect_clean env "$mode" "${sanitizer[@]}" "$examples/$1" "${@:2}"
    done
}

# plain PROGRAM [ARGUMENT]...: one that knows nothing of it.
plain() {
    for mode in --fast-copy --check; do
        start expect_clean "${sanitizer[@]}" "${run[@]}" "$mode" -- "$examples/$1" "${@:2}"
    done
}

linked ../first_block
linked camera 3 20
linked thrust_adapter ungated
if [ -x "$examples/rmm_adapter" ]; then
    linked rmm_adapter ungated
else
    echo "skipped, because it was not built: rmm_adapter"
fi
plain pipeline 1 2
plain slow_free 3 20
plain thrust_sort 3
plain stalls event
plain pageable_copies
plain pageable_copies_per_thread
for way in static shared per_thread driver; do
    plain "four_ways_$way"
done
start expect_overrun

while [ $running -gt 0 ]; do
    finish_one
done
exit $status
