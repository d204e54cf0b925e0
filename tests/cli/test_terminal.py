"""Names stay text on a terminal, and exact in a pipe."""

import contextlib
import json
import os
import pty

import pytest

from command import finish, probe, rigpipe, run, start
from images import write_numbered

NAME = "é\x1b[31m\x07\x7f\x9b\u202e\u2066€"
SPELT = r"é\u001b[31m\u0007\u007f\u009b\u202e\u2066€"


@pytest.fixture(autouse=True)
def frames(surroundings):
    write_numbered(["in/a/1.png", f"in/{NAME}/1.png"])


def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    process = start(*arguments, stdout=theirs)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while block := terminal.read(4096):
            shown += block
    finish(process)
    return shown.decode()


def test_text_for_people_is_always_spelt_out():
    assert SPELT in rigpipe("probe", "in").stdout.decode()
    assert SPELT in run("in").stderr
    assert SPELT in rigpipe("devices", NAME, status=2).stderr
    assert r"a\u009bb" in rigpipe("probe", os.fsdecode(b"a\x9bb"), status=2).stderr


def test_data_is_spelt_out_on_a_terminal():
    job = ("run", "in", "--backend", "cpu")
    assert SPELT in on_terminal(*job, "-p", "stats -")
    for shown in (on_terminal("probe", "in", "--json"), on_terminal(*job, "--report", "-")):
        assert SPELT.lower() in shown.lower()
        assert json.loads(shown)["cameras"][1] in (NAME, probe("in")["cameras"][1])


def test_data_is_exact_in_a_pipe():
    assert NAME in run("in", "-p", "stats -").stdout.decode()
    assert probe("in")["cameras"][1]["name"] == NAME
