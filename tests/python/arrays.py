"""Test arrays, and wrappers that offer the package only one array protocol."""

from pathlib import Path

import numpy as np

VIEWS = {
    "whole": lambda a: a,
    "unaligned": lambda a: a[:, 1:],
    "aligned width, unaligned start": lambda a: a.reshape(-1)[1 : 1 + 4 * 32].reshape(4, 32),
    "strided": lambda a: a[::2, ::3],
    "transposed": lambda a: a.T,
    "planar": lambda a: a.reshape(3, 4, 64).swapaxes(0, 2),
    "one pixel": lambda a: a[3:4, 5:6],
}
REVERSED = {"reversed": lambda a: a[::-1, ::-1], "mirrored": lambda a: a[:, ::-2]}


def noise(shape=(12, 64), dtype=np.uint16, seed=0):
    return np.random.default_rng(seed).integers(0, 128 if dtype == np.uint8 else 4096, shape).astype(dtype)


def write_rig(sets, cameras=("left", "right")):
    """Set N holds N + 1 everywhere in the first camera, and 100 more in the second."""
    for index, camera in enumerate(cameras):
        Path("rig", camera).mkdir(parents=True)
        for number in range(sets):
            np.save(f"rig/{camera}/{number}.npy", np.full((5, 7), number + 1 + 100 * index, np.uint16))
    return "rig"


class OnlyDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class OldDLPack(OnlyDLPack):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


class OnlyInterface:
    def __init__(self, array, interface=None):
        self.array = array
        self.__cuda_array_interface__ = interface or array.__cuda_array_interface__
