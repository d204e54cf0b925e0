"""Rigs of known geometry, and their pictures of a board."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from boards import Board, Camera, pose, render
from images import write_image

CHESSBOARD = Board(7, 5, 0.04)
CHESSBOARD_OPTIONS = ("--board", "7x5", "--square", "40mm")


def camera(width, height, focal, D=(-0.2, 0.05, 0.001, -0.001), model="pinhole"):
    K = np.array([[focal, 0, width / 2 + 3], [0, focal + 1, height / 2 - 2], [0, 0, 1]])
    return Camera((width, height), K, D, model)


def standing(centre, rotation=(0, 0, 0)):
    """R and t of a camera at `centre`."""
    R = cv2.Rodrigues(np.array(rotation, float))[0]
    return R, -R @ centre


@dataclass(frozen=True, eq=False)
class BoardRig:
    """The board circles around `middle`, and is tilted another way each time."""

    cameras: tuple
    poses: tuple
    middle: tuple
    reach: tuple
    count: int = 12
    board: Board = CHESSBOARD

    def board_poses(self):
        for i in range(self.count):
            place, tilt = 2 * np.pi * i / self.count, 2.4 * i
            centre = np.multiply(self.reach, [np.cos(place), np.sin(place), np.cos(3 * place)]) + self.middle
            yield pose(self.board, centre, (0.5 * np.cos(tilt), 0.5 * np.sin(tilt), 0.15 * np.sin(i)))

    @cache  # noqa: B019, as the rigs are few
    def shots(self):
        """A stack of frames for each camera."""
        return [
            np.stack(
                [
                    render(self.board, own, R @ turn, R @ shift + t, noise=1, seed=i)
                    for i, (turn, shift) in enumerate(self.board_poses())
                ]
            )
            for own, (R, t) in zip(self.cameras, self.poses, strict=True)
        ]

    def write(self, *names, folder="shots"):
        for name, frames in zip(names, self.shots(), strict=True):
            for key, frame in enumerate(frames):
                write_image(f"{folder}/{name}/{key:02}.png", frame)


STEREO = BoardRig(
    (camera(320, 240, 280), camera(320, 240, 284)),
    (standing([0, 0, 0]), standing([0.1, 0.002, 0.003], [0.01, 0.12, 0.005])),
    middle=(0.01, 0, 0.7),
    reach=(0.18, 0.14, 0.04),
)
