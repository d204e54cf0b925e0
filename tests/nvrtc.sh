#!/usr/bin/env bash
# Compiles every pass for sm_75, sm_87 and sm_90, with the NVRTC at hand and with 12.0, and holds our declarations
# of the driver against those of CUDA 12.0. It needs no GPU.
set -euo pipefail
cd "$(dirname "$0")/.."

tests/setup.sh cuda12
tests/build.sh build -DRIGPIPE_TESTS=ON
cuda12=$PWD/build/cuda12/nvidia
export RIGPIPE_CACHE_DIR=$PWD/build/kernel-cache

cc -Isrc -Isrc/include "-DCUDA_HEADER=\"$cuda12/cuda_runtime/include/cuda.h\"" tests/unit/cuda_driver.c \
    build/tests/libtest_support.a build/librp_{cuda,core}.a -lcmocka -lm -o build/cuda12/cuda_driver
build/cuda12/cuda_driver

compile_passes() { printf '%s\n' 75 87 90 | xargs -n 1 -P 3 build/tests/cuda_passes; }

compile_passes
export RIGPIPE_NVRTC=$cuda12/cuda_nvrtc/lib
compile_passes
build/tests/cuda_expression
build/tests/cuda_user_code
