"""`triangulate` gives its points to a caller as other stages give their lists."""

import numpy as np

from products import import_package
from scenes import cameras_looking_in, draw_particles, seen_by, write_rig

rigpipe = import_package()


def test_each_set_keeps_its_own_points_and_options():
    cameras = cameras_looking_in([(-20, 0), (20, 0), (0, 20)], 200)
    pipeline = rigpipe.Pipeline(f"spots threshold=0 | triangulate {write_rig(cameras)}")

    def submit(point, drift=0):
        centres = [seen_by(one, np.array([point])) + drift * (one is cameras[2]) for one in cameras]
        return pipeline({f"cam{i}": draw_particles((200, 200), at) for i, at in enumerate(centres)})

    for point in np.random.default_rng(1).uniform(-0.4, 0.4, (12, 3)):
        (found,) = submit(point).lists["points"]["combined"]
        np.testing.assert_allclose(found.tolist(), [*point, 0, 3], atol=1e-3)
    tolerant = submit([0, 0, 0], drift=1)
    pipeline.change("triangulate", tolerance=0.1)
    assert len(submit([0, 0, 0], drift=1).lists["points"]["combined"]) == 0
    assert len(tolerant.lists["points"]["combined"]) == 1
