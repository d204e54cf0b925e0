"""The text files that users write give the right values, however they were saved, or say why not."""

from pathlib import Path

import numpy as np
import pytest

from calibrations import write_text
from command import refused, run
from images import write_image

FRAME = np.uint16([[0, 250, 500, 750, 1000]] * 5)
SHIFTED = np.pad(FRAME[:, :-1], ((0, 0), (1, 0)))
CURVED = np.uint16([[0, 400, 800, 900, 1000]] * 5)
HOT = FRAME[:, :1].repeat(5, axis=1) + 7
LENS = "cameraMatrix: [4, 0, 2, 0, 4, 2, 0, 0, 1]\ndistCoeffs: []\ndistortion_model: plumb_bob\n"
INI = "[image]\nwidth\n5\nheight\n5\n[left]\ncamera matrix\n4 0 2\n0 4 2\n0 0 1\ndistortion\n0 0 0 0 0\n"
FILES = {
    "defects": ("defects {}", "hot.png", "x,y,kind\n3,1,hot\n", HOT),
    "curve": ("lut {}", "a.png", "input,output\n0,0\n500,800\n1000,1000\n", CURVED),
    "cube": ("lut {}", "a.png", 'Title "a"\nLut_1D_Size 3\n0 0 0\n0.8 0.8 0.8\n1 1 1\n', CURVED),
    "matrix": ("warp {}", "a.png", "1,0,1e0\n0,1,0\n0,0,1\n", SHIFTED),
    "homography": ("warp {}", "a.png", "Homography:\n  - [1, 0, 1]\n  - [0, 1, 0]\n", SHIFTED),
    "lens": ("undistort {} matrix=4,4,3,2", "a.png", LENS, SHIFTED),
    "ini": ("undistort {} matrix=4,4,3,2", "a.png", INI, SHIFTED),
}
SAVED = {
    "bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "upper": lambda text: text.upper().encode(),
    "lower": lambda text: text.lower().encode(),
    "padded": lambda text: ("\n" + text.replace("\n", " \t\n\n")).rstrip().encode(),
    "utf-16-damaged": lambda text: f"\ufeff# \ud83d.\n{text}".encode("utf-16-be", "surrogatepass") + b"\n",
    "mixed": lambda text: "# café ".encode() + f"“5 €”\n{text}".encode("cp1252"),
    "latin-1": lambda text: f"# café\n{text}".encode("latin-1"),
}


@pytest.fixture(autouse=True)
def frames(surroundings):
    write_image("a.png", FRAME)
    write_image("rgb.tif", FRAME[..., None].repeat(3, axis=2))
    hot = HOT.copy()
    hot[1, 3] = 900
    write_image("hot.png", hot)


def assert_gives(pipeline, frame, expected):
    stream = run(frame, "--white", 1000, "-p", pipeline, "-o", "-").stdout
    assert np.frombuffer(stream, "<u2").tolist() == expected.ravel().tolist()


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("kind", FILES)
def test_however_it_was_saved(kind, way):
    pipeline, frame, text, expected = FILES[kind]
    Path("FILE.TXT").write_bytes(SAVED[way](text))
    assert_gives(pipeline.format("FILE.TXT"), frame, expected)


@pytest.mark.parametrize("way", SAVED)
def test_settings_however_they_were_saved(way):
    Path("job.yaml").write_bytes(SAVED[way]("Depth: f32\nno_fuse: Yes\nBackend: cpu\nshift: 1\n"))
    assert run("a.png", "--config", "job.yaml", "-o", "-").stdout == (FRAME // 2).astype("<f4").tobytes()


def test_a_calibration_may_have_a_name_in_latin_1_but_no_stray_byte_in_a_number():
    Path("lens.yaml").write_bytes(f"camera_name: caméra\n{LENS}".encode("latin-1"))
    assert_gives("undistort lens.yaml matrix=4,4,3,2", "a.png", SHIFTED)
    Path("lens.yaml").write_bytes(LENS.replace("[4", "[\u20134").encode("cp1252"))
    refused("a.png", "-p", "undistort lens.yaml", mentions=["lens.yaml", "line 1", "cameraMatrix"])


def test_a_pipeline_from_a_file_with_a_byte_order_mark():
    assert_gives("\ufeffgain 2\r\n", "a.png", 2 * FRAME)


def test_json_settings_may_have_comment_lines():
    write_text("job.json", '// night\n{\n  // twice\n  "pipeline": "gain 2"\n}\n')
    assert run("a.png", "--config", "job.json", "-o", "-").stdout == (2 * FRAME).tobytes()


@pytest.mark.parametrize("separator", [";", "\t", " ", "|", ", ", " ; ", "   "])
@pytest.mark.parametrize("kind", ["defects", "curve", "matrix"])
def test_any_separator(kind, separator):
    pipeline, frame, text, expected = FILES[kind]
    assert_gives(pipeline.format(write_text("file", text.replace(",", separator))), frame, expected)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(",input,output\n0,0,0\n1,500,800\n2,1000,1000\n", id="pandas"),
        pytest.param("Note,Out,In\nblack,0,0\nknee; soft,800,500\n,1000,1000\n", id="notes"),
        pytest.param("output,input\n# by eye\n0,0\n800,500\n1000,1000\n", id="comment"),
        pytest.param("output,input\nDN,DN\n0,0\n800,500\n1000,1000\n", id="units"),
        pytest.param("# y as a function of x\n0 0\n500 800\n1000 1000\n", id="prose"),
        pytest.param("gamma 2.2\n0,0\n500,800\n1000,1000\n", id="title"),
        pytest.param("sep=;\n0;0\n0,5;0,8\n1,000;1,000\n", id="decimal commas"),
        pytest.param("0;0\n0.5;0.8\n1.000;1.000\n", id="decimal points"),
        pytest.param("\u22121000,\u22121600\n500,800\n1000,1000\n", id="minus sign"),
    ],
)
def test_one_curve_from_many_hands(text):
    assert_gives(f"lut {write_text('curve.csv', text)}", "a.png", CURVED)


