"""IDX files for tests, written from the format's description."""

import gzip
import struct

import numpy as np

FILES = ("train-images-idx3-ubyte", "t10k-images-idx3-ubyte")


def idx(images):
    return b"\0\0\x08\x03" + struct.pack(">III", *images.shape) + images.tobytes()


def noise(count, seed=0, side=28):
    return np.random.default_rng(seed).integers(0, 256, (count, side, side), dtype=np.uint8)


def put_images(home, seed=0, name="mnist"):
    """200 images where the dataset `name` is looked for: one file plain, and one gzipped."""
    folder, images = home / "images" / name, noise(200, seed)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / FILES[0]).write_bytes(idx(images[:150]))
    (folder / f"{FILES[1]}.gz").write_bytes(gzip.compress(idx(images[150:])))
    return images
