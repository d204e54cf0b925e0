"""Renders chessboards and ChArUco boards through a known lens and pose. The lens models are OpenCV's."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.interpolate import RectBivariateSpline
from scipy.ndimage import map_coordinates


def opencv_dictionary(name):
    return cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{name.upper()}"))


@dataclass(frozen=True)
class Board:
    """Corner 0 is the origin. Seen from the front, x runs right and y down. The first square is black."""

    columns: int  # of inner corners
    rows: int
    square: float
    marker: float = 0
    dictionary: str = ""
    legacy: bool = False  # OpenCV's layout before 4.6, where an even number of rows starts with white
    margin: float = 0.7  # of white paper, in squares

    @classmethod
    def charuco(cls, columns, rows, square, marker, dictionary, **options):
        """Counted in squares."""
        return cls(columns - 1, rows - 1, square, marker, dictionary, **options)

    def corners(self):
        """By id, as rows of x, y, z."""
        row, column = np.divmod(np.arange(self.columns * self.rows), self.columns)
        return np.stack([column, row, 0 * row], 1) * self.square

    @cached_property
    def print(self):
        """The edges of the print's even patches along x and y, in squares, and the patches' brightness."""
        dictionary = self.marker and opencv_dictionary(self.dictionary)
        cuts = np.zeros(1)
        if self.marker:
            across = np.linspace(-0.5, 0.5, dictionary.markerSize + 3)
            cuts = np.r_[0, 0.5 + across * self.marker / self.square]
        step = len(cuts)
        white = np.indices((self.rows + 1, self.columns + 1)).sum(0) % 2 != (self.legacy and self.rows % 2)
        patches = np.kron(white, np.ones((step, step)))
        for number, (y, x) in enumerate(np.argwhere(white) * step if self.marker else []):
            marker = dictionary.generateImageMarker(number, step - 2)
            patches[y + 1 : y + step - 1, x + 1 : x + step - 1] = marker / 255
        xs, ys = (
            np.r_[
                -1 - self.margin, np.add.outer(np.arange(-1, count), cuts).ravel(), count, count + self.margin
            ]
            for count in (self.columns, self.rows)
        )
        return xs, ys, np.pad(patches, 1, constant_values=1)


@dataclass(frozen=True, eq=False)
class Camera:
    size: tuple  # width, height
    K: np.ndarray
    D: tuple = ()
    model: str = "pinhole"  # or rational, fisheye

    def _matrix(self):
        return np.reshape(self.K, (3, 3)).astype(float)

    def _coefficients(self):
        return np.r_[self.D, np.zeros(8 - len(self.D))]

    def _radius(self, angle):
        """The distorted distance from the axis, without the tangential terms."""
        d = self._coefficients()
        if self.model == "fisheye":
            return angle * np.polyval([*d[3::-1], 1], angle**2)
        r = np.tan(angle)
        return r * np.polyval([d[4], d[1], d[0], 1], r**2) / np.polyval([*d[:4:-1], 1], r**2)

    def _tangential(self, angle, bearing):
        if self.model == "fisheye":
            return 0
        p1, p2 = self._coefficients()[2:4]
        z = np.tan(angle) * bearing
        x, y, r2 = z.real, z.imag, abs(z) ** 2
        return 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + 1j * (p1 * (r2 + 2 * y * y) + 2 * p2 * x * y)

    @cached_property
    def _angles(self):
        """From the axis, as far as the lens maps them one to one."""
        angles = np.linspace(0, 2.4 if self.model == "fisheye" else 1.4, 8000)
        return angles[: np.argmin(np.r_[np.diff(self._radius(angles)) > 0, False]) + 1]

    def project(self, points):
        """Pixels of points in the camera's frame; NaN for those outside the lens's field."""
        side = points[:, 0] + 1j * points[:, 1]
        angle, bearing = np.arctan2(abs(side), points[:, 2]), np.exp(1j * np.angle(side))
        angle[angle > self._angles[-1]] = np.nan
        with np.errstate(invalid="ignore"):
            z = self._radius(angle) * bearing + self._tangential(angle, bearing)
        return np.stack([z.real, z.imag, np.ones(len(z))], 1) @ self._matrix()[:2].T

    def unproject(self, x, y):
        """Unit rays, as x, y and z along the first axis."""
        u, v, _ = np.tensordot(np.linalg.inv(self._matrix()), [x, y, np.ones_like(x)], 1)
        shift, radii = 0, self._radius(self._angles)
        for _ in range(8):
            z = u + 1j * v - shift
            angle, bearing = np.interp(abs(z), radii, self._angles), np.exp(1j * np.angle(z))
            shift = self._tangential(angle, bearing)
        return np.stack([np.sin(angle) * bearing.real, np.sin(angle) * bearing.imag, np.cos(angle)])

    @cached_property
    def _ray_splines(self):
        xs, ys = (np.linspace(0, side - 1, 100) for side in self.size)
        return [RectBivariateSpline(ys, xs, part) for part in self.unproject(*np.meshgrid(xs, ys))]

    def rays(self, xs, ys):
        """`unproject` over a grid of pixels, but fast."""
        return np.stack([spline(ys, xs) for spline in self._ray_splines])


def pose(board, centre, rotation=(0, 0, 0)):
    """R and t that turn the board by a rotation vector, and put its middle at `centre`."""
    R = cv2.Rodrigues(np.array(rotation, float))[0]
    return R, np.array(centre, float) - R @ board.corners().mean(0)


def _covered_box(board, camera, R, t):
    xs, ys, _ = board.print
    x, y = np.meshgrid(np.linspace(xs[0], xs[-1], 40), np.linspace(ys[0], ys[-1], 40))
    pixels = camera.project(np.stack([x, y, 0 * x], -1).reshape(-1, 3) * board.square @ R.T + t)
    seen = pixels[np.isfinite(pixels[:, 0])]
    if not len(seen):
        return np.zeros(2, int), np.zeros(2, int)
    low, high = (seen.min(0) - 3, seen.max(0) + 4) if len(seen) == len(pixels) else ((0, 0), camera.size)
    return np.clip(low, 0, camera.size).astype(int), np.clip(high, 0, camera.size).astype(int)


def _footprint_means(board, u, v):
    """How much of each pixel the paper covers, and how much its white does, from a summed-area table."""
    xs, ys, patches = board.print
    table = np.pad((patches * np.outer(np.diff(ys), np.diff(xs))).cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    width, height = (np.hypot(*np.gradient(place)) + 1e-6 for place in (u, v))
    spans = [np.clip([c - s / 2, c + s / 2], e[0], e[-1]) for c, s, e in ((u, width, xs), (v, height, ys))]
    paper = (spans[0][1] - spans[0][0]) * (spans[1][1] - spans[1][0])
    on = paper > 0
    left, right = np.interp(spans[0][:, on], xs, np.arange(len(xs)))
    top, bottom = np.interp(spans[1][:, on], ys, np.arange(len(ys)))
    sums = map_coordinates(table, [[bottom, top, top, bottom], [right, left, right, left]], order=1)
    white = np.zeros_like(paper)
    white[on] = sums[0] + sums[1] - sums[2] - sums[3]
    return paper / (width * height), white / (width * height)


def render(
    board,
    camera,
    R,
    t,
    *,
    black=30,
    white=220,
    background=110,
    blur=0.7,
    noise=0,
    light=1,
    seed=0,
    dtype=np.uint8,
):
    """The board at x_camera = R x_board + t. From behind, its print shows through.

    `background` and `light` are numbers or images. `blur` and `noise` are standard deviations.
    """
    image = np.empty(camera.size[::-1], np.float32)
    image[:] = background
    (left, top), (right, bottom) = _covered_box(board, camera, R, t)
    if right - left > 1 and bottom - top > 1:
        eye = -R.T @ t / board.square
        rays = np.tensordot(R.T, camera.rays(np.arange(left, right), np.arange(top, bottom)), 1)
        reach = -eye[2] / rays[2]
        paper, lit = _footprint_means(board, eye[0] + reach * rays[0], eye[1] + reach * rays[1])
        in_front = cv2.erode((reach > 0).astype(np.uint8), np.ones((3, 3), np.uint8))
        box = image[top:bottom, left:right]
        box += in_front * (paper * (black - box) + lit * (white - black))
    image *= light
    if blur:
        image = cv2.GaussianBlur(image, (0, 0), blur)
    if noise:
        image += noise * np.random.default_rng(seed).standard_normal(image.shape, np.float32)
    if np.issubdtype(dtype, np.integer):
        image = np.clip(np.rint(image), 0, np.iinfo(dtype).max)
    return image.astype(dtype)
