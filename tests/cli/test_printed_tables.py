"""Tables as NumPy, pandas and MATLAB print them, and calibrations in formats that are not read."""

import io

import numpy as np
import pytest

from calibrations import write_text
from command import refused, run
from images import write_bytes, write_image

FRAME = np.uint16([[0, 250, 500, 750, 1000]] * 5)
CURVE = np.array([0, 0.4, 0.8, 0.9, 1])
POINTS = np.array([[0, 0], [500, 800], [1000, 1000]])
LONG_CURVE = np.interp(np.linspace(0, 4, 41), range(5), CURVE)
SHIFT = np.array([[1.0, 0, 1], [0, 1, 0], [0, 0, 1]])


@pytest.fixture(autouse=True)
def frames(surroundings):
    write_image("a.png", FRAME)


def samples(stage, text, frame="a.png"):
    stream = run(frame, "--white", 1000, "-p", stage.format(write_text("t.txt", text)), "-o", "-").stdout
    return np.frombuffer(stream, "<u2").tolist()


def saved(array, **options):
    file = io.StringIO()
    np.savetxt(file, array, **options)
    return file.getvalue()


def labelled(array, header, separator):
    rows = np.reshape(array, (len(array), -1))
    return "\n".join([header, *(separator.join(map(str, [i, *row])) for i, row in enumerate(rows))]) + "\n"


def prints(array):
    """The ways in which any array gets printed."""
    rows = np.reshape(array, (len(array), -1))
    columns = [str(i) for i in range(rows.shape[1])]
    return [
        str(array),
        repr(array.astype("f4")),
        f"result:\n {array}\n",
        f"H = np.{array!r}\n",
        str(array.tolist()),
        str([tuple(row) for row in rows]),
        "\n".join(map(str, rows)),
        saved(array),
        saved(array, delimiter=","),
        labelled(array, ",".join(["", *columns]), ","),
        labelled(array, ";".join(["", *columns]), ";"),
        labelled(array, "   " + "  ".join(columns), "  "),
        labelled(array, "   " + "  ".join(columns), "  ")
        + f"\n[{len(rows)} rows x {len(columns)} columns]\n",
        "[" + ";".join(" ".join(f"{v:g}" for v in row) for row in rows) + "]",
        "[" + "; ...\n ".join(", ".join(f"{v:g}" for v in row) for row in rows) + "];\n",
        "A =\n\n   1.0e+03 *\n\n" + saved(rows / 1000, fmt="%10.5f"),
        "".join(f"  Column {i + 1}\n\n{saved(column, fmt='%9.4f')}\n" for i, column in enumerate(rows.T)),
        f"\n  {len(rows)}\u00d7{len(columns)} single matrix\n\n" + saved(rows, fmt="%9.4f"),
        saved(rows, fmt="%16.7e", delimiter=""),
    ]


CURVES = [
    *prints(CURVE),
    *prints(POINTS),
    str(LONG_CURVE),
    repr(LONG_CURVE),
    str(np.array([[0, 250, 500, 1000], [0, 400, 800, 1000]])),
    "[0 0\n 500 800\n 1000 1000]",
    "tensor([0.0000, 0.4000, 0.8000, 0.9000, 1.0000], device='cuda:0')",
    labelled(CURVE, ",value", ","),
    labelled(CURVE, "\tvalue", "\t"),
    labelled(CURVE, "   value", "    "),
    labelled(CURVE, "", "    ") + "Name: gain, dtype: float64\n",
    labelled(np.c_[range(5), CURVE], ",Unnamed: 0,value", ",").replace(".0,", ","),
    labelled(POINTS, ",raw,mapped", ","),
    labelled(POINTS[:, ::-1], "   output  input", "  "),
    ",value\n0,0\n500,800\n1000,1000\n",
    ";value\n0;0\n1;0,4\n2;0,8\n3;0,9\n4;1\n",
    ",value\n0.0,0\n1.0,0.4\n2.0,0.8\n3.0,0.9\n4.0,1\n",
    "value,\n0,0\n0.4,1\n0.8,2\n0.9,3\n1,4\n",
    ",0\n0,0\n500,800\n1000,1000\n",
    '"","x"\n"1",0\n"2",0.4\n"3",0.8\n"4",0.9\n"5",1\n',
    "0\n0.0\n0.4\n0.8\n0.9\n1.0\n",
    "0,1\n0,0\n500,800\n1000,1000\n",
    "  Columns 1 through 4\n\n    0    0.4000    0.8000    0.9000\n\n  Column 5\n\n    1.0000\n",
    "c =\n\n Columns 1 through 3:\n\n   0   0.4   0.8\n\n Columns 4 and 5:\n\n   0.9   1\n",
    "   1.0e+03 *\n\n  Columns 1 through 3\n\n  0  0.25  0.5\n  0  0.4  0.8\n\n  Column 4\n\n  1\n  1\n",
]


