"""Spells OpenCV's marker dictionaries as src/tools/board/marker_codes.h."""

import textwrap

from boards import opencv_dictionary

# OpenCV's smaller dictionaries of one marker size are the beginnings of the largest.
NAMES = [f"{side}x{side}_1000" for side in range(4, 8)]
NAMES += ["aruco_original", "aruco_mip_36h12"]
NAMES += [f"apriltag_{family}" for family in ("16h5", "25h9", "36h10", "36h11")]

HEAD = """\
/* Written by tests/cli/marker_codes.py from OpenCV's tables; see NOTICE. Each marker is a hexadecimal number
 * of a fixed length. Its bits, from the lowest, are the cells row by row, and 1 is white. */
"""


def spell(name):
    dictionary = opencv_dictionary(name)
    side = dictionary.markerSize
    digits = ""
    for number in range(len(dictionary.bytesList)):
        cells = dictionary.generateImageMarker(number, side + 2)[1:-1, 1:-1].ravel()
        digits += f"{sum(1 << bit for bit, cell in enumerate(cells) if cell):0{(side * side + 3) // 4}x}"
    lines = "\n".join(f'    "{line}"' for line in textwrap.wrap(digits, 100))
    return f"\nstatic const char codes_{name}[] =\n{lines};\n"


def header():
    return HEAD + "".join(map(spell, NAMES))
