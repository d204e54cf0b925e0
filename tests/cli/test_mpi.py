"""rigpipe-mpi writes what one process would. All ranks run on this machine."""

import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from command import BINARY, REPORT, finish, run
from images import files_under
from resumable import (
    AVERAGE,
    STATE,
    assert_as_unbroken,
    contents,
    images_in,
    job,
    wait_until,
    write_frame,
    write_recording,
)

PROGRAM = BINARY.with_name("rigpipe-mpi")
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "ASAN_OPTIONS": "detect_leaks=0:exitcode=99",  # Open MPI leaks, from modules that it has unloaded
    "UBSAN_OPTIONS": "exitcode=99",
}
CORES = len(os.sched_getaffinity(0))

pytestmark = pytest.mark.skipif(
    not (PROGRAM.exists() and shutil.which("mpirun")),
    reason="no rigpipe-mpi or mpirun; install libopenmpi-dev and openmpi-bin, and build again",
)


def ranks(count, *arguments, backend="cpu"):
    return ("-n", count, PROGRAM, "run", *arguments, "--backend", backend, "--report", REPORT)


def launch(*words):
    command = ["mpirun", "--oversubscribe", *map(str, words)]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=os.environ | ENVIRONMENT, **streams)


def mpirun(*words, status=0):
    return finish(launch(*words), status)


def test_sets_have_the_numbers_of_one_process():
    write_recording(12)
    mpirun(*ranks(3, "in", "-o", "out/{cam}_{set}.png"))
    run("in", "-o", "unbroken/{cam}_{set}.png")
    assert len(contents("out")) == 24
    assert contents("out") == contents("unbroken")


@pytest.mark.parametrize("stages", ["gain 30", "average 3", "combine mean | average 2", "background 0.5"])
def test_the_files_and_the_report_are_those_of_one_process(stages, backend):
    write_recording(48, absent=(14, 15, 30), damaged=(13, 31))
    pipeline = f"{stages} | stats {{out}}/stats.csv | spots {{out}}/{{cam}}.csv threshold=2000"
    result = mpirun(*ranks(3, *job(pipeline), "--threads", 1, "--fps", 50, backend=backend), status=1)
    assert all(result.report["sets_by_rank"])
    assert sum(result.report["sets_by_rank"]) == 48
    for once in ("right/013.png", "set 014 lacks", "2 cameras, 48 sets", "2 frames failed"):
        assert result.stderr.count(once) == 1
    assert not STATE.exists()
    assert_as_unbroken(result, pipeline, "--threads", 1, backend=backend)


def test_a_slow_rank_gets_fewer_sets():
    write_recording(100)
    result = mpirun(*ranks(1, *job("gain 2"), "--fps", 8), ":", *ranks(2, *job("gain 2"), "--fps", 1000))
    assert result.report["sets_by_rank"][0] < 20


def rank_processes(launcher):
    """By rank."""
    found = {}
    for child in Path(f"/proc/{launcher.pid}/task").glob("*/children"):
        for pid in child.read_text().split():
            rank = re.search(rb"OMPI_COMM_WORLD_RANK=(\d+)", Path(f"/proc/{pid}/environ").read_bytes())
            found[int(rank[1])] = int(pid)
    return found


@pytest.mark.parametrize(("lost", "resumers"), [(2, 2), (0, None)])
def test_after_a_lost_rank_any_number_of_ranks_or_plain_rigpipe_finishes(lost, resumers):
    write_recording(150, absent=(3, 4))
    launcher = launch(*ranks(3, *job(), "--fps", 10))
    try:
        wait_until(lambda: images_in("out") >= 24, launcher)
        os.kill(rank_processes(launcher)[lost], signal.SIGKILL)
    finally:
        assert finish(launcher, status=None).status != 0
    again = (*job(), "--resume", "--threads", 1)
    result = mpirun(*ranks(resumers, *again)) if resumers else run(*again)
    assert 0 < result.report["sets_resumed"] < 150
    assert_as_unbroken(result, AVERAGE, "--threads", 1)


