#!/usr/bin/env bash
# Installs CCCL 3.0, and RMM with its later CCCL, and prints the CMake options that find them.
#
# Usage: tests/adapters/fetch-headers.sh FOLDER
set -euo pipefail

folder=$(realpath -m "${1:?give the folder to install into}")
python3 -m pip install --quiet --no-deps --no-compile --upgrade --target "$folder" \
    nvidia-cuda-cccl==13.0.85 librmm-cu13==26.6.0 >&2
echo "-DMILLPOND_CCCL_INCLUDE_DIR=$folder/nvidia/cu13/include/cccl" \
    "-DMILLPOND_RMM_INCLUDE_DIR=$folder/librmm/include"
