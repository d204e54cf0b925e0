#!/usr/bin/env bash
# Cross-compiles for aarch64, as in a Jetson, in build/aarch64, and tests the result under qemu-user:
#   tests/aarch64.sh                      the golden results from NEON and from plain code, and the quick C tests
#   tests/aarch64.sh PYTEST_ARGUMENT...   those of the command's tests instead
set -euo pipefail
cd "$(dirname "$0")/.."

folder=$PWD/build/aarch64
tests/setup.sh aarch64
tests/build.sh "$folder" -DCMAKE_TOOLCHAIN_FILE="$PWD/tests/aarch64.cmake" -DRIGPIPE_TESTS=ON -DRIGPIPE_WERROR=ON \
    --log-level=ERROR

export RIGPIPE=$folder/emulated-rigpipe
printf '#!/usr/bin/env bash\nexec qemu-aarch64 -L %q %q "$@"\n' "$PWD/build/sysroot" "$folder/rigpipe" >"$RIGPIPE"
chmod +x "$RIGPIPE"

pytest=(build/venv/bin/python -m pytest -m 'not gpu' -n auto --maxprocesses 12)
(($# == 0)) || exec "${pytest[@]}" "$@"

if ! RIGPIPE_CPU='' "$RIGPIPE" devices | grep '^cpu: .*neon'; then
    echo "aarch64: NEON is not the default" >&2
    exit 1
fi
# The command refuses a tier that it does not have.
for tier in neon plain; do
    RIGPIPE_CPU=$tier "${pytest[@]}" --no-skips tests/cli/test_golden.py
done

cd "$folder"
ctest -R '^(core_.*|cpu_.*|capture_v4l2|formats_(png|raw|pnm)|fuzz_(png|inflate))$' -j "$(nproc)" \
    --output-on-failure --no-tests=error
