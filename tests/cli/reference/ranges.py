"""Stages that measure whole frames before they change them."""

import numpy as np


def normalize(frame, together, low="0", high="100", shared="0"):
    """`together` has all of the frames that the stage is for."""
    samples = np.concatenate([one.values.ravel() for one in (together if shared == "1" else [frame])])
    finite = samples[np.isfinite(samples)]
    black, white = np.percentile(finite, [float(low), float(high)]) if finite.size else (0, 0)
    if black == white:
        return frame.holding(np.where(np.isnan(frame.values), np.nan, 0))
    return frame.holding((frame.values - black) * frame.white / (white - black))


STAGES = (normalize,)
