"""Runs under strace, which shows system calls, and can delay them or make them fail."""

import os
import shutil
import subprocess

import pytest


def traced(*options, log=os.devnull):
    """Options for a run. LeakSanitizer cannot work under a tracer."""
    if (
        not shutil.which("strace")
        or subprocess.run(["strace", "-o", os.devnull, "true"], check=False).returncode
    ):
        pytest.skip("strace is not installed, or may not trace")
    return {"wrapper": ("strace", "-fo", log, *options), "env": {"ASAN_OPTIONS": "detect_leaks=0"}}
