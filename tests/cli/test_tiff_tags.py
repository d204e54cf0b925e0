"""TIFF to TIFF keeps when, where and by what a frame was taken, and nothing that has become false."""

import struct
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from PIL import Image

from command import DATA, run
from images import files_under, ramp, read_image, write_bytes

TEXT, SHORT, LONG, RATIONAL, DOUBLE = 2, 3, 4, 5, 12
EXIF, GPS = 34665, 34853
LATITUDE = (36, 1, 34, 1, 4000000007, 100000001)  # no float holds these seconds
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:drone="urn:drone" drone:CaptureUUID = 'a&amp;b'
 drone:GimbalYawDegree="+9" drone:BlackLevel="3"/>
<rdf:Description xmlns:Camera="urn:camera"><Camera:VignettingCenter>1,2</Camera:VignettingCenter>
<Camera:BandName><rdf:Seq><rdf:li>Grün</rdf:li></rdf:Seq></Camera:BandName></rdf:Description>
</rdf:RDF></x:xmpmeta>"""


def write_tagged(path, pages, order="<", big=False):
    """A page is {tag: (type, values) or a directory of its own}. Each holds `ramp()`."""
    word = "Q" if big else "I"
    width = struct.calcsize(word)
    content = bytearray(b"II" if order == "<" else b"MM")
    content += struct.pack(order + "HHHQ", 43, 8, 0, 0) if big else struct.pack(order + "HI", 42, 0)

    def append(data):
        content.extend(data + bytes(len(data) % 2))
        return len(content) - len(data) - len(data) % 2

    def append_directory(tags, following=0):
        entries = struct.pack(order + ("Q" if big else "H"), len(tags))
        for tag, value in sorted(tags.items()):
            kind, values = (LONG, [append_directory(value)]) if isinstance(value, dict) else value
            if kind == TEXT:
                data = values = values.encode() + b"\0"
            else:
                data = struct.pack(order + {SHORT: "H", DOUBLE: "d"}.get(kind, "I") * len(values), *values)
            entries += struct.pack(
                order + "HH" + word, tag, kind, len(values) // (2 if kind == RATIONAL else 1)
            )
            entries += (
                data.ljust(width, b"\0") if len(data) <= width else struct.pack(order + word, append(data))
            )
        return append(entries + struct.pack(order + word, following))

    samples = append(ramp().astype(order + "u2").tobytes())
    image = {
        tag: (LONG, [value])
        for tag, value in {256: 6, 257: 4, 258: 16, 262: 1, 273: samples, 279: 48}.items()
    }
    following = 0
    for page in reversed(pages):
        following = append_directory(image | page, following)
    struct.pack_into(order + word, content, width, following)
    write_bytes(path, content)


def shot(second=5):
    time = (TEXT, f"2024:03:01 12:00:{second:02}")
    return {
        271: (TEXT, "Maker"),
        274: (SHORT, [6]),
        306: time,
        700: (TEXT, XMP),
        33550: (DOUBLE, [0.1, 0.1, 0]),
        50714: (SHORT, [64]),
        EXIF: {33434: (RATIONAL, [1, 300]), 36867: time, 37500: (TEXT, "note"), 41486: (RATIONAL, [800, 3])},
        GPS: {1: (TEXT, "N"), 2: (RATIONAL, LATITUDE)},
    }


def tags_of(path):
    """By name, with those of the EXIF and GPS directories and the XMP packet."""
    with tifffile.TiffFile(path) as file:
        assert len(file.pages) == 1
        tags = {tag.name: tag.value for tag in file.pages[0].tags}
    for description in ElementTree.fromstring(tags.pop("XMP", "<a/>").strip()).iterfind(".//{*}Description"):
        found = description.attrib | {child.tag: "".join(child.itertext()).strip() for child in description}
        tags |= {name.rpartition("}")[2]: value for name, value in found.items()}
    return tags | tags.get("ExifTag", {}) | tags.get("GPSTag", {})


@pytest.mark.parametrize(("order", "big"), [("<", False), (">", False), (">", True)])
@pytest.mark.parametrize("compression", ["none", "fast"])
def test_time_make_and_position_are_exact(order, big, compression):
    write_tagged("a.tif", [shot()], order, big)
    run("a.tif", "-p", "gain 2", "--compression", compression, "-o", "b.tif")
    expected = {
        "Make": "Maker",
        "DateTime": "2024:03:01 12:00:05",
        "DateTimeOriginal": "2024:03:01 12:00:05",
        "GPSLatitudeRef": "N",
        "GPSLatitude": LATITUDE,
        "ModelPixelScaleTag": (0.1, 0.1, 0),
        "BandName": "Grün",
        "CaptureUUID": "a&b",
    }
    assert tags_of("b.tif").items() >= expected.items()
    with Image.open("b.tif") as image:
        assert image.getexif().get_ifd(GPS)[1] == "N"
    np.testing.assert_array_equal(read_image("b.tif"), ramp() * 2)
    assert run("b.tif", "-o", "-").stdout == (ramp() * 2).tobytes()


ALWAYS = {"Make", "Orientation", "DateTimeOriginal", "GPSLatitude", "CaptureUUID"}
OF_VALUES = {"BlackLevel", "VignettingCenter"}
OF_PLACES = {"ModelPixelScaleTag", "GimbalYawDegree"}
OF_CAMERA = {"ExposureTime", "BandName"}
OF_BOTH = {"FocalPlaneXResolution"}


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ([], OF_VALUES | OF_PLACES | OF_CAMERA | OF_BOTH),
        (["-p", "stats s.csv | save saved"], OF_VALUES | OF_PLACES | OF_CAMERA | OF_BOTH),
        (["--depth", 8], OF_PLACES | OF_CAMERA | OF_BOTH),
        (["--shift", 2], OF_PLACES | OF_CAMERA | OF_BOTH),
        (["-p", "black 3 | blur 1"], OF_PLACES | OF_CAMERA | OF_BOTH),
        (["-p", "flip h"], OF_CAMERA),
        (["-p", "bands"], OF_PLACES),
        (["-p", "grid"], set()),
    ],
)
def test_only_what_still_holds_is_kept(options, kept):
    write_tagged("a.tif", [shot(5)])
    write_tagged("b.tif", [shot(6)])
    run("a.tif", "b.tif", *options, "-o", "out")
    tags = tags_of(Path("out", files_under("out")[0]))
    given = ALWAYS | OF_VALUES | OF_PLACES | OF_CAMERA | OF_BOTH | {"MakerNote"}
    assert tags_of("a.tif").keys() >= given
    assert tags.keys() & given == ALWAYS | kept
    assert tags["DateTime"].endswith("05")


def test_each_page_keeps_its_own_time():
    write_tagged("a.tif", [shot(1), shot(2), {}])
    run("a.tif", "-o", "out")
    tags = [tags_of(f"out/cam0/{page}.tif") for page in range(3)]
    assert [page.get("DateTimeOriginal", "")[-2:] for page in tags] == ["01", "02", ""]
    assert [("GPSLatitude" in page, page["Make"]) for page in tags] == [(True, "Maker")] * 2 + [
        (False, "Maker")
    ]


def test_an_integrated_image_keeps_its_first_frames_tags():
    write_tagged("a.tif", [shot(1), shot(2)])
    run("a.tif", "-p", "integrate mean", "-o", "b.tif")
    assert tags_of("b.tif").keys() >= ALWAYS | {"ExposureTime"}
    run("a.tif", "-p", "integrate sum", "-o", "c.tif")
    assert "ExposureTime" not in tags_of("c.tif")


@pytest.mark.parametrize("offset", [9, 2**31])
def test_a_damaged_directory_costs_only_its_own_tags(offset):
    write_tagged("a.tif", [shot() | {EXIF: (LONG, [offset])}])
    run("a.tif", "-o", "b.tif")
    assert tags_of("b.tif").keys() & ALWAYS == ALWAYS - {"DateTimeOriginal"}


@pytest.mark.data
def test_micasense_frames():
    folder = DATA / "micasense-rededge/0000SET/000"
    result = run(folder / "IMG_{frame}_{cam}.tif", "-p", "black 4800", "-o", "out")
    assert "tag" not in result.stderr.lower()  # libtiff warns four times of each file
    for band in range(1, 6):
        before, after = tags_of(folder / f"IMG_0001_{band}.tif"), tags_of(f"out/{band}/IMG_0001_{band}.tif")
        for name in (
            "Make",
            "Model",
            "DateTime",
            "ExifTag",
            "GPSTag",
            "BandName",
            "CentralWavelength",
            "CaptureId",
        ):
            assert after[name] == before[name]
        assert (before.keys() - after.keys()) >= {"BlackLevel", "RadiometricCalibration", "OpcodeList3"}


def test_xmp_entities_are_never_expanded():
    doctype = '<!DOCTYPE x [<!ENTITY a "expanded">]>'
    write_tagged("a.tif", [shot() | {700: (TEXT, doctype + XMP.replace("a&amp;b", "&a;"))}])
    run("a.tif", "-p", "gain 2", "-o", "b.tif")
    assert "CaptureUUID" not in tags_of("b.tif")
    assert tags_of("b.tif")["Make"] == "Maker"


def test_xmp_is_read_as_xml_up_to_any_damage():
    comment = "<!-- <Camera:RigName>old</Camera:RigName> --><Camera:Yaw/><Camera:BandName>"
    packet = XMP.replace("<Camera:BandName>", comment).replace("</rdf:RDF>", "</wrong>")
    write_tagged("a.tif", [shot() | {700: (TEXT, packet)}])
    run("a.tif", "-p", "gain 2", "-o", "b.tif")
    tags = tags_of("b.tif")
    assert (tags["CaptureUUID"], tags["BandName"]) == ("a&b", "Grün")
    assert not {"RigName", "Yaw"} & tags.keys()
