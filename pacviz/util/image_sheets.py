"""Many small grey images tiled into one picture, and that picture as a PNG."""

import base64
import io
import math

import numpy as np

from pacviz.util.arrays import Bytes

_GAP, _GAP_GREY = 2, 110


def sheet(images: Bytes, across: int) -> Bytes:
    """Tile square images into one picture, with `across` tiles in each row.

    `images` has the shape (count, pixels), or (count, group, pixels) to put a group side by side in a tile.
    """
    count, side = len(images), math.isqrt(images.shape[-1])
    tiles = images.reshape(count, -1, side, side).transpose(0, 2, 1, 3).reshape(count, side, -1)
    padding = ((0, -count % across), (0, _GAP), (0, _GAP))
    tiles = np.pad(tiles, padding, constant_values=_GAP_GREY)
    rows = tiles.reshape(-1, across, *tiles.shape[1:]).transpose(0, 2, 1, 3)
    return rows.reshape(-1, across * tiles.shape[2])[:-_GAP, :-_GAP]


def png(picture: Bytes) -> bytes:
    """Encode a grey or a colour picture as a PNG file."""
    from PIL import Image

    Image.fromarray(picture).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def tiled_png(images: Bytes) -> bytes:
    """Tile images into a picture that is about square, and encode it as a PNG file."""
    return png(sheet(images, math.ceil(math.sqrt(len(images)))))


def data_uri(picture: Bytes) -> str:
    """Encode a grey or a colour picture as a `data:` URL, for use in a page or a figure."""
    return f"data:image/png;base64,{base64.b64encode(png(picture)).decode()}"
