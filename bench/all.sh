#!/usr/bin/env bash
# Measures every figure of docs/performance.md, keeps the output in BUILD_FOLDER/results, and draws
# the README's chart. A part that fails, as for want of PyTorch, does not stop the others.
#
# Usage: [OpenCV_DIR=FOLDER] [MINIMALLOC=FOLDER] bench/all.sh BUILD_FOLDER [PART]...
set -uo pipefail
build=$(realpath -m "${1:?give the build folder}")
shift
cd "$(dirname "$0")/.." || exit

results=$build/results
millpond=$build/bin/millpond
examples=$build/examples/bin

target() {
    local name=$1
    shift
    make --silent --no-print-directory "$name" BUILD="$build" ARGUMENTS="$*"
}

allocating() {
    rm -f "$results/allocating.csv"
    target bench-allocators --csv "$results/allocating.csv"
}

chart() {
    export PYTHONPATH=$build/chart${PYTHONPATH:+:$PYTHONPATH}
    if ! python3 -c 'import matplotlib' 2>/dev/null ||
        ! grep -qs RMM "$results/allocating.csv" || ! grep -q PyTorch "$results/allocating.csv"; then
        echo "The chart needs \`make bench-peers\`, and then the part 'allocating'."
        return 1
    fi
    bench/chart.py "$results/allocating.csv" docs/images/allocating.svg
}

traces() {
    target all
    for trace in examples/traces/*.csv; do
        "$millpond" replay --repeat 5 "$trace"
    done
    for trace in ${MINIMALLOC:+"$MINIMALLOC"/*.csv}; do
        "$millpond" replay --scale 4096 "$trace"
    done
}

opencv() {
    target bench-opencv --frames 40 --repeats 3
}

pytorch() {
    scripts/assemble-package.sh "$build"
    PYTHONPATH=$build/package${PYTHONPATH:+:$PYTHONPATH} target bench-torch
}

dropin() {
    target bench-dropin
}

copies() {
    target bench-copies
    taskset --cpu-list 0,1 "$build/bench/millpond-bench-copies" --groups pageable
    target examples
    "$examples/camera" 3
    "$examples/camera" 16
}

# These also check their figures, and a miss must not cost the others.
explain() {
    local status=0
    target bench-explain || status=1
    for program in thrust_sort pipeline; do
        "$millpond" explain -o "$results/$program.mpr" -- "$examples/$program"
    done
    target bench-explain --framework || status=1
    target bench-explain --runs 16 bench/training.py || status=1
    "$millpond" explain -o "$results/training.mpr" -- python3 bench/training.py
    return $status
}

report() {
    target benchmarks
    for events in 1000000 10000000; do
        "$build/bench/millpond-bench-recording" "$results/synthetic.mpr" $events
        env time -f "$events events: %e s, %M KB" "$millpond" report "$results/synthetic.mpr" >/dev/null
        rm "$results/synthetic.mpr"
    done
}

scaling() {
    target bench-scaling
}

every_part=(allocating chart traces opencv pytorch dropin copies explain report scaling)
if [ $# = 0 ]; then
    set -- "${every_part[@]}"
    [ -n "${OpenCV_DIR:-}" ] || set -- "${@/opencv/}"
fi

for part in "$@"; do
    if [ -n "$part" ] && [[ " ${every_part[*]} " != *" $part "* ]]; then
        echo "There is no part '$part'. The parts are: ${every_part[*]}" >&2
        exit 2
    fi
done

mkdir -p "$results"
failed=()
for part in "$@"; do
    [ -n "$part" ] || continue
    printf '\n== %s\n' "$part"
    (set -e; "$part") 2>&1 | tee "$results/$part.txt"
    [ "${PIPESTATUS[0]}" = 0 ] || failed+=("$part")
done
if [ ${#failed[@]} -gt 0 ]; then
    echo "These parts failed, and $results says why: ${failed[*]}" >&2
    exit 1
fi
