#!/usr/bin/env bash
# Configures and builds in FOLDER: tests/build.sh FOLDER [CMAKE_OPTION...] [-- TARGET...]
set -euo pipefail
cd "$(dirname "$0")/.."

folder=$1
shift
options=()
while (($#)) && [[ $1 != -- ]]; do
    options+=("$1")
    shift
done
targets=("${@:2}")

cmake -S . -B "$folder" --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF "${options[@]}"
cmake --build "$folder" --parallel "$(nproc)" --target "${targets[@]:-all}"
# Programs look for a fetched NVRTC beside them and one folder up, which is not far enough from build/X/tests.
if [[ -e build/nvrtc && $folder != build ]]; then
    ln -sfn "$PWD/build/nvrtc" "$folder/nvrtc"
fi
