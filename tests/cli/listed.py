"""The CSV files that measuring stages write."""

import csv
from pathlib import Path

import numpy as np

from command import run


def read_list(path):
    """The header's further names, and {(frame, camera): rows of numbers}, in the file's order.

    Both leave out a last column `set`, which must be in order, and the same for all of a frame's rows.
    """
    with open(path, newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header[:2] == ["frame", "camera"]
    if header[-1] == "set":
        header.pop()
        sets = [(int(row.pop()), *row[:2]) for row in rows]
        assert [number for number, *_ in sets] == sorted(number for number, *_ in sets)
        assert len(set(sets)) == len({tuple(row[:2]) for row in rows})
    groups = {}
    for frame, camera, *numbers in rows:
        assert (frame, camera) not in groups or (frame, camera) == list(groups)[-1], "rows are apart"
        groups.setdefault((frame, camera), []).append([float(number) for number in numbers])
    return header[2:], {key: np.array(numbers) for key, numbers in groups.items()}


def measure(rig, pipeline, *options, backend="cpu", status=0):
    """The run's result. Its files must be, to the byte, those of one CPU thread."""

    def files(*more, **how):
        result = run(*rig.arguments, "-p", pipeline, "--overwrite", *options, *more, status=status, **how)
        return result, {path: path.read_bytes() for path in Path().glob("*.csv")}

    expected = files("--threads", 1)[1]
    result, written = files("--threads", 4, backend=backend)
    assert written.keys() == expected.keys()
    for path, content in written.items():
        assert content.splitlines() == expected[path].splitlines(), path
    return result
