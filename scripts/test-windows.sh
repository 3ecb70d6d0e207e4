#!/usr/bin/env bash
# Cross-builds for Windows with MinGW, runs the tests under Wine on the emulator, and packs and
# tries a zip, which it leaves in the build folder. It needs Debian's package sources, and
# pip's index.
#
# Usage: scripts/test-windows.sh BUILD_FOLDER
set -euo pipefail
build=$(realpath -m "${1:?usage: $0 BUILD_FOLDER}")
cd "$(dirname "$0")/.."
root=$PWD
needs=$build/needs
cross=(-DCMAKE_TOOLCHAIN_FILE="$root/cmake/mingw-w64.cmake" -DCMAKE_BUILD_TYPE=Release)
mingw=x86_64-w64-mingw32
wine=/usr/lib/wine/wine64
wineserver=/usr/lib/wine/wineserver64

# No Mono, no Gecko, and no debugger to wait for after a crash.
export WINEPREFIX=$build/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe='
export LC_ALL=C.UTF-8 MAKEFLAGS=-s

# Nobody packages these for MinGW. With lists of its own, apt leaves the machine's sources alone.
fetch_sources() {
    local apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=-
        -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)")
    local keys=/usr/share/keyrings/debian-archive-keyring.gpg
    mkdir -p lists/partial
    # shellcheck disable=SC2016 # The fields are apt's.
    apt-get indextargets --no-release-info --format "deb-src [signed-by=$keys] \$(REPO_URI) \$(RELEASE) main" \
        'Identifier: Packages' 'Release: bookworm' | sort -u >sources.list
    "${apt[@]}" update
    "${apt[@]}" source --download-only jansson cmocka
    for archive in ./*.orig.tar.?z; do
        cmake -E tar xf "$archive"
    done
}

# build_need NAME [CMAKE_OPTION]...
build_need() {
    cmake -S "$1"-*/ -B "$1" "${cross[@]}" -DCMAKE_INSTALL_PREFIX="$PWD/installed" "${@:2}"
    cmake --build "$1" --parallel "$(nproc)" --target install
}

make_needs() (
    rm -rf "$build/sources"
    mkdir -p "$build/sources"
    cd "$build/sources"
    fetch_sources
    build_need jansson -DJANSSON_BUILD_DOCS=OFF -DJANSSON_EXAMPLES=OFF -DJANSSON_WITHOUT_TESTS=ON
    build_need cmocka -DWITH_EXAMPLES=OFF -DWITH_STATIC_LIB=ON
    cp jansson-*/LICENSE installed/LICENSE.jansson
    mv installed "$needs"
    rm -r "$build/sources"
)

# Prints the CMake options that find what the adapters serve, one a line. OpenCV's and CCCL's
# headers are the same on every system. CUDA's runtime is the one for Windows.
fetch_adapted_libraries() {
    local cuda=$build/cuda/nvidia/cu13
    python3 -m pip install --quiet --no-deps --no-compile --upgrade --target "$build/cuda" \
        --platform win_amd64 nvidia-cuda-runtime==13.0.96 nvidia-cuda-crt==13.0.88 >&2
    printf -- '-DMILLPOND_%s\n' OPENCV_INCLUDE_DIR=/usr/include/opencv4 \
        CUDA_INCLUDE_DIR="$cuda/include" CUDA_RUNTIME="$cuda/bin/x86_64/cudart64_13.dll"
    tests/adapters/fetch-headers.sh "$build/adapters" | sed 's/ -D/\n-D/g'
}

# Without a server that stays, Wine boots again for each test.
start_wine() {
    mkdir -p "$WINEPREFIX"
    "$wineserver" --persistent >/dev/null 2>&1
    trap '"$wineserver" --kill' EXIT
    "$wine" wineboot --init >"$build/wine.log" 2>&1
}