@pytest.mark.parametrize("text", CURVES, ids=range(len(CURVES)))
def test_a_curve(text):
    assert samples("lut {}", text) == [0, 400, 800, 900, 1000] * 5


MATRICES = [*prints(SHIFT), repr(np.matrix(SHIFT)), "0,1,2\n" + saved(SHIFT, fmt="%g", delimiter=",")]


@pytest.mark.parametrize("text", MATRICES, ids=range(len(MATRICES)))
def test_a_homography(text):
    assert samples("warp {}", text) == [0, 0, 250, 500, 750] * 5


LISTS = [*prints(np.array([[3, 1], [1, 2]])), "    x  y\n7   3  1\n12  1  2\n", ",y,x\n7,1,3\n12,2,1\n"]


@pytest.mark.parametrize("text", LISTS, ids=range(len(LISTS)))
def test_a_defect_list(text):
    hot = np.full((5, 5), 7, np.uint16)
    hot[1, 3] = hot[2, 1] = hot[4, 4] = 900
    write_image("hot.png", hot)
    assert samples("defects {}", text, "hot.png") == [7] * 24 + [900]


def test_a_lens_from_two_printed_arrays():
    write_text("d.txt", str(np.zeros((1, 5))))
    matrix = saved([[4, 0, 2], [0, 4, 2], [0, 0, 1]])
    assert samples("undistort K={} D=d.txt matrix=4,4,3,2", matrix) == [0, 0, 250, 500, 750] * 5


def test_rows_that_only_resemble_a_header_or_an_index_stay():
    assert samples("lut {}", "0,1\n1,0\n")[:5] == [1000, 750, 500, 250, 0]
    assert samples("lut {}", "0\n0\n0.5\n1\n1\n")[:5] == [0, 0, 500, 1000, 1000]
    assert samples("lut {}", "0.0\n0.0\n0.5\n1.0\n1.0\n")[:5] == [0, 0, 500, 1000, 1000]
    assert samples("lut {}", "gamma (2.2) ...\n0\n1\n")[:5] == [0, 250, 500, 750, 1000]


@pytest.mark.parametrize(
    ("stage", "text", "mentions"),
    [
        ("lut", str(np.linspace(0, 1, 4096)), ["line 1", "abbreviated", "..."]),
        (
            "lut",
            "0      0.0\n1      0.1\n      ... \n255    1.0\nLength: 256, dtype: float64\n",
            ["line 3", "..."],
        ),
        ("defects", repr(np.ones((600, 2), int)), ["line 4", "abbreviated"]),
        ("defects", "     x  y\n0    1  1\n..  .. ..\n99   2  2\n", ["line 3", "abbreviated"]),
        ("warp", str(np.eye(40)), ["abbreviated"]),
        ("defects", repr(np.where(np.eye(2))), ["column_stack"]),
        ("lut", "Columns 1 through 2\n0 0.1\nColumns 5 through 6\n0.9 1\n", ["line 3", "column 3"]),
        ("lut", "Columns 1 through 2\n0 1\n0 1\nColumn 3\n2\n", ["rows"]),
        ("lut", "[[0. 0.]\n [1. nan]]", ["line 2", "nan"]),
        ("lut", ",value\n0,\n1,\n", ["line 2", "empty"]),
        ("lut", ",value\n0,0\n1,\n2,1\n", ["line 3", "empty"]),
        ("lut", "[0. 0.5 1.\n", ["t.txt"]),
    ],
)
def test_a_print_that_lacks_numbers_is_refused(stage, text, mentions):
    refused("a.png", "-p", f"{stage} {write_text('t.txt', text)}", mentions=["t.txt", *mentions])


@pytest.mark.parametrize(
    ("stage", "name", "content", "guess"),
    [
        (
            "undistort",
            "c.txt",
            b"# CAMERA_ID, MODEL, WIDTH, HEIGHT, PARAMS[]\n1 PINHOLE 5 5 4 4 2 2\n",
            "COLMAP",
        ),
        ("rectify", "c.txt", b"cam0=[4 0 2; 0 4 2; 0 0 1]\ndoffs=0\n", "Middlebury"),
        ("undistort", "c.txt", b"camera {\n  fx: 4\n  fy: 4\n}\n", "Protocol"),
        ("undistort", "c.txt", b"4 0 2\n0 4 2\n0 0 1\n", "K=FILE"),
        ("undistort", "c.mat", b"MATLAB 5.0 MAT-file\0\1", "MAT-file"),
        ("warp", "h.p", b"\x80\x04\x95\0", "pickle"),
        ("warp", "h.txt", b"[warp]\nH = [[1, 0, 0], [0, 1, 0]]\nsize = 3\n", "TOML"),
        ("lut", "a.3dl", b"0 512 1023 4095\n0 0 0\n", ".cube"),
    ],
)
def test_an_unknown_format_is_called_that(stage, name, content, guess):
    write_bytes(name, content)
    result = refused("a.png", "-p", f"{stage} {name}", mentions=[name, "format that rigpipe", guess])
    assert "not valid" not in result.stderr
