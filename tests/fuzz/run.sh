#!/usr/bin/env bash
# Installs what is missing, builds the fuzzers with Clang in build/fuzz, and runs each for a while:
#   tests/fuzz/run.sh [SECONDS [TARGET...]]
# An input that fails is kept in build/fuzz/findings. docs/fuzzing.md lists the targets.
set -euo pipefail
cd "$(dirname "$0")/../.."

seconds=${1:-180}
targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <(basename -s .c tests/fuzz/targets/*.c)
for target in "${targets[@]}"; do
    if [[ ! $seconds =~ ^[1-9][0-9]*$ || ! -e tests/fuzz/targets/$target.c ]]; then
        echo "usage: tests/fuzz/run.sh [SECONDS [TARGET...]], with targets from tests/fuzz/targets" >&2
        exit 2
    fi
done

install_missing() {
    local packages=(clang libclang-rt-dev llvm libcmocka-dev) as_root=()
    tests/setup.sh build
    # Without dpkg the build says what it lacks.
    ! command -v dpkg >/dev/null || dpkg -s "${packages[@]}" &>/dev/null && return
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq || true
    # Older releases keep the sanitizers' runtimes in Clang's own packages.
    apt-cache show libclang-rt-dev &>/dev/null || unset 'packages[1]'
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${packages[@]}"
}

folder=$PWD/build/fuzz
[[ -e $folder/Makefile ]] || install_missing
cmake -S . -B "$folder" --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_C_COMPILER=clang \
    -DCMAKE_BUILD_TYPE=RelWithDebInfo -DRIGPIPE_TESTS=ON -DRIGPIPE_LIBFUZZER=ON \
    -DRIGPIPE_SANITIZE=fuzzer-no-link,address,undefined
cmake --build "$folder" --parallel "$(nproc)" --target "${targets[@]/#/fuzz_}"

# Older runtimes cannot start under the address randomisation of newer kernels.
wrapper=()
! setarch -R true 2>/dev/null || wrapper=(setarch -R)

status=0
for target in "${targets[@]}"; do
    corpus=$folder/corpus/$target
    log=$folder/$target.log
    mkdir -p "$corpus" "$folder/findings"
    if FUZZ_CORPUS=$corpus "${wrapper[@]}" "$folder/tests/fuzz_$target" "$corpus" -max_total_time="$seconds" \
        -timeout=10 -malloc_limit_mb=512 -artifact_prefix="$folder/findings/$target-" &>"$log"; then
        echo "$target: $(tail -n 1 "$log")"
    else
        echo "$target: FAILED; the whole log is $log"
        grep -v '^#[0-9]' "$log" | tail -n 60
        status=1
    fi
done
exit $status
