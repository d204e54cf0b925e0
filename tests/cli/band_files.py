"""Frames with the tags of a MicaSense camera."""

from images import write_image

RADIAL = {
    "exposure": 0.002,
    "iso": 200,
    "black": 4800,
    "factors": (1.5e-4, 2e-6, 1.4e-4),
    "centre": (40.5, 21.25),
    "radial": (-3e-4, -1e-5, -3e-7, 1e-9, -1e-11, 1e-13),
}


def write_frame(path, counts, model, without=None):
    def items(values):
        return "<rdf:Seq>" + "".join(f"\n <rdf:li>{value}</rdf:li>" for value in values) + "</rdf:Seq>"

    properties = {"BandName": "Blue", "RadiometricCalibration": items(model["factors"])}
    if model["radial"]:
        properties |= {
            "VignettingCenter": items(model["centre"]),
            "VignettingPolynomial": items(model["radial"]),
        }
    else:
        properties["VignettingPolynomial2D"] = items([",".join(map(str, model["planar"].values()))])
        properties["VignettingPolynomial2DName"] = ",".join(f"{i},{j}" for i, j in model["planar"])
    xmp = "".join(f"<c:{name}>{value}</c:{name}>" for name, value in properties.items() if name != without)
    xmp = f'<rdf:RDF xmlns:rdf="urn:rdf" xmlns:c="urn:camera">{xmp}</rdf:RDF>'.encode()
    tags = {
        "XMP": (700, "B", len(xmp), xmp),
        "BlackLevel": (50714, "H", 4, [model["black"] + step for step in (-16, 16, 0, 0)]),
        "ExposureTime": (33434, "2I", 1, (round(model["exposure"] * 1e9), 10**9)),
        "ISOSpeed": (34855, "H", 1, model["iso"]),
    }
    write_image(path, counts, extratags=[tag for name, tag in tags.items() if name != without])
