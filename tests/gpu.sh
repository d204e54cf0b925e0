#!/usr/bin/env bash
# Runs the tests that need a GPU, and fails if any is skipped or none ran: tests/gpu.sh [PYTEST_ARGUMENT...]
# With RIGPIPE=/path/to/rigpipe it installs and builds nothing, and uses the python3 at hand. Name the
# command in a build folder; or an installed one, and put a build's python/ folder on PYTHONPATH.
set -euo pipefail

if [[ -n ${RIGPIPE:-} ]]; then
    RIGPIPE=$(realpath -e "$RIGPIPE")
fi
cd "$(dirname "$0")/.."

python=python3
if [[ -z ${RIGPIPE:-} ]]; then
    tests/setup.sh gpu
    tests/build.sh build -DRIGPIPE_PYTHON=ON
    RIGPIPE=$PWD/build/rigpipe
    python=build/venv/bin/python
fi
export RIGPIPE

# The real frames are not part of the project. Naming their folder makes them required.
marks=gpu
if [[ -z ${RIGPIPE_DATA:-} && ! -d ../shared/data ]]; then
    echo "No real frames here, so the tests on them are left out; set RIGPIPE_DATA to include them." >&2
    marks='gpu and not data'
fi
exec "$python" -m pytest -m "$marks" --no-skips -n auto --maxprocesses 12 "$@"
