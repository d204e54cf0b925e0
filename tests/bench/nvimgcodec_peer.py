"""The codecs of codec_jobs.py with nvImageCodec, and no work between them. Prints ms per set.

It decodes several sets at once from memory to the device, and encodes from there to memory. The jobs that
develop are left out, as it would have other pictures to encode.

usage: nvimgcodec_peer.py FOLDER JOB...
"""

import ctypes
import sys
import time
from pathlib import Path
from typing import Any

from nvidia import nvimgcodec

from codec_jobs import DISTINCT_SETS, JOBS, JPEG, QUALITY, Job
from files import CAMERAS, cores

LEAST_SECONDS = 0.3


def time_job(job: Job, folder: Path, decoder: Any, encoder: Any) -> float:
    # Its PNG codec runs on the host, with a thread for each frame.
    sets = 4 if job.input is JPEG else max(cores() // CAMERAS, DISTINCT_SETS)
    files = [path.read_bytes() for path in job.input.paths(folder, sets)]
    driver = ctypes.CDLL("libcuda.so.1")
    reading = nvimgcodec.DecodeParams(color_spec=nvimgcodec.ColorSpec.UNCHANGED, allow_any_depth=True)
    writing = nvimgcodec.EncodeParams()
    if job.output == "jpg":
        reading = nvimgcodec.DecodeParams()  # its GPU encoder takes only samples that are marked as RGB
        writing = nvimgcodec.EncodeParams(
            quality_type=nvimgcodec.QualityType.QUALITY,
            quality_value=QUALITY,
            chroma_subsampling=nvimgcodec.ChromaSubsampling.CSS_444,
        )

    def convert() -> float:
        start = time.perf_counter()
        results = decoder.decode(files, params=reading)
        if job.output and all(result is not None for result in results):
            results = encoder.encode(results, f".{job.output}", params=writing)
        if any(result is None for result in results):
            raise ValueError("it cannot convert these files")
        driver.cuCtxSynchronize()
        return time.perf_counter() - start

    times = [convert(), convert()]
    while sum(times[1:]) < LEAST_SECONDS:
        times.append(convert())
    return 1e3 * min(times) / sets


def main() -> None:
    print(f"# nvImageCodec {nvimgcodec.__version__}")
    decoder, encoder = (
        make(max_num_cpu_threads=cores()) for make in (nvimgcodec.Decoder, nvimgcodec.Encoder)
    )
    for name in sys.argv[2:]:
        job = JOBS[name]
        if job.work == "develop" or job.input.pixel_format:
            continue
        try:
            print(f"{name} {time_job(job, Path(sys.argv[1]), decoder, encoder):.1f}")
        except ValueError as failure:
            print(f"nvImageCodec, {name}: {failure}", file=sys.stderr)


if __name__ == "__main__":
    main()
