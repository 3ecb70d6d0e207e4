#!/usr/bin/env bash
# Installs what is missing for the named jobs, on Debian or Ubuntu, after saying what that is.
# Elsewhere it only says. A tool counts as present however it was installed.
#
# Usage: scripts/install-packages.sh JOB...
# The jobs are the cases below.
set -euo pipefail

missing=()

# need PACKAGE COMMAND...: the package is missing if the command fails.
need() {
    local package=$1
    shift
    "$@" >/dev/null 2>&1 || missing+=("$package")
}

has_header() {
    printf '#include <%s>\n' stdarg.h stddef.h stdint.h setjmp.h "$1" | ${CC:-cc} -E -
}

# Debian's package of OpenCV's core alone has no file for pkg-config.
has_opencv() {
    pkg-config --exists opencv4 || ls /usr/include/opencv4/opencv2/core/cuda.hpp
}

for job in "$@"; do
    case $job in
    build)
        need gcc ${CC:-cc} --version
        need libc6-dev has_header stdio.h
        need make make --version
        need cmake cmake --version
        need g++ ${CXX:-c++} --version
        need pkg-config pkg-config --version
        need libdw-dev has_header elfutils/libdwfl.h
        need libjansson-dev has_header jansson.h
        ;;
    test) need libcmocka-dev has_header cmocka.h ;;
    opencv) need libopencv-core-dev has_opencv ;;
    packages)
        need git git --version
        need dpkg-dev dpkg-shlibdeps --version
        need file file --version
        need groff-base groff --version
        ;;
    lint)
        need clang-format clang-format --version
        need clang-tidy clang-tidy --version
        need git git --version
        ;;
    bench) need valgrind valgrind --version ;;
    browser) need chromium bash -c 'chromium --version || google-chrome --version' ;;
    fuzz)
        need clang clang --version
        need libclang-rt-dev bash -c 'ls "$(clang -print-runtime-dir)"/libclang_rt.fuzzer*'
        ;;
    coverage) need gcovr gcovr --version ;;
    abi) need abigail-tools abidiff --version ;;
    arm64)
        need gcc-aarch64-linux-gnu aarch64-linux-gnu-gcc --version
        need g++-aarch64-linux-gnu aarch64-linux-gnu-g++ --version
        need libc6-dev-arm64-cross ls /usr/aarch64-linux-gnu/include/stdio.h
        need qemu-user qemu-aarch64 --version
        ;;
    windows)
        need gcc-mingw-w64-x86-64 x86_64-w64-mingw32-gcc --version
        # The command links the default compiler's libstdc++, and OpenCV needs POSIX threads.
        need g++-mingw-w64-x86-64-win32 x86_64-w64-mingw32-g++-win32 --version
        need g++-mingw-w64-x86-64-posix x86_64-w64-mingw32-g++-posix --version
        need llvm llvm-dlltool --version
        need wine command -v wine
        need wine64 ls /usr/lib/wine/wine64
        ;;
    pip) need python3-pip python3 -m pip --version ;;
    venv) need python3-venv python3 -c 'import ensurepip, venv' ;;
    *)
        echo "$0: there is no job '$job'" >&2
        exit 2
        ;;
    esac
done
[ ${#missing[@]} -gt 0 ] || exit 0

give_up() {
    echo "Millpond needs these packages, by their Debian names: ${missing[*]}" >&2
    echo "$1 Install them and try again." >&2
    exit 1
}

command -v apt-get >/dev/null || give_up "This system has no apt-get."
as_root=()
if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || give_up "You are not root, and this system has no sudo."
    as_root=(sudo)
fi

echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
# One unreachable source fails the update, though the others may have all that is needed.
"${as_root[@]}" apt-get update -qq || true
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}" ||
    give_up "apt-get could not install them."