def test_a_signal_to_one_rank_stops_all_in_good_order():
    write_recording(150)
    launcher = launch(*ranks(2, *job(), "--fps", 10))
    wait_until(lambda: images_in("out") >= 8, launcher)
    os.kill(rank_processes(launcher)[1], signal.SIGINT)
    sets = finish(launcher, status=1).report["sets"]
    assert images_in("out") == 2 * sets == Path("out/stats.csv").read_text().count("\n") - 1 < 300
    run(*job(), "--resume").assert_counts(sets_resumed=sets)


def test_a_write_error_on_one_rank_stops_all_and_is_named_once():
    for key in range(60):
        write_frame("left", key, side=64)
    # Set in the rank itself, after Open MPI has made its own files.
    limited = launch(*ranks(2, *job("gain 2"), "--fps", 10))
    wait_until(lambda: images_in("out") >= 2, limited)
    resource.prlimit(rank_processes(limited)[1], resource.RLIMIT_FSIZE, (1000, 1000))
    result = finish(limited, status=1)
    assert len(re.findall(r"rank 1: out/cam0/\d+.png: cannot write", result.stderr)) == 1
    assert result.report["sets"] < 60
    assert all(name.endswith(".png") for name in contents("out"))


@pytest.mark.parametrize(
    ("arguments", "mention"),
    [
        (("in", "--no-such"), "unknown option"),
        (job("gian 2"), "did you mean"),
        (job("integrate mean"), "integrate needs all sets"),
        (("in", "-o", "-"), "standard output"),
        (("synthetic:1", "--fps", 30, "-o", "out"), "needs files"),
        (("in", "-o", "in/{cam}/{name}.png", "--overwrite"), "never replaced"),
    ],
)
def test_a_refusal_comes_once_and_before_any_output(arguments, mention):
    write_recording(4)
    before = files_under(".")
    result = mpirun(*ranks(2, *arguments), status=2)
    assert result.stderr.count("rigpipe: error") == result.stderr.count(mention) == 1
    assert files_under(".") == before


def test_a_rank_that_alone_lacks_a_file_or_sees_other_sets_is_named():
    write_recording(40)
    result = mpirun(*ranks(1, *job()), ":", *ranks(1, "gone", *job()[1:]), status=2)
    result.assert_mentions("rank 1", "gone")
    assert not Path("out").exists()
    result = mpirun(*ranks(1, *job(), "--fps", 20), ":", *ranks(1, *job(), "--frames", 5), status=1)
    result.assert_mentions("rank 1", "other cameras, sets or settings")


def test_existing_outputs_are_refused_resumed_or_overwritten():
    write_recording(24)
    run(*job(f"gain 2 | {AVERAGE}"))
    assert mpirun(*ranks(2, *job()), status=2).stderr.count("exists already") == 1
    mpirun(*ranks(2, *job(), "--resume"), status=2).assert_mentions("other content")
    result = mpirun(*ranks(2, *job(), "--overwrite", "--threads", 1, "--fps", 100))
    assert_as_unbroken(result, AVERAGE, "--threads", 1)


@pytest.mark.skipif(CORES < 2, reason="one core cannot be divided")
@pytest.mark.parametrize(("options", "count"), [((), 1), ((), 2), (("--bind-to", "none"), 2)])
def test_ranks_divide_the_cores(options, count):
    write_recording(2)
    alone = int(run("in").report["device"].split()[0])
    result = mpirun(*options, *ranks(count, "in"))
    assert int(result.report["device"].split()[0]) == max(alone // count, 1)


def test_a_binding_that_was_asked_for_is_kept():
    write_recording(2)
    assert mpirun("--bind-to", "hwthread", *ranks(1, "in")).report["device"].startswith("1 thread")


def test_plain_rigpipe_does_not_link_mpi():
    assert b"libmpi" in PROGRAM.read_bytes()
    assert b"libmpi" not in BINARY.read_bytes()
