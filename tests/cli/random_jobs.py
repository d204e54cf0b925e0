"""A random rig and a random pipeline that fits it, both fixed by a seed."""

import numpy as np

import calibrations
import reference
from images import write_image
from reference.expressions import ACROSS_CAMERAS, PER_SAMPLE
from rigs import PATTERNS, Rig, dark_map, flat_map, random_camera

KINDS = ("mono", "mono", "rgb", "rgb", "five", *PATTERNS)
SENSORS = ((4095, np.uint16), (4095, np.uint16), (65535, np.uint16), (255, np.uint8), (20000, np.float32))
METHODS = ("mean", "median", "min", "max", "sum", "sigma")
MERGES = (*METHODS, "hdr", "blend", "blend", "grid", "bands", "math")
WARPS = ("undistort", "rectify", "warp", "remap")
MOVES = ("crop", "flip", "rotate", "bin", "resize", *WARPS)
STAGES = (
    *("black", "dark", "flat", "gain", "wb", "demosaic", "demosaic", "demosaic", "ccm", "gray", "gamma"),
    *("levels", "save", "lut", "colormap", "threshold", "mask", "expr", "average", "background"),
    *("defects", "blur", "median", "sharpen", *MOVES),
)
NOT_FOR_MOSAICS = ("ccm", "gray", "colormap", "resize", *WARPS)


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_side(rng, tile):
    """Tiny, within a tile, at a tile's edge, or over several tiles."""
    return int(
        rng.integers(*pick(rng, ((2, 7), (7, tile), (tile - 2, tile + 3), (2 * tile - 1, 3 * tile + 9))))
    )


def random_rig(rng, twins):
    """The first `twins` cameras share a size and a kind, so that they can be combined."""
    cameras = []
    for index in range(twins + rng.integers(0 if twins else 1, 5)):
        if index == 0 or index >= twins:
            layout = (random_side(rng, 128), random_side(rng, 64), pick(rng, KINDS))
        absent = pick(rng, (1, 3)) if rng.random() < 0.25 else None
        keys = [key for key in (1, 2, 3) if key != absent]
        cameras.append(random_camera(rng, f"c{index}", *layout, *pick(rng, SENSORS), keys=keys))
    return Rig(cameras)


