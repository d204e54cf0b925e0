"""Video files for the tests, written and judged by the ffmpeg and ffprobe commands."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from command import TIMEOUT, run
from images import read_folder

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="there is no ffmpeg")

WIDTH, HEIGHT, COUNT, GROUP = 96, 64, 60, 12
H264 = f"-c:v libx264 -preset veryfast -g {GROUP} -bf 3 -x264-params b-adapt=0:scenecut=0"
OPEN_GOP = f"{H264}:open-gop=1"


def ffmpeg(arguments, **options):
    command = ["ffmpeg", "-v", "error", "-y", *arguments.split()]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=TIMEOUT, **options).stdout


def ffprobe(path, entries="stream", *options):
    command = ["ffprobe", "-v", "error", "-select_streams", "v:0", "-of", "json", "-show_entries", entries]
    found = subprocess.run([*command, *options, path], stdout=subprocess.PIPE, check=True, timeout=TIMEOUT)
    return json.loads(found.stdout)[f"{entries.split('=')[0]}s"]


def moving_frames(count=COUNT, seed=0, width=WIDTH, height=HEIGHT):
    """RGB texture that scrolls, so that no two frames are alike and each is predicted from others."""
    blocks = np.random.default_rng(seed).integers(30, 226, (height // 8 + 1, (width + 2 * count) // 8 + 1, 3))
    scene = blocks.repeat(8, axis=0).repeat(8, axis=1).astype(np.uint8)
    return np.stack([scene[:height, 2 * i : 2 * i + width] for i in range(count)])


def write_video(path, frames=None, options=f"{H264} -pix_fmt yuv420p", given="rgb24", rate=25, size=None):
    frames = moving_frames() if frames is None else frames
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    size = size or f"{frames.shape[2]}x{frames.shape[1]}"
    ffmpeg(f"-f rawvideo -pix_fmt {given} -s {size} -r {rate} -i - {options} {path}", input=frames.tobytes())
    return Path(path)


def decode(path, shape=(HEIGHT, WIDTH, 3), pixels="rgb24"):
    exact = "-sws_flags neighbor+accurate_rnd+full_chroma_int"
    data = ffmpeg(f"-i {path} -vsync passthrough {exact} -f rawvideo -pix_fmt {pixels} -")
    return np.frombuffer(data, "<u2" if pixels.endswith("le") else "u1").reshape(-1, *shape)


def read_frames(path, *options, status=0):
    """(result, {key: samples}) of one camera, as the command reads them."""
    shutil.rmtree("frames", ignore_errors=True)
    result = run(path, "-o", "frames/{frame}.npy", *options, status=status)
    for state in Path("frames").glob(".*"):
        state.unlink()
    return result, dict(sorted((int(key), samples) for key, samples in read_folder("frames").items()))


def read_all(path, *options):
    frames = read_frames(path, *options)[1]
    assert list(frames) == list(range(len(frames)))
    return np.stack(list(frames.values()))


def failed_keys(result):
    return sorted(map(int, re.findall(r": frame (\d+): ", result.stderr)))


def distance(a, b):
    assert np.shape(a) == np.shape(b)
    return np.abs(np.asarray(a, float) - b)
