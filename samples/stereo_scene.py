"""Renders the sample stereo pair: stereo/left/0001.jpg, stereo/right/0001.jpg and stereo/rig.yaml.

build/venv/bin/python samples/stereo_scene.py [FOLDER]

Lengths are metres from the left camera, with x to the right, y down and z ahead.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation

Array = NDArray[np.float64]
Triple = tuple[float, float, float]

SEED = 19
WIDTH, HEIGHT = 512, 384
SUPERSAMPLING = 3
TO_LIGHT = np.array([-0.45, -0.75, -0.48])
# Turns the left camera's coordinates into the room's, whose floor is level.
TO_ROOM = Rotation.from_euler("xy", (-14, 12), degrees=True)


@dataclass(frozen=True)
class Camera:
    name: str
    focal: float
    centre: tuple[float, float]
    k1: float
    turn: Triple  # a rotation vector, from the rig to the camera
    position: Triple
    exposure: float

    def rays(self) -> Array:
        y, x = (np.indices((HEIGHT * SUPERSAMPLING, WIDTH * SUPERSAMPLING)) + 0.5) / SUPERSAMPLING - 0.5
        seen = (np.column_stack([x.ravel(), y.ravel()]) - self.centre) / self.focal
        ideal = seen
        for _ in range(20):
            ideal = seen / (1 + self.k1 * (ideal**2).sum(1, keepdims=True))
        return np.column_stack([ideal, np.ones(len(ideal))]) @ self.rotation()

    def rotation(self) -> Array:
        return np.array(Rotation.from_rotvec(self.turn).as_matrix())

    def describe(self) -> str:
        return (
            f"  - name: {self.name}\n    size: [{WIDTH}, {HEIGHT}]\n    model: pinhole\n"
            f"    K: {[self.focal, 0, self.centre[0], 0, self.focal, self.centre[1], 0, 0, 1]}\n"
            f"    D: {[self.k1, 0, 0, 0, 0]}\n"
            f"    R: {self.rotation().ravel().round(8).tolist()}\n"
            f"    t: {(0 - self.rotation() @ self.position).round(8).tolist()}\n"
        )


@dataclass(frozen=True)
class Ball:
    centre: Triple
    radius: float
    colour: Triple

    def hit(self, origin: Array, rays: Array) -> tuple[Array, Array]:
        """How many of its lengths each ray goes until it hits, or infinity; and the normal there."""
        away = origin - self.centre
        square, half = (rays**2).sum(1), rays @ away
        rest = half**2 - square * (away @ away - self.radius**2)
        steps = (-half - np.sqrt(abs(rest))) / square
        return np.where(rest > 0, steps, np.inf), (away + steps[:, None] * rays) / self.radius


@dataclass(frozen=True)
class Box:
    low: Triple
    high: Triple
    colour: Triple

    def hit(self, origin: Array, rays: Array) -> tuple[Array, Array]:
        near, far = np.sort([(self.low - origin) / rays, (self.high - origin) / rays], axis=0)
        steps = near.max(1)
        normals = -np.sign(rays) * np.eye(3)[near.argmax(1)]
        return np.where((steps > 0) & (steps < far.min(1)), steps, np.inf), normals


CAMERAS = (
    Camera("left", 452.0, (257.3, 189.6), -0.11, (0, 0, 0), (0, 0, 0), exposure=1.0),
    Camera(
        "right", 455.5, (252.1, 194.2), -0.10, (0.009, 0.016, -0.007), (0.12, 0.001, -0.002), exposure=0.9
    ),
)
THINGS: tuple[Ball | Box, ...] = (
    Box((-9, 0.8, -1), (9, 1, 9), (0.62, 0.5, 0.36)),
    Box((-9, -9, 4), (9, 1, 9), (0.6, 0.68, 0.74)),
    Box((2.3, -9, -1), (9, 1, 9), (0.8, 0.76, 0.62)),
    Box((-0.55, 0.25, 2.2), (0.05, 0.8, 2.8), (0.25, 0.42, 0.8)),
    Box((1.15, -0.6, 2.9), (1.5, 0.8, 3.25), (0.3, 0.62, 0.35)),
    Ball((-0.25, 0.03, 2.5), 0.22, (0.95, 0.75, 0.15)),
    Ball((0.6, 0.52, 1.55), 0.28, (0.85, 0.22, 0.18)),
)


def trace(position: Triple, rays: Array) -> tuple[Array, Array, Array]:
    """For rays of the rig: how many of their lengths they go, their points in the room, and the colours."""
    origin, rays = TO_ROOM.apply(position), TO_ROOM.apply(rays)
    nearest, colours = np.full(len(rays), np.inf), np.zeros(rays.shape)
    for thing in THINGS:
        steps, normals = thing.hit(origin, rays)
        nearer = steps < nearest
        nearest[nearer] = steps[nearer]
        colours[nearer] = np.outer(0.4 + 0.6 * np.maximum(normals[nearer] @ TO_LIGHT, 0), thing.colour)
    return nearest, origin + nearest[:, None] * rays, colours


def render(camera: Camera, grain: Array, rng: np.random.Generator) -> NDArray[np.uint8]:
    _, points, colours = trace(camera.position, camera.rays())
    layers = [
        ndimage.map_coordinates(grain, points.T / size, order=1, mode="grid-wrap")
        for size in (0.012, 0.03, 0.1)
    ]
    light = colours * (0.3 + 1.4 * np.mean(layers, axis=0))[:, None] * camera.exposure
    light = light.reshape(HEIGHT, SUPERSAMPLING, WIDTH, SUPERSAMPLING, 3).mean((1, 3))
    return np.array(np.clip(rng.normal(255 * light ** (1 / 2.2), 1), 0, 255).round(), np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description="Renders the sample stereo pair.")
    parser.add_argument("folder", type=Path, nargs="?", default=Path(__file__).parent / "stereo")
    folder = parser.parse_args().folder
    rng = np.random.default_rng(SEED)
    grain = rng.random((64, 64, 64))
    for camera in CAMERAS:
        (folder / camera.name).mkdir(parents=True, exist_ok=True)
        Image.fromarray(render(camera, grain, rng)).save(folder / camera.name / "0001.jpg", quality=92)
    (folder / "rig.yaml").write_text("rigpipe_format: 1\ncameras:\n" + "".join(map(Camera.describe, CAMERAS)))


if __name__ == "__main__":
    main()
