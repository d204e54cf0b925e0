"""One of Aravis's fake GigE cameras, with more formats and features, and frames that tell their time.

Run as a program, it serves until its input ends. `Network` runs it in a namespace that has only loopback.
"""

import ctypes
import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

FORMATS = {
    "Mono8": 0x01080001,
    "Mono10p": 0x010A0046,
    "Mono12": 0x01100005,
    "Mono12Packed": 0x010C0006,
    "BayerRG8": 0x01080009,
    "BayerRG12": 0x01100011,
    "BayerRG12p": 0x010C0059,
    "YUV422_8": 0x02100032,
    "YUV411_8_UYYVYY": 0x020C001E,
}
BITS = {"Mono8": 8, "BayerRG8": 8, "Mono10p": 10, "YUV422_8": 8}
# The registers below 0x400 are those that Aravis's fake acts on.
PERIOD, PTP_ENABLE, PTP_STATUS = 0x138, 0x400, 0x404


def picture(tick, height, width, bits):
    """The frame that is exposed at this tick of the wall clock. Its first sample tells the tick."""
    return (np.arange(height * width).reshape(height, width) * 37 + tick) % (1 << bits)


def encode(samples, name):
    flat = samples.ravel().astype("<u2")
    if name == "YUV422_8":
        return np.stack([flat, np.full_like(flat, 128)], 1).astype(np.uint8).tobytes()
    if name.endswith("Packed"):
        a, b = flat[::2], flat[1::2]
        return np.stack([a >> 4, a & 15 | (b & 15) << 4, b >> 4], 1).astype(np.uint8).tobytes()
    if name.endswith("p"):
        bits = flat[:, None] >> np.arange(BITS.get(name, 12)) & 1
        return np.packbits(bits.astype(np.uint8), bitorder="little").tobytes()
    return flat.astype(np.uint8 if name.endswith("8") else "<u2").tobytes()


def description():
    def register(name, address, more=""):
        return (
            f'<IntReg Name="{name}Reg"><Address>{address}</Address>{more}<Length>4</Length>'
            "<AccessMode>RW</AccessMode><pPort>Device</pPort><Cachable>NoCache</Cachable>"
            "<Sign>Unsigned</Sign><Endianess>BigEndian</Endianess></IntReg>"
        )

    def feature(kind, name, address, body="", index=""):
        own = f'<{kind} Name="{name}">{body}<pValue>{name}Reg</pValue></{kind}>'
        return name, own + register(name, address, index)

    def number(name, address, least, most, step=1, kind="Integer", index=""):
        return feature(kind, name, address, f"<Min>{least}</Min><Max>{most}</Max><Inc>{step}</Inc>", index)

    def choice(name, address, entries):
        body = "".join(
            f'<EnumEntry Name="{key}"><Value>{value}</Value></EnumEntry>' for key, value in entries
        )
        return feature("Enumeration", name, address, body)

    def command(name, address, value):
        return feature("Command", name, address, f"<CommandValue>{value}</CommandValue>")

    def text(name, address, length):
        return name, (
            f'<StringReg Name="{name}"><Address>{address}</Address><Length>{length}</Length>'
            "<AccessMode>RO</AccessMode><pPort>Device</pPort></StringReg>"
        )

    features = [
        text("DeviceVendorName", 0x48, 32),
        text("DeviceModelName", 0x68, 32),
        text("DeviceSerialNumber", 0xD8, 16),
        number("Width", 0x100, 2, 2048, step=2),
        number("Height", 0x104, 1, 2048),
        number("OffsetX", 0x130, 0, 2048),
        number("OffsetY", 0x134, 0, 2048),
        choice("PixelFormat", 0x128, FORMATS.items()),
        choice("AcquisitionMode", 0x12C, [("Continuous", 1), ("SingleFrame", 2)]),
        command("AcquisitionStart", 0x124, 1),
        command("AcquisitionStop", 0x124, 0),
        choice("TriggerSelector", 0x418, [("FrameStart", 0)]),
        choice("TriggerMode", 0x300, [("Off", 0), ("On", 1)]),
        choice("TriggerSource", 0x304, [("Line0", 0), ("Software", 1)]),
        command("TriggerSoftware", 0x30C, 1),
        number("ExposureTime", 0x120, 10, 1000000, kind="Float"),
        feature("Boolean", "PtpEnable", PTP_ENABLE),
        choice("PtpStatus", PTP_STATUS, [("Listening", 0), ("Slave", 1)]),
        choice("GainSelector", 0x408, [("Red", 0), ("Blue", 1)]),
        number("Gain", 0x40C, 0, 48, kind="Float", index='<pIndex Offset="4">GainSelectorReg</pIndex>'),
        command("CounterReset", 0x414, 7),
    ]
    members = "".join(f"<pFeature>{name}</pFeature>" for name, _ in features)
    return f"""<?xml version="1.0"?>
<RegisterDescription ModelName="Fake" VendorName="Aravis" SchemaMajorVersion="1" SchemaMinorVersion="1"
 SchemaSubMinorVersion="0"><Category Name="Root">{members}</Category>{"".join(xml for _, xml in features)}
<Float Name="AcquisitionFrameRate"><pValue>Rate</pValue><Min>1</Min><Max>200</Max></Float>
<Converter Name="Rate"><FormulaTo>1000000 / FROM</FormulaTo><FormulaFrom>1000000 / TO</FormulaFrom>
<pValue>PeriodReg</pValue></Converter>{register("Period", PERIOD)}
<IntSwissKnife Name="PayloadSize"><pVariable Name="W">WidthReg</pVariable>
<pVariable Name="H">HeightReg</pVariable><pVariable Name="F">PixelFormatReg</pVariable>
<Formula>W * H * ((F &gt;&gt; 16) &amp; 0xFF) / 8</Formula></IntSwissKnife>
<Integer Name="TLParamsLocked"><Value>0</Value></Integer><Port Name="Device"/></RegisterDescription>"""


