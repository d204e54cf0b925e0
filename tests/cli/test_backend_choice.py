"""What --backend auto chooses where there is a GPU."""

from pathlib import Path

import pytest

from command import start_run

pytestmark = [pytest.mark.gpu, pytest.mark.emulated]
KERNEL = "__global__ void rp_kernel(unsigned short **in, unsigned short **out, const rp_launch *launch) {}"


def backend_of(*arguments):
    job = ("synthetic:1", "--size", "64x8", "--threads", 1, *arguments)
    with start_run(*job, backend="auto", text=True) as process:
        note = next(line for line in process.stderr if "back end" in line)
        process.kill()
    return note.partition("back end ")[2].split()[0]


def test_a_small_job_does_not_start_the_gpu():
    assert backend_of("--frames", 2, "-p", "gain 2") == "cpu"
    assert backend_of("--frames", 20000000) == "cpu"


def test_the_gpu_takes_what_needs_it_or_names_it():
    Path("k.cu").write_text(KERNEL)
    assert backend_of("--frames", 2, "-p", "integrate mean | kernel k.cu out=0") == "cuda"
    assert backend_of("--frames", 2, "-p", "gain 2", "--device", 0) == "cuda"


def test_the_choice_follows_the_stages_and_the_sets():
    assert backend_of("--frames", 20000, "-p", "gain 2") == "cpu"
    assert backend_of("--frames", 20000, "-p", "blur 900") == "cuda"
    assert backend_of("--frames", 20000, "-p", "blur 900", "--shard", "0/100") == "cpu"
    assert backend_of("--frames", 20000000, "-p", "gain 2") == "cuda"