class Chain:
    """Adds stages one by one, and follows a complete set through them to know what fits next."""

    def __init__(self, rng, rig):
        self.rng, self.frames, self.stages = rng, rig.frames(2), []

    def add(self, stage):
        self.stages.append(stage)
        self.frames = reference.apply_stage(stage, self.frames, list(self.frames))

    def numbers(self, low, high, count=1):
        return ",".join(f"{value:.3f}" for value in self.rng.uniform(low, high, count))

    def write_maps(self, name, chosen):
        path = f"maps/{len(self.stages)}-{{cam}}.tif"
        types = pick(self.rng, ((np.uint16,), (np.float32,), (np.uint16, np.float32)))
        for camera, frame in chosen.items():
            shape, dtype = frame.values.shape, pick(self.rng, types)
            is_dark = name == "dark"
            samples = (
                dark_map(self.rng, shape, frame.white, dtype) if is_dark else flat_map(self.rng, shape, dtype)
            )
            write_image(path.format(cam=camera), samples)
        return path

    def files(self, chosen, extension, write):
        """A file for each camera, from `write(path, size)`."""
        path = f"maps/{len(self.stages)}-{{cam}}.{extension}"
        for camera, frame in chosen.items():
            write(path.format(cam=camera), frame.size)
        return path

    def move_options(self, name, chosen):
        """Cameras of one size keep one size, so that they can still be merged."""
        rng = self.rng
        width, height = np.min([frame.size for frame in chosen.values()], axis=0)
        size = (random_side(rng, 64), random_side(rng, 32))
        resized = pick(rng, ("", "size={}x{}".format(*size)))

        def lens(path, size):
            turn = rng.uniform(-0.05, 0.05, 3) if name == "rectify" else None
            calibrations.write_lens(path, size, pick(rng, list(calibrations.LENSES)), turn=turn)

        def homography(path, size):
            calibrations.write_homography(path, calibrations.tilt(rng, size))

        if name == "crop":
            left, top = rng.integers(0, (width // 3 + 1, height // 3 + 1))
            return f"{left},{top},{width - left - width // 5},{height - top - height // 5}"
        if name == "bin":
            side = rng.integers(2, 5)
            return str(side) if min(width, height) >= 2 * side else None
        return {
            "flip": lambda: pick(rng, "hv"),
            "rotate": lambda: pick(rng, ("90", "180", "270")),
            "resize": lambda: "{}x{}".format(*size),
            "undistort": lambda: f"{self.files(chosen, 'json', lens)} frames=input {resized}",
            "rectify": lambda: f"{self.files(chosen, 'json', lens)} frames=input {resized}",
            "warp": lambda: f"{self.files(chosen, 'txt', homography)} {resized}",
            "remap": lambda: self.files(
                chosen, "npy", lambda path, old: calibrations.write_map(path, old, size)
            ),
        }[name]()

    def options(self, name, chosen):
        """The stage's options, or None if it fits none of the chosen cameras."""
        rng, frames = self.rng, chosen.values()
        white = min(frame.white for frame in frames)
        mosaic, rgb = any(frame.bayer for frame in frames), any(frame.is_rgb for frame in frames)
        mono = any(frame.channels == 1 for frame in frames)
        if not {"wb": mosaic or rgb, "demosaic": mosaic, "ccm": rgb, "gray": rgb, "colormap": mono}.get(
            name, True
        ):
            return None
        if name in MOVES:
            return self.move_options(name, chosen)
        one = pick(rng, list(chosen))
        if name in ("dark", "flat"):
            return self.write_maps(name, chosen)
        if name == "mask":
            return self.files(
                chosen, "png", lambda path, size: calibrations.write_mask(path, rng, size[::-1])
            )
        if name == "defects":
            listed = self.files(chosen, "csv", lambda path, size: calibrations.write_defects(path, rng, size))
            return pick(rng, (listed, "", "margin=0.001"))
        if name == "lut":
            kinds = ["curve", *["colours", "cube1"] * (mosaic or rgb), *["cube3"] * (rgb and not mosaic)]
            return calibrations.write_lut(f"maps/{len(self.stages)}", rng, pick(rng, kinds))
        if name == "gray":
            return ""
        if name == "save":
            return f"out/saved{len(self.stages)}/{{cam}}/{{frame}}.tif depth={pick(rng, ('8', '16', 'f32'))}"
        if name == "levels":
            more = ("", f"to={pick(rng, (1000, 4095))}", f"white@{one}={0.9 * chosen[one].white:.2f}")
            return f"black={self.numbers(0, 0.05 * white)} {pick(rng, more)}"
        black_count = pick(rng, (1, 4)) if mosaic or rgb else 1
        value = {
            "black": lambda: self.numbers(0, 0.06 * white, black_count),
            "gain": lambda: self.numbers(0.4, 1.6),
            "wb": lambda: pick(rng, (self.numbers(0.8, 2.2, 3), "auto")),
            "demosaic": lambda: pick(rng, ("malvar", "best", "bilinear")),
            "ccm": lambda: self.numbers(-0.3, 0.9, 9),
            "gamma": lambda: pick(rng, ("srgb", "srgb", "2.2", "0.7")),
            "colormap": lambda: pick(rng, ("gray", "cubehelix")),
            "threshold": lambda: self.numbers(0.2 * white, 0.6 * white),
            "expr": lambda: f'"{pick(rng, list(PER_SAMPLE))}"',
            "average": lambda: rng.integers(1, 4),
            "background": lambda: self.numbers(0.05, 0.9),
            "blur": lambda: self.numbers(0.3, 2.5),
            "median": lambda: pick(rng, "35"),
            "sharpen": lambda: self.numbers(0.2, 1.5),
        }[name]
        return f"{value()} value@{one}={value()}" if rng.random() < 0.4 else value()

    def add_random(self, count):
        wanted = len(self.stages) + count
        while len(self.stages) < wanted:
            name = pick(self.rng, STAGES)
            share = pick(self.rng, (1, 1, 1, 0.6))
            chosen = {
                camera: frame
                for camera, frame in self.frames.items()
                if self.rng.random() < share and not (frame.bayer and name in NOT_FOR_MOSAICS)
            }
            if chosen and (options := self.options(name, chosen)) is not None:
                self.add(f"{name} {options} {self.only(chosen)}".strip())

    def only(self, cameras):
        return f"only={','.join(cameras)}" if len(cameras) < len(self.frames) else ""

    def add_merge(self, cameras, method):
        layouts = [(self.frames[camera].values.shape, self.frames[camera].bayer) for camera in cameras]
        alike = [camera for camera, layout in zip(cameras, layouts, strict=True) if layout == layouts[0]]
        first = self.frames[alike[0]]
        if method == "math" and len(alike) > 1:
            text = pick(self.rng, list(ACROSS_CAMERAS)[1:]).format(f"{{{alike[-1]}}}", f"{{{alike[0]}}}")
            self.add(f'math "{text}" range=0,{first.white:.2f}')
            return
        stage = {
            "hdr": f"hdr {self.numbers(1, 8, len(alike))}",
            "blend": "blend",
            "grid": "grid",
            "bands": "bands" if first.channels == 1 and not first.bayer else "grid columns=2",
            "math": "combine mean",
        }.get(method, f"combine {method}")
        self.add(f"{stage} {self.only(alike)}".strip())


def random_job(seed):
    """(rig, pipeline). Every third job merges some of its cameras."""
    rng = np.random.default_rng(seed)
    twins = int(rng.integers(2, 7)) if seed % 3 == 2 else 0
    rig = random_rig(rng, twins)
    chain = Chain(rng, rig)
    if twins:
        chain.add_random(rng.integers(0, 4))
        chain.add_merge(rig.names[:twins], MERGES[seed // 3 * 5 % len(MERGES)])
    chain.add_random(rng.integers(0, 4) if twins else rng.integers(3, 9))
    pipeline = " | ".join(chain.stages)
    print(f"rigpipe run {' '.join(rig.arguments)} -p '{pipeline}'")  # shown when a test fails
    return rig, pipeline
