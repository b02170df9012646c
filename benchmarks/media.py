"""Importing and launching a study of 2,000 images, at two sizes of image, by command on SQLite.

The images are JPEGs of noise, which do not shrink. Times include the command's start.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.servers import MANAGE, Lab

SIDES = {"small": 224, "large": 800}
CONDITIONS = ("plain", "heat")


def write_study(folder: Path, images: int, side: int) -> int:
    """Returns the images' bytes. No two are alike."""
    chance, rows, total = np.random.default_rng(0), ["item,condition,output"], 0
    pixels = chance.integers(256, size=(side, side, 3), dtype=np.uint8)
    for number in range(images):
        pixels[:16, :16] = chance.integers(256, size=(16, 16, 3))
        saved = io.BytesIO()
        Image.fromarray(pixels).save(saved, "JPEG", quality=85, comment=f"Image {number}")
        total += (folder / f"{number}.jpg").write_bytes(saved.getvalue())
        rows.append(f"{number // 2},{CONDITIONS[number % 2]},{number}.jpg")
    (folder / "stimuli.csv").write_text("\n".join(rows))
    return total


def measure(images: int, side: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        total, lab = write_study(folder, images, side), Lab(folder, embedded=True)
        lab.run("migrate")
        create = ["study", "create", "--stimuli", str(folder / "stimuli.csv"), "--launch"]
        started = time.monotonic()
        command = subprocess.Popen([*MANAGE, *create], env=lab.env, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(command.pid, 0)
        seconds = time.monotonic() - started
        if status:
            sys.exit("The study was not launched.")
        return {
            "images": sum(path.is_file() for path in (folder / "home/files").rglob("*")),
            "megabytes": round(total / 1e6),
            "seconds": round(seconds, 1),
            "processor_seconds": round(usage.ru_utime + usage.ru_stime, 1),
            "peak_memory_megabytes": round(usage.ru_maxrss * 1024 / 1e6),  # Linux counts KiB.
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=2000)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    result = {name: measure(options.images, side) for name, side in SIDES.items()}
    lines = (f"{name}: {value}" for name, value in result.items())
    print(json.dumps(result, indent=2) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
