"""Holds the GPU's decoders against the libraries."""

from pathlib import Path

from command import run


def compare(decoded, status=0):
    """Both ways must write and fail the same files. The GPU must decode `decoded`, unless that is None."""
    job = ("in", "--format", "npy")
    theirs = run(*job, "-o", "cpu", status=status)
    ours = run(*job, "-o", "gpu", "--codecs", "gpu", backend="cuda", status=status)
    ours.assert_counts(frames_failed=theirs.report["frames_failed"])
    assert decoded in (None, ours.report["frames_decoded_on_gpu"]), ours.stderr
    files = [path.relative_to("cpu") for path in Path("cpu").glob("*/*.npy")]
    assert len(files) >= ours.report["frames_decoded_on_gpu"]
    assert all(("gpu" / file).read_bytes() == ("cpu" / file).read_bytes() for file in files)
    return ours, theirs
