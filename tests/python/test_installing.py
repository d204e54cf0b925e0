"""The installed library and package, and the samples, from outside the checkout."""

import os
import re
import shlex
import shutil
import sys
import tarfile
import zipfile
from importlib.metadata import Distribution
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from command import ROOT, rigpipe
from installation import DOCUMENTS, LEGAL, assert_copies, check_documents, check_modules
from products import SHOTS, call, import_package, library_folder, python


def shots():
    """By set, and then by camera."""
    for paths in zip(*(sorted(camera.glob("*.png")) for camera in sorted(SHOTS.iterdir())), strict=True):
        for path in paths:
            yield path.parent.name, np.asarray(Image.open(path), np.int64)


def means():
    return "".join(f"{camera} 0 {image.mean():.3f}\n" for camera, image in shots())


@pytest.fixture(scope="session")
def samples(prefix, tmp_path_factory):
    """The folder of the built samples."""
    folder = tmp_path_factory.mktemp("samples")
    for name in ("CMakeLists.txt", "means.c", "peaks.cu"):
        shutil.copy(ROOT / "samples" / name, folder)
    call(
        "cmake",
        "-S",
        folder,
        "-B",
        folder / "build",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        "-DCMAKE_C_FLAGS=-Wall -Werror",
    )
    call("cmake", "--build", folder / "build", "--parallel", 2)
    return folder / "build"


def test_the_installed_command_starts(prefix):
    assert call(Path(prefix) / "bin/rigpipe", "stages", "gain")


def test_the_installed_command_finds_its_modules(prefix):
    check_modules([Path(prefix) / "bin/rigpipe", "run"])


def test_the_installed_documents_and_first_job(prefix):
    check_documents(prefix)


def test_the_changelog_begins_with_this_version():
    version = rigpipe("--version").stdout.decode().split()[1]
    assert re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.M)[1] == version


def test_the_c_sample_by_cmake(samples):
    assert call(samples / "means", SHOTS) == means()
    assert call(samples / "means", "nowhere", status=1) == ""


def test_the_c_sample_by_cmake_with_the_archive(samples):
    call("cmake", "--build", samples, "--target", "means_static")
    assert "librigpipe" not in call("readelf", "-d", samples / "means_static")
    assert call(samples / "means_static", SHOTS) == means()


@pytest.mark.parametrize("static", [False, True])
def test_the_c_sample_by_pkg_config(prefix, static):
    libraries = library_folder(shutil.copytree(prefix, "copy", symlinks=True)).resolve()
    for unwanted in libraries.glob("librigpipe.so*" if static else "librigpipe.a"):
        unwanted.unlink()
    asked = ["--cflags", "--libs", *["--static"] * static]
    flags = call("pkg-config", *asked, "rigpipe", env={"PKG_CONFIG_PATH": str(libraries / "pkgconfig")})
    compiler = shlex.split(os.environ.get("CC", "cc"))
    call(
        *compiler,
        "-std=c11",
        shutil.copy(ROOT / "samples/means.c", "."),
        *shlex.split(flags),
        f"-Wl,-rpath,{libraries}",
    )
    assert call("./a.out", SHOTS) == means()


@pytest.fixture
def peaks(samples):
    if not (samples / "peaks").exists():
        pytest.skip("no nvcc")
    return samples / "peaks"


def test_the_cuda_sample_fails_without_a_gpu(peaks):
    assert call(peaks, SHOTS, status=1, env={"CUDA_VISIBLE_DEVICES": "-1"}) == ""


@pytest.mark.gpu
def test_the_cuda_sample(peaks):
    assert call(peaks, SHOTS) == "".join(f"{camera} {2 * image.max()}\n" for camera, image in shots())


@pytest.mark.gpu
@pytest.mark.usefixtures("cupy")
def test_the_cupy_sample():
    printed = python(ROOT / "samples/raw_kernel.py", SHOTS)
    assert printed == "".join(f"{camera} {image.sum()}\n" for camera, image in shots())


@pytest.mark.gpu
@pytest.mark.usefixtures("torch")
def test_the_pytorch_sample():
    text = "wb 1.9,1,1.4 | demosaic | gamma srgb | resize 224x224"
    sets = import_package().open(SHOTS, text, bayer="rggb", bits=12, depth="f32", backend="cpu")
    frames = [frame for frames in sets for frame in frames.values()]
    for line, frame in zip(python(ROOT / "samples/torch_model.py", SHOTS).splitlines(), frames, strict=True):
        camera, mean, features = re.fullmatch(r"(\w+) on cuda:0: mean (\S+), features (.*)", line).groups()
        assert (camera, float(mean)) == (
            frame.camera,
            pytest.approx(frame.numpy().mean() / frame.white, abs=2e-4),
        )
        assert np.isfinite(np.array(features.split(), float)).sum() == 8


def test_a_wheel_from_the_source_archive_installs_the_package_the_command_and_the_documents():
    import_package()
    pytest.importorskip("scikit_build_core")
    make_archive = (
        "import os, sys, scikit_build_core.build as b; os.chdir(sys.argv[1]); b.build_sdist(sys.argv[2])"
    )
    call(sys.executable, "-c", make_archive, ROOT, Path.cwd())
    (archive,) = Path().glob("rigpipe-*.tar.gz")
    with tarfile.open(archive) as source:
        assert {name.partition("/")[2] for name in source.getnames()} >= set(DOCUMENTS)

    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    # Without the optimiser it builds several times faster.
    quick = "--config-settings=cmake.define.CMAKE_C_FLAGS_RELEASE=-O0"
    call(*pip, "wheel", "--no-build-isolation", "--no-deps", "--no-cache-dir", quick, archive)
    (wheel,) = Path().glob("rigpipe-*-cp311-abi3-*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {"rigpipe/py.typed", "rigpipe/_core.pyi", "rigpipe/include/rigpipe/kernel.cuh"} <= set(names)
    call(*pip, "install", "--no-deps", "--no-index", "--target", "site", wheel)
    check_documents("site")
    (facts,) = Path("site").glob("rigpipe-*.dist-info")
    assert_copies(facts / "licenses", LEGAL)
    assert Distribution.at(facts).metadata["License-Expression"] == "Apache-2.0"

    text = "gain 1.5 | demosaic"
    call(
        "site/bin/rigpipe",
        "run",
        SHOTS / "sky",
        "--bayer",
        "rggb",
        "--backend",
        "cpu",
        "-p",
        text,
        "-o",
        "{frame}.npy",
    )
    script = f"""
import numpy, rigpipe
assert "/site/" in rigpipe.__file__
for frames in rigpipe.open({str(SHOTS / "sky")!r}, "{text}", bayer="rggb", backend="cpu"):
    print(numpy.array_equal(frames[0], numpy.load(frames[0].key + ".npy")))
"""
    assert call(sys.executable, "-c", script, env={"PYTHONPATH": os.path.abspath("site")}) == "True\nTrue\n"

    check_modules(["site/bin/rigpipe", "run"])
    call(*pip, "install", "--no-deps", "--no-index", "--ignore-installed", "--prefix", "prefix", wheel)
    for site in ("site", *Path("prefix").glob("lib/python*/site-packages")):
        script = "import sys, rigpipe; list(rigpipe.open(sys.argv[1], backend='cpu'))"
        check_modules([sys.executable, "-c", script], env={"PYTHONPATH": os.path.abspath(site)})
