#!/usr/bin/env bash
# Cross-builds for ARM64 Linux and runs the tests under qemu-user, on the emulator's default and
# Tegra profiles, with host pages of 4 KiB and then of 64 KiB. It needs Debian's package sources.
# qemu keeps the memory ordering of the machine that it runs on, so this cannot test ARM's.
#
# Usage: scripts/test-arm64.sh BUILD_FOLDER
set -euo pipefail
build=$(realpath -m "${1:?usage: $0 BUILD_FOLDER}")
cd "$(dirname "$0")/.."
sysroot=$build/sysroot

# Other drivers' profiles, and long tests of what is the same on every processor.
not_needed='\.(multi|old|cuda11|cuda12|novmm|smallva)$'
not_needed+='|^(page\.|fuzz\.|faults\.|adapters\.manual|replay\.workloads)'
# The machine's shell cannot start ARM programs, and qemu does not hand down an ignored SIGHUP.
not_for_qemu='^(explain\.command|explain\.report|run\.signals)$'
# All that maps or registers host memory.
with_large_pages='^(host|record)\.|^(pool\.orin|doctor\.exam\..*)$'
with_large_pages+='|^emulator\.(memory|copies|registration)$'

# With lists and a cache of its own, apt leaves the machine's packages and architectures alone.
make_sysroot() {
    local state=$build/apt
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State::Lists="$state/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$state"
        -o Debug::NoLocking=true)
    mkdir -p "$state"/{lists,archives}/partial
    # One unreachable source fails the update, though the others may have all that is needed.
    "${apt[@]}" update || true
    "${apt[@]}" install --yes --download-only --no-install-recommends \
        libcmocka-dev libdw-dev libjansson-dev libstdc++6
    for package in "$state"/archives/*.deb; do
        dpkg-deb --extract "$package" "$state/root"
    done
    mv "$state/root" "$sysroot"
    rm -r "$state"
}

# run_tests PAGE_BYTES [CTEST_OPTION]...
run_tests() {
    printf '\nWith pages of %s bytes\n' "$1"
    QEMU_PAGESIZE=$1 QEMU_LD_PREFIX=$sysroot MILLPOND_TEST_PHASES=4 \
        ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$(nproc)" \
        --label-exclude gpu --exclude-regex "$not_needed|$not_for_qemu" "${@:2}"
}

scripts/install-packages.sh build arm64
[ -d "$sysroot" ] || make_sysroot
qemu=$(command -v qemu-aarch64)
aarch64-linux-gnu-gcc -O2 -Wall -Wextra -Werror -D_GNU_SOURCE -DQEMU="\"$qemu\"" \
    -c tests/arm64/exec.c -o "$build/exec.o"
cmake -S . -B "$build" -DCMAKE_TOOLCHAIN_FILE=cmake/aarch64-linux-gnu.cmake \
    -DCMAKE_SYSROOT="$sysroot" -DCMAKE_CROSSCOMPILING_EMULATOR="$qemu" \
    -DCMAKE_EXE_LINKER_FLAGS="$build/exec.o" \
    -DMILLPOND_TESTS=ON -DMILLPOND_WERROR=ON -DMILLPOND_BROWSER_TEST=OFF
MAKEFLAGS=-s cmake --build "$build" --parallel "$(nproc)"

run_tests 4096
run_tests 65536 --tests-regex "$with_large_pages"
