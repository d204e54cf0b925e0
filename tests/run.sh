#!/usr/bin/env bash
# Installs what is missing, builds, and runs all tests:
#   tests/run.sh [--sanitize|--threads] [PYTEST_ARGUMENT...]
# --sanitize runs those of the C code in build/sanitize, under AddressSanitizer and UndefinedBehaviorSanitizer.
# --threads runs the tests of live input, the preview, lists and sets in build/threads, under ThreadSanitizer.
# --thin, one of the pytest arguments, leaves out most cases of the tests that have many.
set -euo pipefail
cd "$(dirname "$0")/.."

folder=build
options=(-DRIGPIPE_TESTS=ON)
programs=.
wrapper=()
if [[ ${1:-} == --sanitize ]]; then
    shift
    folder=build/sanitize
    # x86-64 and aarch64 make different integers of a float that does not fit. At -O3 this build takes minutes.
    options+=("-DRIGPIPE_SANITIZE=address,undefined,float-cast-overflow" "-DCMAKE_C_FLAGS_RELEASE=-O2 -DNDEBUG")
    # The other tests are of the page, the sources, the packages and the manual. Naming one still runs it.
    set -- -o testpaths=tests/cli --ignore=tests/cli/test_{preview_page,dependencies}.py "$@"
    # The CUDA driver maps memory where AddressSanitizer keeps its guard.
    export ASAN_OPTIONS=protect_shadow_gap=0${ASAN_OPTIONS:+:$ASAN_OPTIONS}
elif [[ ${1:-} == --threads ]]; then
    shift
    folder=build/threads
    programs='live|v4l2|preview|sets|pool|lanes'
    # -O1 compiles twice as fast as -O3. Only the programs that run here are built.
    options+=(-DRIGPIPE_SANITIZE=thread "-DCMAKE_C_FLAGS_RELEASE=-O1 -DNDEBUG" -- rigpipe)
    mapfile -t -O "${#options[@]}" options < <(basename -s .c tests/unit/*_*.c | grep -E "$programs")
    set -- -m 'not gpu' tests/cli/test_{live,recording,preview,stopping,lists,shards}.py "$@"
    export TSAN_OPTIONS=halt_on_error=1:exitcode=99${TSAN_OPTIONS:+:$TSAN_OPTIONS}
    # Older runtimes cannot start under the address randomisation of newer kernels.
    ! setarch -R true 2>/dev/null || wrapper=(setarch -R)
fi

tests/setup.sh test
tests/build.sh "$folder" "${options[@]}"

# What tests/unit/cuda_passes.c compiles is the same in every build, and takes long.
export RIGPIPE_CACHE_DIR=$PWD/build/kernel-cache

status=0
(cd "$folder" && "${wrapper[@]}" ctest -R "$programs" -j "$(nproc)" --output-on-failure --no-tests=error) ||
    status=1
# To ctest a cmocka program that skipped some of its tests has simply passed.
sed -n 's/^\[  SKIPPED \] \([A-Za-z_]\)/SKIPPED in the C tests: \1/p' "$folder/Testing/Temporary/LastTest.log" |
    sort -u

RIGPIPE=$PWD/$folder/rigpipe "${wrapper[@]}" build/venv/bin/python -m pytest -n auto --maxprocesses 12 "$@" ||
    status=1
exit $status
