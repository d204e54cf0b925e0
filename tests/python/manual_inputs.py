"""Makes the files that the manual's examples name, in the working folder, from the sample rig."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from bag_files import write_stereo_drive
from band_files import RADIAL, write_frame
from board_rigs import STEREO
from boards import Board
from calibrations import write_table, write_text
from command import BINARY, ROOT
from dng_files import write_dng
from images import read_image, write_bytes, write_image
from scenes import cameras_looking_out, write_rig
from videos import moving_frames, write_video

SAMPLES = ROOT / "samples"
SAMPLE_CAMERAS = ("boat", "sky", "tower", "wide")
MATRIX = [[400.0, 0, 216], [0, 400, 162], [0, 0, 1]]
DISTORTION = [-0.1, 0.02, 0, 0]


def mosaic():
    return read_image(SAMPLES / "shots/boat/0001.png")


def picture():
    return (mosaic() >> 4).astype(np.uint8)


def named_cameras(text):
    """Equal cameras with the names that the text uses; else the sample rig's own."""
    names = set(re.findall(r"\b(?:left|right|thermal|nir|red)\b", text))
    models = dict.fromkeys([*names, "boat"], "boat") if names else {name: name for name in SAMPLE_CAMERAS}
    for name, model in models.items():
        shutil.copytree(SAMPLES / "shots" / model, f"shots/{name}")
        for kind in ("dark", "flat"):
            write_bytes(f"cal/{name}-{kind}.tif", (SAMPLES / f"cal/{model}-{kind}.tif").read_bytes())


def stereo_pair():
    for side in ("left", "right"):
        write_image(f"shots/{side}01.jpg", picture())
    lens = {"K": MATRIX, "D": [*DISTORTION, 0]}
    write_text("left_intrinsics.yml", json.dumps(lens))
    pair = {f"{key}{n}": lens[ours] for key, ours in ("MK", "DD") for n in (1, 2)}
    write_text("stereo.yml", json.dumps(pair | {"R": [0, 0.01, 0], "T": [-0.1, 0, 0]}))


def boards():
    small = replace(STEREO, board=Board(9, 6, 0.025), middle=(0.02, 0, 0.55), reach=(0.12, 0.1, 0.03))
    small.write("left", "right", folder="boards")


def stereo_rig():
    shutil.copytree(SAMPLES / "stereo", "shots")
    write_bytes("cal/rig.yaml", (SAMPLES / "stereo/rig.yaml").read_bytes())


def bands():
    scene = read_image(SAMPLES / "shots/wide/0001.png")[::2, 1::2]
    for band in range(1, 6):
        counts, even = (
            4800 + band * scene[band : band + 190, 2 * band : 2 * band + 300],
            RADIAL | {"radial": [0]},
        )
        for folder in ("shots", "flight"):
            write_frame(f"{folder}/IMG_0001_{band}.tif", counts, even)
        write_frame(f"panel/IMG_0000_{band}.tif", np.full((610, 780), 30000, np.uint16), even)


def exposures():
    for key in range(3):
        write_image(f"darks/{key}.tif", read_image(SAMPLES / "cal/boat-dark.tif"))
        write_image(f"flats/{key}.tif", 256 + read_image(SAMPLES / "cal/boat-flat.tif"))
        write_image(f"lights/{key}.png", mosaic())


def camchain():
    write_image("1.png", mosaic())
    entry = {
        "intrinsics": [400, 400, 216, 162],
        "distortion_model": "equidistant",
        "distortion_coeffs": DISTORTION,
    }
    write_text("camchain.yaml", json.dumps({"cam0": entry, "cam1": entry}))


def car():
    for camera, shift in (("front", -1100), ("back", -700)):
        write_image(f"car/{camera}/{camera}.jpg", picture())
        for key, matrix in zip(
            "KDH", (MATRIX, DISTORTION, [[1.0, 0, -780], [0, 1, shift], [0, 0, 1]]), strict=True
        ):
            np.save(f"car/{camera}/camera_{camera}_{key}.npy", matrix)
    write_image("outline.png", np.full((1000, 1000), 255, np.uint8))


def posed_cameras(folder):
    cameras = cameras_looking_out(3, mosaic().shape[::-1], 200, "five")
    for camera in cameras:
        write_image(f"{folder}/{camera['name']}/1.png", mosaic())
    write_rig(cameras)


def single_frames():
    for name in ("raw", "short", "middle", "long"):
        write_image(f"{name}.png", mosaic())
    write_table("tone.csv", [0, 0.2, 0.5, 0.8, 1])


def videos():
    for camera in range(4):
        write_video(f"cam_{camera}.mp4", moving_frames(3, seed=camera))


def raws():
    for name in ("raws/IMG_0001.dng", "lights/1.dng", "lights/2.dng"):
        write_dng(name, mosaic(), black=64)
    write_dng("dark.dng", np.full_like(mosaic(), 64))


def checkout():
    """A stand-in for a checkout: the samples, the build under test, and empty set-up and build scripts."""
    shutil.copytree(SAMPLES, "samples", ignore=shutil.ignore_patterns("out"))
    Path("build").mkdir()
    for name in ("rigpipe", "cmake_install.cmake", "python"):
        Path("build", name).symlink_to(BINARY.parent / name)
    for name in ("setup.sh", "build.sh"):
        assert (ROOT / "tests" / name).exists()
        Path(write_text(f"tests/{name}", "#!/bin/sh\n")).chmod(0o755)


MAKERS = {
    r"calibrate boards": boards,
    r"left\*|stereo\.yml": stereo_pair,
    r"shots -p .rectify cal/rig\.yaml \| disparity": stereo_rig,
    r"drive\.mcap": lambda: write_stereo_drive("drive.mcap", [mosaic()] * 3, MATRIX, DISTORTION),
    r"cam_0\.mp4": videos,
    r"IMG_": bands,
    r"run raws": raws,
    r"--darks darks": exposures,
    r"camchain": camchain,
    r"car/": car,
    r"run ring": lambda: posed_cameras("ring"),
    r"run tank": lambda: posed_cameras("tank"),
    r"(raw|short)\.png": single_frames,
    r"dump\.raw": lambda: write_bytes("dump.raw", bytes(6112 * 3040)),
    r"samples|build": checkout,
}


def make_inputs(text):
    for pattern, make in MAKERS.items():
        if re.search(pattern, text):
            make()
    if not Path("shots").exists() and not Path("darks").exists():
        named_cameras(text)
