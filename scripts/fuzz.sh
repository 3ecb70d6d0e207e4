#!/usr/bin/env bash
# Builds the fuzzers with Clang, AddressSanitizer and UBSan, and runs them all at once: each for
# SECONDS, or else for a fixed count of inputs from a fixed seed. Timed runs go on from what earlier
# ones found. An input that fails is left in BUILD_FOLDER/fuzz; give it to its fuzzer to repeat it.
#
# Usage: scripts/fuzz.sh BUILD_FOLDER [SECONDS]
set -euo pipefail

if [[ $# -lt 1 || $# -gt 2 || ! ${2:-1} =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 BUILD_FOLDER [SECONDS]" >&2
    exit 2
fi
build=$(realpath -m "$1")
seconds=${2:-}
results=$build/fuzz
cd "$(dirname "$0")/.."

fuzzers=(traces recordings options calls)
declare -A seeds=([traces]=tests/fuzz/seeds/traces [recordings]=tests/recordings
    [options]=tests/fuzz/seeds/options [calls]=tests/fuzz/seeds/calls)
# A longer seed is cut to this.
declare -A longest_input=([traces]=2048 [recordings]=8192 [options]=256 [calls]=768)
declare -A short_count=([traces]=20000 [recordings]=1000 [options]=50000 [calls]=500)

build_fuzzers() {
    local guidance=-fsanitize=fuzzer-no-link
    guidance+=" -fsanitize-coverage-ignorelist=$PWD/tests/fuzz/unguided.txt"
    scripts/install-packages.sh build test fuzz
    cmake -S . -B "$build" -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=None \
        -DCMAKE_C_FLAGS="-O1 -gline-tables-only $guidance" \
        -DMILLPOND_SANITIZE=address,undefined -DMILLPOND_TESTS=ON -DMILLPOND_FUZZ=ON
    cmake --build "$build" --parallel "$(nproc)" --target "${fuzzers[@]/#/fuzz_}"
}

# No input of these lengths has a reason to need 30 seconds, or 256 MiB in one piece.
run_fuzzer() {
    local name=$1 corpus=$results/$1-corpus extent=("-max_total_time=$seconds")
    if [ -z "$seconds" ]; then
        corpus=$results/$name-short
        extent=("-runs=${short_count[$name]}" -seed=1)
        rm -rf "$corpus"
    fi
    mkdir -p "$corpus"
    "$build/tests/fuzz/fuzz_$name" "${extent[@]}" -max_len="${longest_input[$name]}" \
        -len_control=0 -timeout=30 -malloc_limit_mb=256 -artifact_prefix="$results/$name-" \
        "$corpus" "${seeds[$name]}" >"$results/$name.log" 2>&1
}

build_fuzzers
declare -A processes
for name in "${fuzzers[@]}"; do
    run_fuzzer "$name" &
    processes[$name]=$!
done

status=0
for name in "${fuzzers[@]}"; do
    if wait "${processes[$name]}"; then
        sed -En "s/^#([0-9]+)\sDONE +cov: ([0-9]+).*/$name: \1 inputs, \2 edges/p" \
            "$results/$name.log"
    else
        echo "$name failed. The end of $results/$name.log:" >&2
        tail -n 60 "$results/$name.log" >&2
        status=1
    fi
done
exit $status
