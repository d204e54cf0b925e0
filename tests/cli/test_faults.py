"""Seeded faults over every kind of output: nothing is lost or mixed, or the status says so."""

import json
import os
import random
import signal
import time
from pathlib import Path

import pytest

from command import finish, rigpipe, run, start
from resumable import contents, traced, write_recording

# Each has the options of its processes, for a folder OUT.
KINDS = {
    "images": [("-p", "gain 2 | average 2", "-o", "OUT")],
    "save": [("-p", "gain 2 | save OUT/{set}/{cam}.tif")],
    "branches": [("-p", "gain 2 | ( bin 2 | save OUT/small | stats OUT/small.csv ) | flip h", "-o", "OUT")],
    "lists": [("-p", "gain 2 | stats OUT/{cam}.csv histogram=OUT/histogram.csv")],
    "integrate": [("-p", "gain 2 | save OUT/each | integrate mean | stats OUT/mean.csv", "-o", "OUT")],
    "shards": [
        ("-p", "gain 2 | average 3 | stats OUT/s.csv", "-o", "OUT", "--shard", f"{i}/2") for i in (0, 1)
    ],
}
SEEDS = int(os.environ.get("RIGPIPE_FAULT_SEEDS", 2))
REPORT = Path("out.json")


def into(folder, options):
    return ["in", *(option.replace("OUT", folder) for option in options)]


def visible(folder):
    return {name: data for name, data in contents(folder).items() if not Path(name).name.startswith(".")}


def with_fault(fault, arguments):
    return traced(*arguments, "--threads", 1, calls=("-e", f"inject={fault}"), status=None).status


def kill(rng, arguments):
    calls, most = rng.choice([("write", 12), ("rename,renameat,renameat2", 5), ("syncfs,fdatasync", 1)])
    return with_fault(f"{calls}:signal=KILL:when={rng.randint(1, most)}", arguments)


def fill_the_disk(rng, arguments):
    calls, most = rng.choice([("write", 14), ("write", 14), ("rename,renameat,renameat2", 5), ("syncfs", 1)])
    status = with_fault(f"{calls}:error=ENOSPC:when={rng.randint(1, most)}+", arguments)
    assert status in (0, 1, 2)
    return status


def start_a_rival(rng, arguments):
    """The first run is held at a random moment, for as long as the rival takes."""
    first = start("run", *arguments, "--backend", "cpu", "--fps", 100, "--report", REPORT)
    try:
        assert any(b"back end" in line for line in first.stderr)
        time.sleep(rng.uniform(0, 0.08))
        first.send_signal(signal.SIGSTOP)
        other = [option.replace("gain 2", "gain 3").replace("out", "./out") for option in arguments]
        other = [option for option in other if option not in ("--resume", "--overwrite")]
        rival = rigpipe("run", *other, "--backend", "cpu", "--overwrite", status=None)
    finally:
        first.send_signal(signal.SIGCONT)
    finish(first)
    assert json.loads(REPORT.read_text())["error"] is None
    if rival.status:
        rival.assert_mentions("another run")
    else:  # the first had finished, and all of its outputs have been replaced
        run(*[option for option in arguments if option != "--resume"], "--overwrite")
    return 0


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("kind", KINDS)
def test_a_kill_a_full_disk_and_a_second_run(kind, seed):
    rng = random.Random(f"{kind} {seed}")
    write_recording(10, absent=(3,))
    wanted = []
    for options in KINDS[kind]:
        run(*into("unbroken", options))
        wanted.append(contents("unbroken"))
    faults = [*rng.sample([kill, fill_the_disk], 2), start_a_rival]
    for options, expected in zip(KINDS[kind], wanted, strict=True):
        for fault in faults:
            is_plain = fault is faults[0] and seed % 2
            status = fault(rng, [*into("out", options), *([] if is_plain else ["--resume"])])
            assert visible("out").items() <= expected.items(), fault.__name__
            assert status or visible("out") == expected, fault.__name__
        result = run(*into("out", options), "--resume")
        assert contents("out") == expected
        assert result.report["sets"] == 10 // len(wanted)