def serve(address, serial, clock=0, delay=0, lose=0, first_id=1, skipped_ids=()):
    """`clock` is added to its stamps, in seconds. It sends `delay` late, and loses a share of packets."""
    aravis, pointer, word = ctypes.CDLL("libaravis-0.8.so.0"), ctypes.c_void_p, ctypes.c_uint32
    for name in ("arv_gv_fake_camera_new_full", "arv_gv_fake_camera_get_fake_camera", "arv_buffer_get_data"):
        getattr(aravis, name).restype = pointer
    with tempfile.NamedTemporaryFile("w", suffix=".xml") as xml:
        xml.write(description())
        xml.flush()
        server = pointer(
            aravis.arv_gv_fake_camera_new_full(address.encode(), serial.encode(), xml.name.encode())
        )
    assert aravis.arv_gv_fake_camera_is_running(server)
    aravis.g_object_set(server, b"gvsp-lost-ratio", ctypes.c_double(lose), None)
    camera = pointer(aravis.arv_gv_fake_camera_get_fake_camera(server))
    ids = (n % 65535 + 1 for n in range(first_id - 1, 1 << 30) if n % 65535 + 1 not in skipped_ids)
    ticks = [0]

    def read(register):
        aravis.arv_fake_camera_read_register(camera, register, ctypes.byref(value := word()))
        return value.value

    @ctypes.CFUNCTYPE(None, pointer, pointer, word, word, word)
    def fill(buffer, _user, _exposure, _gain, code):
        buffer, period = pointer(buffer), 1000 * read(PERIOD)
        ticks[0] = max(time.time_ns() // period, ticks[0] + 1)
        name = next(name for name in FORMATS if FORMATS[name] == code)
        data = encode(picture(ticks[0], read(0x104), read(0x100), BITS.get(name, 12)), name)
        ctypes.memmove(aravis.arv_buffer_get_data(buffer, None), data, len(data))
        aravis.arv_buffer_set_timestamp(buffer, ctypes.c_uint64(ticks[0] * period + int(clock * 1e9)))
        aravis.arv_buffer_set_frame_id(buffer, ctypes.c_uint64(next(ids)))
        time.sleep(delay)

    aravis.arv_fake_camera_set_fill_pattern(camera, fill, None)
    for register, value in {0x100: 64, 0x104: 48, 0x120: 100, PTP_STATUS: 1}.items():
        aravis.arv_fake_camera_write_register(camera, register, value)
    print("ready", flush=True)
    for line in sys.stdin:
        print(read(int(line)), flush=True)
    aravis.g_object_unref(server)


class Network(ExitStack):
    """A network namespace with only loopback, and the fakes in it. `wrapper` starts a command there."""

    UNSHARE = ("unshare", "--map-root-user", "--net")

    def __init__(self):
        super().__init__()
        setup = "ip link set lo up && ip address add 127.0.0.2/8 dev lo && echo ready && exec cat"
        holder = self.launch([*self.UNSHARE, "sh", "-c", f"PATH=$PATH:/usr/sbin:/sbin; {setup}"])
        enter = ("nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials")
        # Without capabilities Aravis uses an ordinary socket, as it does for most users.
        self.wrapper = (*enter, "setpriv", "--bounding-set=-all")

    def launch(self, command):
        process = self.enter_context(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )
        self.callback(process.kill)
        assert process.stdout.readline() == "ready\n"
        return process

    def plug_in(self, number, **ways):
        """GV1 at 127.0.0.1, or GV2 at 127.0.0.2."""
        settings = json.dumps({"address": f"127.0.0.{number}", "serial": f"GV{number}"} | ways)
        return self.launch([*self.wrapper, sys.executable, "-B", Path(__file__), settings])


def register_of(fake, address):
    print(address, file=fake.stdin, flush=True)
    return int(fake.stdout.readline())


if __name__ == "__main__":
    serve(**json.loads(sys.argv[1]))
