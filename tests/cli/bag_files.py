"""Writes ROS bags with rosbags and mcap, which share nothing with the product's reader."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from mcap import writer as mcap
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from images import read_image

START, STEP = 1_700_000_000 * 10**9, 50 * 10**6
LATENCY = 7 * 10**6


@cache
def store(is_ros1):
    return get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)


@dataclass
class Message:
    topic: str
    kind: str
    fields: dict
    stamp: int = START
    logged: int | None = None

    @property
    def type(self):
        return f"sensor_msgs/msg/{self.kind}"

    @property
    def time(self):
        return self.stamp + LATENCY if self.logged is None else self.logged

    def serialised(self, encoding):
        """`encoding` is ros1, cdr or cdr-big."""
        is_ros1 = encoding == "ros1"
        types = store(is_ros1).types
        stamp = types["builtin_interfaces/msg/Time"](*divmod(self.stamp, 10**9))
        header = types["std_msgs/msg/Header"](*[7] * is_ros1, stamp, "optical")
        fields = dict(self.fields)
        if self.kind == "CameraInfo":
            fields["roi"] = types["sensor_msgs/msg/RegionOfInterest"](*fields["roi"], False)
            fields = {key.upper() if is_ros1 and len(key) == 1 else key: v for key, v in fields.items()}
        message = types[self.type](header, **fields)
        if is_ros1:
            return bytes(store(True).serialize_ros1(message, self.type))
        return bytes(store(False).serialize_cdr(message, self.type, little_endian=encoding == "cdr"))


def image(topic, samples, encoding="mono16", padding=0, size=None, changes=None, **times):
    """`samples` are stored as they are. `size` is for those that are not a row of pixels each."""
    rows = np.ascontiguousarray(samples).reshape(len(samples), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=0xA5)
    width, height = size or samples.shape[1::-1]
    fields = {"height": height, "width": width, "encoding": encoding, "step": rows.shape[1]}
    fields |= {"is_bigendian": int(samples.dtype.byteorder == ">"), "data": rows.ravel()}
    return Message(topic, "Image", fields | (changes or {}), **times)


def compressed(topic, format, content, **times):
    fields = {"format": format, "data": np.frombuffer(bytes(content), np.uint8)}
    return Message(topic, "CompressedImage", fields, **times)


def camera_info(topic, size, k, d, r=None, p=None, model="plumb_bob", binning=(0, 0), region=(0, 0, 0, 0)):
    """`region` is x, y, width and height."""
    r, p = np.eye(3) if r is None else r, np.c_[k, [0, 0, 0]] if p is None else p
    fields = {name: np.ravel(v).astype(float) for name, v in {"d": d, "k": k, "r": r, "p": p}.items()}
    fields |= {"width": size[0], "height": size[1], "distortion_model": model}
    fields |= {"binning_x": binning[0], "binning_y": binning[1], "roi": (*region[:2], region[3], region[2])}
    return Message(topic, "CameraInfo", fields)


def temperature(**times):
    return Message("/board/temperature", "Temperature", {"temperature": 20.0, "variance": 0.1}, **times)


def frame(camera, index, side=32):
    return np.random.default_rng([camera, index]).integers(0, 4096, (side - 8, side), np.uint16)


def stereo(indices, side=32):
    """The right camera is recorded later than the left's next frame, so only the stamps pair them."""
    messages = []
    for index in indices:
        stamp = START + index * STEP
        messages += [
            temperature(stamp=stamp),
            image("/stereo/left/image_raw", frame(0, index, side), stamp=stamp),
            image(
                "/stereo/right/image_raw", frame(1, index, side), stamp=stamp, logged=stamp + STEP * 3 // 2
            ),
        ]
    return sorted(messages, key=lambda message: message.time)


def write_mcap(path, messages, compression="NONE", encoding="cdr", **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as file:
        writer = mcap.Writer(
            file, compression=mcap.CompressionType[compression], **{"chunk_size": 4000} | options
        )
        writer.start()
        channels = {}
        for message in messages:
            if message.topic not in channels:
                name = message.type.replace("/msg", "") if encoding == "ros1" else message.type
                schema = writer.register_schema(name, "ros1msg" if encoding == "ros1" else "ros2msg", b"")
                channels[message.topic] = writer.register_channel(
                    message.topic, encoding.split("-")[0], schema
                )
            writer.add_message(
                channels[message.topic], message.time, message.serialised(encoding), message.time
            )
        writer.finish()
    return path


def fill(writer, messages, encoding):
    with writer:
        connections = {}
        for message in messages:
            if message.topic not in connections:
                types = store(encoding == "ros1")
                connections[message.topic] = writer.add_connection(
                    message.topic, message.type, typestore=types
                )
            writer.write(connections[message.topic], message.time, message.serialised(encoding))


def write_ros1(path, messages, compression=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 4000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    fill(writer, messages, "ros1")
    return path


def write_ros2(folder, messages, storage="SQLITE3", mode="NONE"):
    writer = rosbag2.Writer(folder, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    fill(writer, messages, "cdr")
    return folder


def write_stereo_drive(path, mosaics, k, d):
    """Both cameras see the same 12-bit mosaics, at 8 bits."""
    messages = []
    for side, baseline in ("left", 0), ("right", -40):
        size, p = mosaics[0].shape[::-1], np.c_[k, [baseline, 0, 0]]
        messages.append(camera_info(f"/stereo/{side}/camera_info", size, k, d, p=p))
        messages += [
            image(
                f"/stereo/{side}/image_raw",
                (mosaic >> 4).astype(np.uint8),
                "bayer_rggb8",
                stamp=START + i * STEP,
            )
            for i, mosaic in enumerate(mosaics)
        ]
    return write_mcap(path, sorted(messages, key=lambda message: message.time), "ZSTD")


BY_SET = "out/{cam}/{set}.npy"


def written(camera):
    """{set: samples} of a run with -o BY_SET"""
    return dict(sorted((int(path.stem), read_image(path)) for path in Path("out", camera).glob("*.npy")))


def indices_written(camera, among=40, side=32):
    """{set: the index of the stereo frame that it holds, or None}"""
    known = {frame(["left", "right"].index(camera), index, side).tobytes(): index for index in range(among)}
    return {number: known.get(samples.tobytes()) for number, samples in written(camera).items()}


def assert_whole(count):
    for camera in "left", "right":
        assert indices_written(camera) == {index: index for index in range(count)}
