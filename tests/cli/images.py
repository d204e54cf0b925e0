"""Image files for the tests, through libraries that the product does not use."""

import re
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image


def write_image(path, samples, **options):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() in (".tif", ".tiff"):
        is_rgb = samples.ndim == 3 and samples.shape[2] == 3
        if samples.ndim == 3:
            options = {"planarconfig": "contig"} | options
        tifffile.imwrite(
            path, samples, photometric="rgb" if is_rgb else "minisblack", metadata=None, **options
        )
    elif path.suffix == ".npy":
        np.save(path, samples)
    else:
        Image.fromarray(samples).save(path, **options)


def write_numbered(names):
    """1x1 frames that hold their position in `names`."""
    for index, name in enumerate(names):
        write_image(name, np.uint8([[index]]))


def write_bytes(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)


def read_pnm(path):
    content = path.read_bytes()
    header = re.match(rb"P([56])\s+(?:#.*\s+)*(\d+)\s+(\d+)\s+(\d+)\s", content)
    kind, width, height, maximum = map(int, header.groups())
    samples = np.frombuffer(content[header.end() :], ">u2" if maximum > 255 else "u1")
    return samples.reshape((height, width, 3) if kind == 6 else (height, width)).astype(samples.dtype.type)


def read_image(path):
    path = Path(path)
    if path.suffix.lower() in (".tif", ".tiff"):
        return tifffile.imread(path)
    if path.suffix == ".npy":
        return np.load(path)
    if path.suffix in (".pgm", ".ppm"):
        return read_pnm(path)
    with Image.open(path) as image:
        is_rgb16 = image.tile[0][3] == "RGB;16B"
        samples = np.asarray(image).astype(np.uint16 if is_rgb16 or image.mode[0] == "I" else np.uint8)
    if is_rgb16:
        # Pillow keeps only the high bytes of 16-bit colour; told the other byte order, it gives the low ones.
        with Image.open(path) as image:
            image.tile = [image.tile[0]._replace(args="RGB;16L")]
            samples = samples << 8 | np.asarray(image)
    return samples


def files_under(folder):
    """Every file, hidden ones too, as sorted relative paths."""
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())


def read_folder(folder):
    """{relative path without its extension: samples}"""
    return {name.rsplit(".", 1)[0]: read_image(Path(folder, name)) for name in files_under(folder)}


def noise(shape, dtype):
    """Over the whole range of an integer type."""
    random = np.random.default_rng(1)
    if np.dtype(dtype).kind == "f":
        return random.normal(0, 1000, shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def ramp(width=6, height=4, start=0):
    """Distinct 16-bit samples, so that a frame out of place shows."""
    return (start + np.arange(width * height)).astype(np.uint16).reshape(height, width)
