"""Where the products under test are. Importing this makes the build's Python package importable."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from command import BINARY, ROOT, TIMEOUT

SHOTS = ROOT / "samples/shots"
IS_SANITIZED = BINARY.is_file() and any(
    name in BINARY.read_bytes() for name in (b"__asan_init", b"__tsan_init")
)

if (BINARY.parent / "python").is_dir():
    sys.path.insert(0, str(BINARY.parent / "python"))
# The command finds an NVRTC that was fetched for it; programs in other folders must be told.
NVRTC = BINARY.parent / "nvrtc"
if NVRTC.exists():
    os.environ.setdefault("RIGPIPE_NVRTC", str(NVRTC))


def import_package():
    if IS_SANITIZED or sys.version_info < (3, 11):
        pytest.skip(
            "the Python package needs Python 3.11, and a build without sanitizers", allow_module_level=True
        )
    import rigpipe

    return rigpipe


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"no {program}; tests/setup.sh installs it")


def call(*command, status=0, env=None):
    """Gives the standard output."""
    done = subprocess.run(
        list(map(str, command)), env=os.environ | (env or {}), capture_output=True, text=True, timeout=TIMEOUT
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def library_folder(prefix):
    return next(Path(prefix).rglob("librigpipe.a")).parent


def soname(library):
    return re.search(r"soname: \[(.*)\]", call("readelf", "-d", library, env={"LC_ALL": "C"}))[1]


def python(*arguments, env=None, **options):
    """Runs another interpreter with the package under test."""
    folder = os.path.dirname(import_package().__path__[0])
    path = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
    return call(sys.executable, *arguments, env={"PYTHONPATH": path} | (env or {}), **options)
