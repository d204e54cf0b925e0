"""Semi-global matching as docs/stereo.md describes it, on whole arrays."""

import numpy as np
from scipy import sparse

NO_CENSUS = 0x6A5C93B4
WINDOW = [(y, x) for y in range(5) for x in range(7) if (y, x) not in ((0, 0), (2, 3), (4, 6))]
STEP, JUMP = 14, 36
MARGIN = 3
SUBPIXELS = 256


def census(image):
    gray = image.astype(np.float32)
    if gray.ndim == 3:
        gray = sum(gray[..., i] * np.float32(weight) for i, weight in enumerate((0.2126, 0.7152, 0.0722)))
    padded, (height, width) = np.pad(gray, ((2, 2), (3, 3)), "edge"), gray.shape
    around = np.array([padded[y : y + height, x : x + width] for y, x in WINDOW])
    words = np.tensordot(1 << np.arange(32), around < gray, 1)
    return np.where(np.isfinite(gray) & ((around < gray) | (around > gray)).any(0), words, NO_CENSUS)


def columns(words, first, count):
    x = np.arange(first, first + count)
    return np.where((x >= 0) & (x < words.shape[1]), words.take(x, 1, mode="clip"), NO_CENSUS)


def count_bits(words):
    return np.array([n.bit_count() for n in range(256)])[
        words.astype(np.uint32)[..., None].view(np.uint8)
    ].sum(-1)


def walk(costs):
    """Along the first axis."""
    path = costs.copy()
    for i in range(1, len(path)):
        before = path[i - 1] - path[i - 1].min(-1, keepdims=True)
        beside = np.pad(before, ((0, 0), (1, 1)), constant_values=JUMP)
        path[i] += np.minimum(np.minimum(before, JUMP), np.minimum(beside[:, :-2], beside[:, 2:]) + STEP)
    return path


def choose(costs):
    """Each pixel's slot, and whether it is clearly the best and the right pixel's choice too."""
    turned = costs.swapaxes(0, 1)
    sums = walk(costs) + walk(costs[::-1])[::-1] + (walk(turned) + walk(turned[::-1])[::-1]).swapaxes(0, 1)
    height, width, count = sums.shape
    slot = sums.argmin(2)
    rival = np.where(abs(np.arange(count) - slot[..., None]) > 1, sums, 9999).min(2)
    from_right = np.full((height, width + count, count), 9999)
    for j in range(count):
        from_right[:, j : j + width, j] = sums[..., j]
    returned = np.take_along_axis(from_right.argmin(2), np.arange(width) + slot, 1)
    return slot, (rival * 100 > sums.min(2) * 105) & (abs(returned - slot) <= 1)


def subpixel_offsets(left, right, slot):
    y, x = np.indices(slot.shape)
    window = [(np.clip(y + dy, 0, len(y) - 1), MARGIN + x + dx) for dy in (-2, 0, 2) for dx in range(-2, 3)]
    before, own, after = (
        sum(count_bits(left[v, u] ^ right[v, u + slot + i]) for v, u in window) for i in (-1, 0, 1)
    )
    share = (before - after) / np.maximum(2 * (np.maximum(before, after) - own), 2)
    return np.trunc(np.clip(share, -0.5, 0.5) * SUBPIXELS) / SUBPIXELS


def lower_median(values):
    padded = np.pad(np.pad(values, ((1, 1), (0, 0)), "edge"), ((0, 0), (1, 1)), constant_values=np.nan)
    around = np.sort(np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).reshape(*values.shape, 9))
    middle = (np.isfinite(around).sum(2, keepdims=True) - 1) // 2
    return np.where(np.isnan(values), np.nan, np.take_along_axis(around, middle, 2)[..., 0])


def without_speckles(values):
    pixels = np.arange(values.size).reshape(values.shape)
    down, across = (abs(np.diff(values, axis=axis)) <= 1 for axis in (0, 1))
    ends = np.r_[pixels[1:][down], pixels[:, 1:][across]], np.r_[pixels[:-1][down], pixels[:, :-1][across]]
    links = sparse.coo_array((np.ones(len(ends[0])), ends), (values.size, values.size))
    regions = sparse.csgraph.connected_components(links, directed=False)[1]
    return np.where((np.bincount(regions)[regions] >= 100).reshape(values.shape), values, np.nan)


def disparity(left_image, right_image, low=0, high=128):
    """Slot j stands for the disparity high - 1 - j. The paths run over rows padded to 32 pixels."""
    count, length = high - low, left_image.shape[1]
    width = length + -length % 32
    left = columns(census(left_image), -MARGIN, width + 2 * MARGIN)
    right = columns(census(right_image), 1 - high - MARGIN, width + count + 2 * MARGIN)
    y, x = np.indices((len(left), width))
    x += MARGIN
    slot, is_sure = choose(np.dstack([count_bits(left[y, x] ^ right[y, x + j]) for j in range(count)]))
    is_sure &= (left[y, x] != NO_CENSUS) & (right[y, x + slot] != NO_CENSUS)
    refined = np.clip(slot + subpixel_offsets(left, right, slot), 0, count - 1)
    return (high - 1 - without_speckles(lower_median(np.where(is_sure, refined, np.nan))))[:, :length]