# pack NAME: the import library for MSVC is LLVM's, since /OPT:REF can break those of binutils.
pack() (
    local notices=$build/$1/share/doc/millpond
    cd "$build"
    rm -rf "$1" "$1.zip"
    cmake --install . --prefix "$1" --strip >/dev/null
    llvm-dlltool -m i386:x86-64 -d millpond.def -l "$1/lib/millpond.lib"
    cp "$needs/LICENSE.jansson" "$notices"
    cp /usr/share/doc/mingw-w64-common/copyright "$notices/LICENSE.mingw-w64"
    cmake -E tar cf "$1.zip" --format=zip "$1"
    rm -r "$1"
)

fail() {
    echo "$0: $1" >&2
    exit 1
}

check_exports() {
    local declared exported
    declared=$(tr '\n' ' ' <"$root/include/millpond.h" | grep -oE 'MILLPOND_API [a-z][^(;#]*\(' |
        grep -oE 'millpond_[a-z0-9_]+\($' | tr -d '(' | sort)
    exported=$("$mingw-objdump" -p "$1" | sed -En '/Name Pointer\] Table/,/^$/s/.*\[ *[0-9]+\] //p')
    diff <(echo "$declared") <(sort <<<"$exported") >&2 ||
        fail "$1 does not export (>) just what millpond.h declares (<)"
}

check_imports() {
    if "$mingw-objdump" -p "$@" | sed -n 's/.*DLL Name: //p' |
        grep -viE '^(kernel32|advapi32|msvcrt|api-ms-win-core-[-a-z0-9]*)\.dll$' >&2; then
        fail "the zip needs the above, which is no part of Windows"
    fi
}

# try_zip NAME: with nothing from the checkout but the example and a trace.
try_zip() (
    rm -rf "$build/trial"
    mkdir -p "$build/trial/program"
    cd "$build/trial"
    cmake -E tar xf "../$1.zip"
    check_exports "$1/bin/millpond.dll"
    check_imports "$1"/bin/* "$1"/lib/millpond/emulator/*
    cp "$1/bin/millpond.dll" "$1/lib/millpond/emulator/nvcuda.dll" program
    for library in millpond.lib libmillpond.dll.a libmillpond.a; do
        "$mingw-gcc" -Wall -Werror -I "$1/include" "$root/examples/first_block.c" \
            "$1/lib/$library" -lsynchronization -o program/first_block.exe
        MILLPOND_RECORD=$library.mpr "$wine" program/first_block.exe | grep '6220800 bytes requested'
    done
    "$wine" "$1/bin/millpond.exe" report '*.mpr' >report.txt
    grep -q '3 processes' report.txt || fail "the report does not cover the three recordings"
    "$wine" "$1/bin/millpond.exe" replay --verify "$root/examples/traces/streams_infer.csv"
)

scripts/install-packages.sh build windows opencv pip
command -v llvm-dlltool >/dev/null || fail "llvm-dlltool is missing. Debian's package is llvm."
mkdir -p "$build"
if [ ! -d "$needs" ]; then
    echo "Building jansson and cmocka; the log is $build/needs.log"
    make_needs >"$build/needs.log"
fi
fetch_adapted_libraries >"$build/adapted.txt"
mapfile -t adapted <"$build/adapted.txt"
cmake -S . -B "$build" "${cross[@]}" -DCMAKE_FIND_ROOT_PATH="$needs" -DCMAKE_PREFIX_PATH=/ \
    -DCMOCKA_LIBRARY="$needs/lib/libcmocka-static.a" -DCMAKE_CROSSCOMPILING_EMULATOR="$wine" \
    -DMILLPOND_TESTS=ON -DMILLPOND_WERROR=ON -DMILLPOND_REQUIRE_ADAPTER_LIBRARIES=ON "${adapted[@]}"
cmake --build "$build" --parallel "$(nproc)"

start_wine
MILLPOND_TEST_PHASES=4 ctest --test-dir "$build" --output-on-failure --no-tests=error \
    --parallel "$(nproc)" --label-exclude gpu

name=millpond-$("$wine" "$build/bin/millpond.exe" --version | cut -d ' ' -f 2)-windows-x64
pack "$name"
try_zip "$name"
echo "$build/$name.zip works"
