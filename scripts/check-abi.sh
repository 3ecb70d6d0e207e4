#!/usr/bin/env bash
# Fails if the library would break a program that was built against the stored baseline. New
# functions, new enumerators and fields appended to a struct that starts with its size are allowed.
# With --update, which belongs to a release, a library that passes becomes the baseline.
#
# Usage: scripts/check-abi.sh BUILD_FOLDER [--update]
set -euo pipefail
usage="usage: $0 BUILD_FOLDER [--update]"
build=$(realpath -m "${1:?$usage}")
action=${2:---check}
[[ $action =~ ^--(check|update)$ ]] || { echo "$usage" >&2 && exit 2; }
cd "$(dirname "$0")/.."
baseline=tests/compatibility/libmillpond.abi

# The public types alone, with nothing of the machine. Every 64-bit Linux lays them out alike.
describe() {
    abidw --headers-dir include --drop-private-types --exported-interfaces-only \
        --drop-undefined-syms --no-architecture --no-elf-needed --no-corpus-path \
        --no-comp-dir-path --no-show-locs --short-locs --type-id-style hash "$1"
}

# Prints a description with each struct that starts with its size cut to its size in the baseline.
# A suppression rule for appended fields would also hide every other change to the same struct.
without_appended_fields() {
    awk -F "'" '
        /<class-decl / { struct = $2; bits = $4 }
        /<data-member / { offset = $4 }
        NR == FNR && /<var-decl / {
            known_fields[struct, $2]
            if ($2 == "size" && offset == 0)
                known_bits[struct] = bits
        }
        NR == FNR { next }
        /<class-decl / && struct in known_bits && bits > known_bits[struct] {
            sub(bits, known_bits[struct])
        }
        /<data-member / {
            getline declaration
            getline end
            split(declaration, field)
            if (struct in known_bits && offset >= known_bits[struct] &&
                !((struct, field[2]) in known_fields))
                next
            $0 = $0 "\n" declaration "\n" end
        }
        { print }
    ' "$baseline" "$1"
}

scripts/install-packages.sh build abi
cmake -S . -B "$build" -DCMAKE_BUILD_TYPE=Debug -DMILLPOND_COMMAND=OFF >/dev/null
MAKEFLAGS=-s cmake --build "$build" --target millpond --parallel "$(nproc)" >/dev/null
describe "$build/lib/libmillpond.so" >"$build/whole.abi"
if ! grep -q '<function-decl ' "$build/whole.abi"; then
    echo "The library has no debug information, so its types cannot be compared." >&2
    exit 1
fi

if [ -f "$baseline" ] || [ "$action" = --check ]; then
    without_appended_fields "$build/whole.abi" >"$build/compared.abi"
    if ! abidiff --no-default-suppression --no-added-syms "$baseline" "$build/compared.abi"; then
        echo "This breaks existing programs. For a new SONAME, delete $baseline and --update." >&2
        exit 1
    fi
    echo "The library is compatible with $baseline."
fi
[ "$action" = --check ] || cp -v "$build/whole.abi" "$baseline"
