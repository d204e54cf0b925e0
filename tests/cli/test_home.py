"""A ~ that no shell has expanded is the home folder."""

import os
from pathlib import Path

import numpy as np
import pytest

from calibrations import write_text
from command import rigpipe, run
from images import files_under, write_image


@pytest.fixture(autouse=True)
def home(surroundings, monkeypatch):
    write_image("home/in/1.png", np.full((4, 4), 9, np.uint8))
    write_image("home/dark.png", np.full((4, 4), 2, np.uint8))
    monkeypatch.setenv("HOME", os.path.abspath("home"))


def test_in_a_settings_file():
    write_text(
        "home/job.yaml",
        "inputs: {left: ~/in}\noutput: ~/out\nreport: ~/r.json\n"
        "pipeline:\n  - dark ~/dark.png\n  - save ~/kept/{frame}.png\n  - stats ~/s.csv histogram=~/h.csv\n",
    )
    before = set(files_under("home"))
    rigpipe("run", "--config=~/job.yaml", "--backend", "cpu")
    assert set(files_under("home")) - before == {"out/left/1.png", "kept/1.png", "r.json", "s.csv", "h.csv"}
    assert run("~/out", "-o", "-").stdout == b"\7" * 16
    assert os.listdir() == ["home"]


@pytest.mark.parametrize("source", ["~/in", "left=~/in", "~/in/{frame}.png", "~/{cam}/*.png"])
def test_on_the_command_line(source):
    run(source, "--output=~/o.raw", "-p", "dark ~/dark.png")
    assert Path("home/o.raw").read_bytes() == b"\7" * 16


def test_in_the_inputs_of_a_tool():
    rigpipe("calibrate", "--darks=a=~/in", "--output=~/cal", "--backend", "cpu")
    assert any("dark" in name for name in files_under("home/cal"))


def test_any_other_tilde_is_part_of_a_name():
    run("~/in", "-o", "./~/a.png", "-p", "save ~b.png | save ~nobody-at-all/c.png")
    assert {"~/a.png", "~b.png", "~nobody-at-all/c.png"} <= set(files_under("."))
