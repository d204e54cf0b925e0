"""Takes each PNG from one folder to another, less a black level, with OpenCV's defaults, on all cores.

OpenCV releases Python's lock in these calls, so a thread for each core keeps them all busy.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2


def convert(source: Path, target: Path, black: Any) -> None:
    image = cv2.imread(str(source), cv2.IMREAD_UNCHANGED)
    target.parent.mkdir(parents=True, exist_ok=True)
    if image is None or not cv2.imwrite(str(target), cv2.subtract(image, black, dst=image)):
        raise OSError(f"cannot convert {source} to {target}")


def main() -> None:
    source, target, black = Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3])
    cv2.setNumThreads(1)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(
            pool.map(
                lambda path: convert(path, target / path.relative_to(source), black), source.glob("*/*.png")
            )
        )


if __name__ == "__main__":
    main()
