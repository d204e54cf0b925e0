"""Raw files as cameras write them."""

import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile

from command import BINARY

MOSAIC, LINEAR = 32803, 34892
XYZ_TO_SRGB = np.array(
    [[3.24097, -1.53738, -0.49861], [-0.96924, 1.87597, 0.04156], [0.05563, -0.20398, 1.05697]]
)
TO_SRGB = np.array([[1.7, -0.5, -0.2], [-0.25, 1.55, -0.3], [0.05, -0.55, 1.5]])
needs_raw_module = pytest.mark.skipif(
    not [*BINARY.parent.glob("modules/raw-*"), *BINARY.parent.glob("../lib*/**/rigpipe/raw-*")],
    reason="the raw module is not built",
)


def fractions(code, values):
    values = np.ravel(values)
    parts = np.column_stack([np.rint(values * 100000), np.full(len(values), 100000)]).astype(int)
    return (code, "2i" if values.min() < 0 else "2I", len(values), parts.ravel().tolist())


def shorts(code, *values):
    return (code, "H", len(values), values)


def colour_matrix(gains, to_srgb=TO_SRGB):
    """From XYZ to a camera that needs these gains, and then this matrix, in daylight."""
    return np.linalg.inv(to_srgb @ np.diag(gains)) @ XYZ_TO_SRGB


def colour_tags(gains, to_srgb=TO_SRGB):
    return [
        fractions(50721, colour_matrix(gains, to_srgb)),
        shorts(50778, 21),
        fractions(50728, 1 / np.array(gains)),
    ]


def opcodes(code, *each, is_optional=True):
    content = struct.pack(">I", len(each))
    content += b"".join(
        struct.pack(">4I", kind, 0x01030000, is_optional, len(body)) + body for kind, body in each
    )
    return (code, 7, len(content), content)


def gain_map(gains, shape, corner=(0, 0), pitch=1):
    """`gains` is rows x columns, with planes or without, and reaches from edge to edge."""
    rows, columns, planes = np.atleast_3d(gains).shape
    area = struct.pack(">8I", *corner, *shape[:2], 0, planes, pitch, pitch)
    grid = struct.pack(">2I4dI", rows, columns, 1 / (rows - 1), 1 / (columns - 1), 0, 0, planes)
    return 9, area + grid + gains.astype(">f4").tobytes()


def site_maps(gains, shape):
    """As Android writes them: a map for each site of the cell."""
    return opcodes(51009, *(gain_map(gains[..., site], shape, divmod(site, 2), 2) for site in range(4)))


def lossless_jpeg(samples, predictor, restart_rows):
    """Of 16 bits. The odd components have a table of their own, and both have codes of up to 16 bits."""
    rows, columns, components = samples.shape
    counts = [0, 1, 2, 3, 2, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 1]
    codes, next_code = [], 0
    for length, count in enumerate(counts, 1):
        codes += [f"{next_code + i:0{length}b}" for i in range(count)]
        next_code = 2 * (next_code + count)

    def segment(marker, *body):
        return struct.pack(">2BH", 0xFF, marker, 2 + len(body)) + bytes(body)

    def encode(part):
        a, b, c = (np.roll(part, shift, (0, 1)) for shift in ((0, 1), (1, 0), (1, 1)))
        guess = [a, b, c, a + b - c, a + (b - c) // 2, b + (a - c) // 2, (a + b) // 2][predictor - 1].copy()
        guess[0], guess[1:, 0], guess[0, 0] = a[0], b[1:, 0], 32768
        bits = ""
        for index, difference in enumerate(((part - guess + 32768) % 65536 - 32768).ravel().tolist()):
            size = abs(difference).bit_length()
            bits += codes[16 - size if index % components % 2 else size]
            bits += f"{(difference - (difference < 0)) % (1 << size):0{size}b}" if size % 16 else ""
        bits += "1" * (-len(bits) % 8)
        return int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0")

    content = (
        b"\xff\xd8" + segment(0xC4, 0, *counts, *range(17)) + segment(0xC4, 1, *counts, *range(16, -1, -1))
    )
    each = [byte for i in range(components) for byte in (i, 0x11, 0)]
    content += segment(0xC3, 16, *struct.pack(">2H", rows, columns), components, *each)
    content += segment(0xDD, *struct.pack(">H", restart_rows * columns)) if restart_rows else b""
    each = [byte for i in range(components) for byte in (i, i % 2 * 16)]
    content += segment(0xDA, components, *each, predictor, 0, 0)
    step = restart_rows or rows
    for index, top in enumerate(range(0, rows, step)):
        content += bytes([0xFF, 0xD0 + (index - 1) % 8]) if index else b""
        content += encode(samples[top : top + step].astype(int))
    return content + b"\xff\xd9"


def write_dng(
    path, samples, pattern="rggb", *, white=4095, black=None, raw=(), main=(), preview=True, **options
):
    """`raw` and `main` are further tags of the sensor's directory and of the first one. A pattern is square.

    The option `strip` holds the samples as JPEG.
    """
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    raw = [*raw, (50717, "I", 1, white)]
    if pattern:
        side = round(len(pattern) ** 0.5)
        raw += [shorts(33421, side, side), (33422, "B", side**2, bytes(map("rgbcmy".index, pattern)))]
    if black is not None:
        side = 2 if np.size(black) == 4 else 1
        raw += [shorts(50713, side, side), fractions(50714, black)]
    main = [*main, (50706, "B", 4, b"\1\4\0\0"), (271, "s", 0, "Maker"), (272, "s", 0, "Model")]
    with tifffile.TiffWriter(path, byteorder=options.pop("byteorder", "<")) as file:
        if preview:
            file.write(np.zeros((8, 8, 3), np.uint8), subfiletype=1, subifds=1, extratags=main, metadata=None)
        if samples.ndim == 3:
            options = {"planarconfig": "contig"} | options
        extra = raw if preview else raw + main
        kind = LINEAR if samples.ndim == 3 else MOSAIC
        if "strip" in options:
            options |= {
                "shape": samples.shape,
                "dtype": samples.dtype,
                "compression": "jpeg",
                "bitspersample": 16,
                "rowsperstrip": len(samples),
                "compressionargs": {"lossless": True},
            }
            samples = iter([options.pop("strip")])
        file.write(samples, photometric=kind, extratags=extra, metadata=None, **options)
    if kind == MOSAIC and not pattern:  # tifffile writes linear files only with three channels
        with tifffile.TiffFile(path, mode="r+b") as file:
            (file.pages[0].pages[0] if preview else file.pages[0]).tags[262].overwrite(LINEAR)


def write_nef(path, samples, orientation=1):
    """An uncompressed file of a camera that LibRaw knows."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    main = [(271, "s", 0, "NIKON CORPORATION"), (272, "s", 0, "NIKON D750"), shorts(274, orientation)]
    main += [(306, "s", 0, "2024:05:06 07:08:09"), fractions(33434, [0.004])]
    raw = [shorts(33421, 2, 2), (33422, "B", 4, b"\0\1\1\2")]
    with tifffile.TiffWriter(path, byteorder=">") as file:
        file.write(np.zeros((8, 8, 3), np.uint8), subfiletype=1, subifds=1, extratags=main, metadata=None)
        file.write(samples, photometric=MOSAIC, extratags=raw, metadata=None)
