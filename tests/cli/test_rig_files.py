"""One stereo pair as each program saves it. All must rectify as the plain file does."""

import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from calibrations import write_text
from command import refused
from rigs import Rig, coordinates

SIZE = (672, 376)
LENSES = ([350.5, 351.5, 340.25, 190.5], [348.5, 349, 330.75, 183.5])  # fx, fy, cx, cy
DISTORTIONS = ([-0.17, 0.025, 0.001, -0.0005, 0.003], [-0.16, 0.02, -0.0007, 0.0002, 0.001])
MATRICES = [np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]) for fx, fy, cx, cy in LENSES]
TURN, SHIFT = [0.01, 0.03, -0.02], [-0.12, 0.002, 0.001]


def transform(turn, shift):
    return np.block([[Rotation.from_rotvec(turn).as_matrix(), np.c_[shift]], [np.eye(4)[3]]])


TO_RIGHT = transform(TURN, SHIFT)
FROM_WORLD = [camera @ transform([1, -0.4, 0.7], [0.3, -2, 1]) for camera in (np.eye(4), TO_RIGHT)]


def flat(numbers):
    return np.ravel(numbers).tolist()


def spaced(numbers):
    return " ".join(f"{number:.15e}" for number in flat(numbers))


def opencv_matrix(rows):
    return f"!!opencv-matrix\n  rows: {len(rows)}\n  cols: {len(rows[0])}\n  dt: d\n  data:{flat(rows)}"


def lens_lines(side, form):
    keys = ("fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3")
    return "".join(form.format(*pair) for pair in zip(keys, LENSES[side] + DISTORTIONS[side], strict=True))


def rig_yaml():
    return "rigpipe_format: 1\ncameras:\n" + "".join(
        f"  - name: {name}\n    size: {list(SIZE)}\n    model: pinhole\n    K: {flat(MATRICES[i])}\n"
        f"    D: {DISTORTIONS[i]}\n    R: {flat(pose[:3, :3])}\n    t: {flat(pose[:3, 3])}\n"
        for i, (name, pose) in enumerate((("left", np.eye(4)), ("right", TO_RIGHT)))
    )


def xml(**arrays):
    elements = (
        f'<{key} type_id="opencv-matrix">\n  <rows>{len(rows)}</rows>\n  <cols>{len(rows[0])}</cols>\n'
        f"  <dt>d</dt>\n  <data>\n    {spaced(rows)}</data></{key}>\n"
        for key, rows in arrays.items()
    )
    return f'<?xml version="1.0"?>\n<opencv_storage>\n<!-- a note -->\n{"".join(elements)}</opencv_storage>\n'


def opencv_xml():
    """Two files, joined."""
    lenses = xml(M1=MATRICES[0], D1=[DISTORTIONS[0]], M2=MATRICES[1], D2=np.c_[DISTORTIONS[1]])
    notes = '<time>"Mon May  4 2026"</time>\n<image_size>\n  672 376</image_size>\n'
    return lenses.replace("<M1", notes + "<M1") + xml(R=TO_RIGHT[:3, :3], T=TO_RIGHT[:3, 3:])


def kalibr(key, poses):
    return "".join(
        f"cam{i}:\n  {key}:\n"
        + "".join(f"  - {row}\n" for row in pose.tolist())
        + "  camera_model: pinhole\n"
        f"  distortion_coeffs: {DISTORTIONS[i]}\n  distortion_model: radtan\n  intrinsics: {LENSES[i]}\n"
        f"  resolution: {list(SIZE)}\n  rostopic: /cam{i}/image_raw\n"
        for i, pose in enumerate(poses)
    )


def zed():
    sections = (
        f"[{name}_CAM_{size}]\n{lens_lines(side if size == 'VGA' else 1 - side, '{}={}' + chr(10))}\n"
        for size in ("HD", "VGA")
        for side, name in enumerate(("LEFT", "RIGHT"))
    )
    pose = "Baseline=120\nTY=2\nTZ=1\nCV_HD=0.5\nCV_VGA=0.03\nRX_VGA=0.01\nRZ_VGA=-0.02\n"
    return f"{''.join(sections)}[STEREO]\n{pose}\n[MISC]\nSensor_ID=0\n"


def orb_slam(first, key, rows):
    lenses = "".join(lens_lines(i, name + ".{}: {}\n") for i, name in enumerate((first, "Camera2")))
    return (
        f'%YAML:1.0\nCamera.type: "PinHole"\n{lenses}Camera.width: 672\nCamera.height: 376\nCamera.bf: 42\n'
        f"{key}: {opencv_matrix(np.linalg.inv(TO_RIGHT)[:rows])}\nViewer.PointSize:2\n"
    )


def toml(heads, rotation, array=json.dumps):
    tables = (
        f"{head}\nsize = {array(SIZE)}\nmatrix = {array(MATRICES[i].tolist())}\n"
        f"distortions = {array(DISTORTIONS[i])} # k1 = first\n"
        f"rotation = {array(rotation(pose[:3, :3]).tolist())}\n"
        f"translation = {array(flat(pose[:3, 3]))}\nfisheye = false\n\n"
        for i, (head, pose) in enumerate(zip(heads, FROM_WORLD, strict=True))
    )
    return "".join(tables) + '[metadata]\nboard = {kind = "a [b", size = [5, 7]}\nerror = 0.4'


