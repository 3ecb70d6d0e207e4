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
jobs=()
start() {
    "$@" &
    jobs+=($!)
}

for mode in -uMILLPOND_CHECK MILLPOND_CHECK=1; do
    start expect_clean env "$mode" "${sanitizer[@]}" "$build/examples/first_block"
    start expect_clean env "$mode" "${sanitizer[@]}" "$examples/camera" 3 20
    start expect_clean env "$mode" "${sanitizer[@]}" "$examples/thrust_adapter" ungated
done
for mode in -- --check; do
    start expect_clean "${sanitizer[@]}" "${run[@]}" "$mode" "$examples/thrust_sort" 3
    start expect_clean "${sanitizer[@]}" "${run[@]}" "$mode" "$examples/four_ways_static"
done
start expect_overrun

status=0
for job in "${jobs[@]}"; do
    wait "$job" || status=1
done
exit $status
