#!/usr/bin/env bash
# Shows how the cost of a call and the host bookkeeping grow with the number of live blocks. It
# counts instructions on the emulator, so it needs no GPU and gives the same figures every time.
#
# Usage: bench/scaling.sh BUILD_FOLDER [LIVE_BLOCKS]...
set -euo pipefail

build=$(realpath "${1:?give the build folder, configured with -DMILLPOND_BENCH=ON}")
shift
[ $# -gt 0 ] || set -- 1000 10000 100000 1000000
program=$build/bench/millpond-scaling
profile=$(mktemp)
trap 'rm -f "$profile"' EXIT
export LD_LIBRARY_PATH=$build/lib/millpond/emulator

# Sums the library's own instructions, and all those of its calls into anything but the driver:
# the C library's locks, memset and allocator are part of its cost. In a profile, the line after
# "calls=" holds the whole cost of that call, and "cob=" names the callee's object if it differs.
library_instructions() {
    awk '
        /^ob=/ { in_library = /libmillpond/ }
        /^cob=/ { calls_helper = !/libmillpond|libcuda/ }
        /^calls=/ { is_call = 1; next }
        /^[0-9]/ {
            if (in_library && (!is_call || calls_helper))
                sum += $2
            if (is_call)
                is_call = calls_helper = 0
        }
        END { printf "%.0f\n", sum; exit sum == 0 }' "$profile"
}

printf '%12s %20s %20s\n' 'live blocks' 'instructions a call' 'host bytes a block'
for live in "$@"; do
    # The emulator uses the same C allocator, so its record of each page is counted as well.
    figures=$("$program" "$live")
    valgrind --quiet --tool=callgrind --callgrind-out-file="$profile" --compress-strings=no \
        --compress-pos=no --toggle-collect=measured_churn "$program" "$live" >/dev/null
    instructions=$(library_instructions)
    printf '%12d %20d %20s\n' "$live" $((instructions / ${figures% *})) "${figures#* }"
done