def test_colours_by_name_beside_an_index():
    write_text("curve.csv", ",B,G,R,note\n0,0,0,0,black\n1,0.2,0.4,0.8,\n")
    assert_gives("lut curve.csv", "rgb.tif", FRAME[..., None] * [8, 4, 2] // 10)


@pytest.mark.parametrize(
    "text",
    [
        "kind,y,x\nhot,1,3\n",
        "x,y,note\n3,1,bright; new\tin May\n",
        "y;x\npx;px\n1;3\n",
        "# y is the row and x the column\n3 1 900\n",
        "# y x value\n1 3 900\n",
    ],
)
def test_one_defect_from_many_hands(text):
    assert_gives(f"defects {write_text('list.csv', text)}", "hot.png", HOT)


@pytest.mark.parametrize(
    ("stage", "text", "mentions"),
    [
        ("lut", "input,output\nn/a,0\n500,800\n1000,1000\n", ["line 2", "n/a"]),
        ("lut", "input,output\nabout 0,0\n500,800\n1000,1000\n", ["line 2", "about 0"]),
        ("lut", "output\nabout 0\n0.8\n1\n", ["line 2", "words"]),
        ("lut", "output\n\uff10\n0.8\n1\n", ["line 2", "\uff10"]),
        ("lut", 'output\n0\n""\n1\n', ["line 3", "empty"]),
        ("warp", "one,0,1\n0,1,0\n0,0,1\n", ["line 1", "words"]),
        ("lut", "R,G,B\n0,0,\n1,1,\n", ["line 2", "column 3"]),
        ("lut", "R,G\n0,0\n1,1\n", ["line 1", "missing"]),
        ("lut", "input,R,G,B\n0,0,0,0\n9,1,1,1\n", ["line 1", "evenly"]),
        ("lut", "level,R,G,B\n0,0,0,0\n9,1,1,1\n", ["line 3", "evenly"]),
        ("lut", "0;0\n500;800\n1.000;1.000\n", ["line 3", "thousands"]),
        ("lut", "0;0\n0,5;0,8\n1.000;1.000\n", ["line 3", "thousands"]),
        ("lut", "Version 1.2\n0;0\n1.000;1.000\n", ["line 3", "thousands"]),
        ("lut", "-3e38,0\n3e38,1\n", ["float32"]),
        ("defects", "x,y\nabout 3,1\n", ["line 2", "about 3"]),
    ],
)
def test_what_could_be_misread_is_refused(stage, text, mentions):
    write_text("bad.csv", text)
    refused("rgb.tif", "-p", f"{stage} bad.csv", "-o", "out", mentions=["bad.csv", *mentions])


@pytest.mark.parametrize(("model", "extra"), [("omni", "0.9"), ("eucm", "0.6, 1.1"), ("ds", "-0.2, 0.6")])
def test_kalibrs_other_projections_are_never_read_as_a_focal_length(model, extra):
    entry = f"camera_model: {model}, intrinsics: [{extra}, 4, 4, 2, 2], distortion_model: none"
    write_text("chain.yaml", f"cam0: {{{entry}, distortion_coeffs: []}}")
    refused("a.png", "-p", "undistort chain.yaml", mentions=["chain.yaml", "camera_model", model])


def test_a_lone_camera_must_say_which_of_a_pair_it_is():
    """It is called cam0 for want of a name, and may well be the right one."""
    write_text(
        "pair.yml", "M1: [9, 0, 2, 0, 9, 2, 0, 0, 1]\nD1: []\nM2: [4, 0, 2, 0, 4, 2, 0, 0, 1]\nD2: []\n"
    )
    stage = "undistort pair.yml matrix=4,4,3,2"
    refused("a.png", "-p", stage, mentions=["pair.yml", "entry="])
    assert_gives(f"{stage} entry=2", "a.png", SHIFTED)
    assert_gives(stage, "right=a.png", SHIFTED)
    assert run("cam0=a.png", "cam1=a.png", "-p", stage, "-o", "-").stdout.endswith(SHIFTED.tobytes())
