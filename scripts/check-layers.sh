#!/usr/bin/env bash
# Fails if a folder includes one below it in the order of layers. The emulator is the last, so
# nothing in the product may include it.
#
# Usage: scripts/check-layers.sh [ROOT]
set -euo pipefail
cd "${1:-$(dirname "$0")/..}"

layers=(include src/os src/driver src/heap src/order src/pages src/trace src/host src/record
    src/check src/pool src/copy src/dropin src/report src/cli emulator)

# Prints the place of a file's layer in the order, or nothing if it is in none.
rank_of() {
    for rank in "${!layers[@]}"; do
        [[ $1 != "${layers[rank]}"/* ]] || echo "$rank"
    done
}

# resolve FILE NAME: prints the project's file that an include finds, or nothing if it is the
# system's. It tries the folders that the build puts on a search path.
resolve() {
    for folder in "${1%/*}" src include . emulator emulator/include; do
        if [ -f "$folder/$2" ]; then
            realpath --relative-to=. "$folder/$2"
            return
        fi
    done
}

check_file() {
    local file=$1 own_rank line name target rank
    own_rank=$(rank_of "$file")
    if [ -z "$own_rank" ]; then
        echo "$file: is in no layer; add its folder to $0"
        return
    fi
    grep -nE '^\s*#\s*include\s*[<"]' "$file" | sed -E 's/:[^<"]*[<"]([^>"]*).*/ \1/' |
        while read -r line name; do
            target=$(resolve "$file" "$name")
            [ -n "$target" ] || continue
            rank=$(rank_of "$target")
            if [ -z "$rank" ] || [ "$rank" -gt "$own_rank" ]; then
                echo "$file:$line: ${layers[own_rank]} may not include $target"
            fi
        done
}

violations=$(
    find include src emulator -regextype posix-extended -regex '.*\.(c|h|cpp|hpp|cu|cuh)' | sort |
        while read -r file; do check_file "$file" || true; done
)
if [ -n "$violations" ]; then
    echo "$violations" >&2
    exit 1
fi