def anipose(names=("left", "right"), **how):
    heads = [f'[cam_{i}]\nname = "{name}"' for i, name in enumerate(names)]
    return toml(heads, lambda matrix: Rotation.from_matrix(matrix).as_rotvec(), **how)


def kitti():
    return "calib_time: 09-Jan-2012 13:57:47\ncorner_dist: 9.950000e-02\n" + "".join(
        f"S_0{i}: {spaced(SIZE)}\nK_0{i}: {spaced(MATRICES[i % 2])}\nD_0{i}: {spaced(DISTORTIONS[i % 2])}\n"
        f"R_0{i}: {spaced(FROM_WORLD[i % 2][:3, :3])}\nT_0{i}: {spaced(FROM_WORLD[i % 2][:3, 3])}\n"
        for i in range(4)
    )


SIDES = ("left", "right")
FILES = {
    "rig": (rig_yaml(), SIDES),
    "xml": (opencv_xml(), SIDES),
    "kalibr": (kalibr("T_cam_imu", FROM_WORLD), ("cam0", "cam1")),
    "openvins": (kalibr("T_imu_cam", np.linalg.inv(FROM_WORLD)), ("cam0", "cam1")),
    "zed": (zed(), SIDES),
    "orb-slam": (orb_slam("Camera1", "Stereo.T_c1_c2", 4), ("cam0", "cam1")),
    "early orb-slam": (orb_slam("Camera", "Tlr", 3), SIDES),
    "anipose": (anipose(array=lambda values: json.dumps(values).replace("]", ",]")), SIDES),
    "anipose on many lines": (
        anipose("AB", array=lambda values: json.dumps(values, indent=0)),
        ("trial1-camA", "trial1-camB"),
    ),
    "anipose from 1": (anipose("12"), ("cam_1", "cam_2")),
    "caliscope": (toml(("[cameras.0]", "[cameras.1]"), np.array), ("cam_0", "cam_1")),
    "kitti": (kitti(), ("image_02", "image_03")),
}


def positions(names, pipeline):
    images = Rig([coordinates(name, SIZE) for name in names]).process(pipeline)
    return np.array([images[f"{name}/1"] for name in names])


@pytest.mark.parametrize("program", FILES)
def test_a_pair_rectifies_alike_from_every_program(program):
    text, names = FILES[program]
    plain = {"R": TURN, "T": SHIFT}
    for i in range(2):
        plain |= {f"M{i + 1}": MATRICES[i].tolist(), f"D{i + 1}": DISTORTIONS[i]}
    write_text("plain.json", json.dumps(plain))
    write_text("calibration", text)
    np.testing.assert_allclose(
        positions(names, "bin 4 | rectify calibration"),
        positions(SIDES, "bin 4 | rectify plain.json"),
        atol=1e-3,
    )


def projections(key):
    return "".join(f"{key}{i}: 400 0 330 {-200 * i} 0 400 180 0 0 0 1 0\n" for i in range(4))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (projections("P") + "R_rect 1 0 0 0 1 0 0 0 1\n", ("image_2", "image_3")),
        (kitti().replace(spaced(SIZE), "1392 512") + projections("P_rect_0"), ("image_00", "image_01")),
        ("Camera1.fx: 400\nCamera1.fy: 400\nCamera1.cx: 330\nCamera1.cy: 180\nStereo.b: 0.5\n", SIDES),
    ],
)
def test_frames_that_come_rectified_stay_as_they_are(text, names):
    write_text("calibration", text)
    np.testing.assert_allclose(positions(names, "rectify calibration"), positions(names, ""), atol=1e-3)


def test_a_homography_reads_from_xml():
    write_text("h.xml", xml(H13=[[1, 0, -3], [0, 1, -2], [0, 0, 1]]))
    np.testing.assert_allclose(positions(["a"], "warp h.xml")[0, 10, 20], [23, 12])


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        (zed().replace("VGA", "2K"), ["2208x1242, 1280x720", "672x376", "--split"]),
        (zed().replace("cy=190.5", "cy=190,5"), ["line 27", "190,5"]),
        (zed().replace("fy=351.5\n", ""), ["line 22", "fy"]),
        (zed().replace("TY=2", "TY 2"), ["line 47", "key = value"]),
        (anipose().replace("376]", "376", 1), ["line 3", "bracket"]),
        (opencv_xml().replace("</M2>", ""), ["line", "not valid XML"]),
        ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', ["DOCTYPE"]),
        ("<a>" * 100, ["64", "levels"]),
        (projections("P").replace(" 1 0\n", "\n"), ["line 1", "P0", "12"]),
        (projections("P") * 2, ["line 5", "already"]),
        (orb_slam("Camera", "Tlr", 3).replace("PinHole", "Omni"), ["line 2", "Omni"]),
    ],
)
def test_a_damaged_file_is_refused_at_its_line(text, mentions):
    rig = Rig([coordinates("left", SIZE)])
    refused(*rig.arguments, "-p", f"undistort {write_text('c.txt', text)}", mentions=["c.txt", *mentions])
