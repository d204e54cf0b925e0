"""Rigs of known geometry, and what their cameras see: particles in a volume, and a sky all round."""

import json

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from calibrations import LENSES, write_text
from reference.rigs import pixels_of


def posed_camera(name, size, focal, kind, turn, position=(0, 0, 0)):
    """`turn` leads from the camera's coordinates to the rig's."""
    model, coefficients = LENSES[kind]
    rotation = turn.inv().as_matrix()
    return {
        "name": name,
        "size": list(size),
        "model": model,
        "K": [focal, 0, 0.51 * size[0], 0, 1.01 * focal, 0.49 * size[1], 0, 0, 1],
        "D": coefficients,
        "R": rotation.ravel().tolist(),
        "t": (-rotation @ position).tolist(),
    }


def write_rig(cameras, path="rig.yaml"):
    return write_text(path, json.dumps({"rigpipe_format": 1, "cameras": cameras}))


def cameras_looking_in(angles, side, kinds=("four", "five", "eight", "fisheye")):
    """From 3 m away, at the cube of 1 m around the origin. An angle is a yaw and a pitch in degrees."""
    turns = Rotation.from_euler("YX", angles, degrees=True)
    return [
        posed_camera(f"cam{i}", (side, side), 1.7 * side, kinds[i % len(kinds)], turn, turn.apply([0, 0, -3]))
        for i, turn in enumerate(turns)
    ]


def seen_by(camera, points):
    position = -np.reshape(camera["R"], (3, 3)).T @ camera["t"]
    return np.column_stack(pixels_of(camera, points - position))


def draw_particles(size, centres):
    """Each covers 2x2 pixels, weighted so that its centroid is exact."""
    image = np.zeros(size[::-1])
    centres = centres[((centres >= 0) & (centres < np.subtract(size, 1))).all(axis=1)]
    corners, shares = np.divmod(centres, 1)
    for offset in np.ndindex(2, 2):
        x, y = (corners + offset).astype(int).T
        np.add.at(image, (y, x), 20000 * np.where(offset, shares, 1 - shares).prod(axis=1))
    return np.rint(image).astype(np.uint16)


def cameras_looking_out(count, size, focal, kind):
    """A ring, slightly askew. With an even count, one camera looks across the panorama's ends."""
    angles = [(360 * i / count + 7, 3 - 2 * i, i) for i in range(count)]
    turns = Rotation.from_euler("YXZ", angles, degrees=True)
    return [posed_camera(f"cam{i}", size, focal, kind, turn) for i, turn in enumerate(turns)]


def sky(rays):
    """Smooth RGB, within 500 to 2500."""
    unit = rays / np.linalg.norm(rays, axis=-1, keepdims=True)
    return 1500 + 1000 * np.sin(unit @ [[3, -2, 1], [1, 2, -3], [2, 1, 3]] + [0, 1, 2])


def sky_seen_by(camera):
    """For a pinhole, by OpenCV's inverse of the lens."""
    pixels = np.dstack(np.indices(camera["size"][::-1])[::-1]).astype(float)
    plane = cv2.undistortPoints(
        pixels.reshape(-1, 1, 2), np.reshape(camera["K"], (3, 3)), np.array(camera["D"])
    )
    rays = np.dstack([plane.reshape(pixels.shape), np.ones(pixels.shape[:2])])
    return sky(rays @ np.reshape(camera["R"], (3, 3)))
