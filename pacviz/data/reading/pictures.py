"""Reading pictures of one size from an array, a tensor, a list, a .npy file, a folder or a zip archive.

Pictures are read a few at a time, so that a large collection is never all in memory as floats.
"""

import io
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from tokenize import TokenError
from typing import IO, Any, Literal
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
from numpy.typing import NDArray

from pacviz.data.reading.limits import MOST_MEGABYTES, check_bytes
from pacviz.data.reading.source import errors_about
from pacviz.data.reading.typed import load_npy, npy_header
from pacviz.util.arrays import Bytes, Indices, as_array
from pacviz.util.errors import InputError

Shape = tuple[int, int, int]  # Height, width and channels.
Batch = NDArray[np.float32]  # Pictures with values in [0, 1], of the shape (count, height, width, channels).
Layout = Literal["no channels", "channels last", "channels first"]

_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".bmp": "BMP", ".gif": "GIF", ".webp": "WEBP"}
_FORMATS |= {".tif": "TIFF", ".tiff": "TIFF"}
_GREY_MODES = ("1", "L", "LA", "I;16")
_MOST_PIXELS = 4096**2
_FILES_SAMPLED = 50  # So many files are opened to see whether a collection has colour.
_ROUND_OFF, _SINGLE_PRECISION = 1e-3, 1e-6
_LEAST_BYTE_SCALE = 16  # Fractions up to this value are more likely a stray [0, 1] than very dark bytes.


@dataclass(frozen=True)
class Pictures:
    """A collection of pictures of one shape. `layout`, `dtype` and `white` say how the user held them."""

    name: str  # It starts each error message.
    count: int
    shape: Shape
    load: Callable[[Indices], NDArray[Any]]  # Returns the pictures at these positions, with channels last.
    layout: Layout
    dtype: np.dtype[Any]
    white: int  # 1 or 255.
    origin: bytes | None = None  # The uploaded file that they come from.

    def __len__(self) -> int:
        return self.count

    def take(self, places: Indices, shape: Shape) -> Batch:
        """Return the pictures at these positions. Grey ones may be stored with one channel or with three."""
        with errors_about(self.name):
            self.check_shape(shape)
            batch = np.clip(self.load(places).astype(np.float32) / np.float32(self.white), 0, 1)
            if shape[2] < batch.shape[3] and (batch != batch[..., :1]).any():
                raise InputError("these pictures have colour, and the real ones are grey")
        return np.broadcast_to(batch[..., : shape[2]], (len(batch), *shape))

    def check_shape(self, shape: Shape) -> None:
        """Refuse these pictures unless they can be compared with real ones of this shape."""
        if self.shape[:2] != shape[:2] or (self.shape[2] != shape[2] and {self.shape[2], shape[2]} != {1, 3}):
            raise InputError(
                f"{self.name}: these pictures are {size_text(self.shape)}, and the real ones are "
                f"{size_text(shape)}; resize them to one size"
            )

    def as_held(self, batch: Batch) -> NDArray[Any]:
        """Convert any pictures of this shape to the layout and the scale of this collection.

        They get its type too, unless that type would round them. They then stay floats.
        """
        scaled = batch * np.float32(self.white)
        held = (scaled if self.dtype.kind == "f" else np.rint(scaled)).astype(self.dtype)
        if np.abs(held - scaled).max(initial=0) > _SINGLE_PRECISION * self.white:
            held = scaled
        if self.layout == "channels first":
            return np.ascontiguousarray(held.transpose(0, 3, 1, 2))
        return held[..., 0] if self.layout == "no channels" else held


def size_text(shape: Shape) -> str:
    """Describe a shape, as in "28 × 28" or "32 × 32 with 3 channels"."""
    return f"{shape[0]} × {shape[1]}" + (f" with {shape[2]} channels" if shape[2] > 1 else "")


def open_pictures(given: Any, name: str) -> Pictures | None:
    """Open a collection of pictures, or return None if `given` is something else, such as a table.

    Error messages call pictures in memory by `name`.
    """
    if isinstance(given, Pictures):
        return given
    if isinstance(given, str | os.PathLike):
        with errors_about(str(path := Path(given))):
            try:
                return _at_path(path)
            except OSError as error:
                raise InputError(f"cannot be read ({error.strerror})") from None
    with errors_about(name):
        array = stacked(given)
        return None if array is None else of_array(array, name)


def pictures_in_upload(content: bytes, name: str, most_megabytes: int) -> Pictures | None:
    """Open an uploaded .npy file or zip archive of pictures, or return None if it holds something else."""
    with errors_about(name):
        if content.startswith(b"\x93NUMPY"):
            return of_array(load_npy(content), name, content) if len(npy_header(content)[0]) > 2 else None
        found = _in_archive(io.BytesIO(content), name, content, most_megabytes)
        if found:
            check_bytes(found.count * math.prod(found.shape), most_megabytes, " unpacked")
        return found


def stacked(given: Any) -> NDArray[Any] | None:
    """Return rows in memory as one array if each row has two or more dimensions, and otherwise None."""
    if isinstance(given, list) and given and _is_picture(given[0]):
        arrays = [_pixels(one) if hasattr(one, "getbands") else as_array(one) for one in given]
        if odd := next((at for at, one in enumerate(arrays) if one.shape != arrays[0].shape), None):
            raise InputError(
                f"picture {odd + 1:,} has the shape {arrays[odd].shape}, and the first has "
                f"{arrays[0].shape}; resize them to one size"
            )
        return np.stack(arrays)
    return as_array(given) if len(getattr(given, "shape", ())) > 2 else None


def of_array(array: NDArray[Any], name: str, origin: bytes | None = None) -> Pictures:
    """Return the pictures of an array of the shape (n, h, w), (n, h, w, channels) or (n, channels, h, w)."""
    layout: Layout
    if array.ndim == 3:
        layout, last = "no channels", array[..., None]
    elif (
        array.ndim == 4 and array.shape[3] <= 4 and (array.shape[3] in (1, 3) or array.shape[1] not in (1, 3))
    ):
        layout, last = "channels last", array
    elif array.ndim == 4 and array.shape[1] <= 4:
        layout, last = "channels first", array.transpose(0, 2, 3, 1)
    else:
        raise InputError(
            f"the shape {array.shape} is neither that of a table nor of pictures with up to 4 channels"
        )
    shape = last.shape[1], last.shape[2], last.shape[3]
    return Pictures(name, len(array), shape, last.__getitem__, layout, array.dtype, _white(array), origin)


def picture_files(folder: Path) -> list[Path]:
    """Return the pictures in a folder and in the folders below it, in the order of their paths."""
    named = (one for one in folder.rglob("*") if _is_picture_file(one.relative_to(folder)))
    return sorted(one for one in named if not one.is_dir())


def _is_picture(item: Any) -> bool:
    is_nested = isinstance(item, list) and bool(item) and isinstance(item[0], list)
    return hasattr(item, "getbands") or len(getattr(item, "shape", ())) >= 2 or is_nested


def _white(array: NDArray[Any]) -> int:
    """Return the value that stands for white: 1, or 255 for bytes."""
    if not array.size or array.dtype.kind not in "buif":
        raise InputError("the array is empty" if not array.size else "pixels must be real numbers")
    brightest = array.max(axis=tuple(range(1, array.ndim)))
    low, high = float(array.min()), float(brightest.max())
    if math.isnan(low):
        raise InputError("a picture holds NaN; give a number for every pixel")
    is_whole = array.dtype.kind != "f"
    if low >= -_ROUND_OFF and high <= 1 + _ROUND_OFF:
        return 1
    if low >= -_ROUND_OFF and high <= 255 + _ROUND_OFF and (is_whole or high > _LEAST_BYTE_SCALE):
        _check_bytes_throughout(brightest[brightest > 0], is_whole)
        return 255
    raise InputError(
        f"the pixels run from {low:.3g} to {high:.3g}; rescale or clip them to [0, 1], or give bytes"
    )


def _check_bytes_throughout(brightest: NDArray[Any], is_whole: bool) -> None:
    """Refuse pictures that only some of their values make look like bytes, given each one's highest value."""
    is_faint = brightest <= 1 + _ROUND_OFF
    is_dark = is_faint if is_whole else brightest <= _LEAST_BYTE_SCALE
    if is_dark.mean() > 0.5 or (not is_whole and is_faint.any()):
        raise InputError(
            f"the pictures seem to be on two scales: one has no pixel above {brightest.min():.3g}, and "
            f"another reaches {brightest.max():.3g}; rescale or clip them all to [0, 1]"
        )


def _at_path(path: Path) -> Pictures | None:
    if path.is_dir():
        if not (files := picture_files(path)):
            raise InputError("this folder holds no pictures; give a folder of pictures, or a table's file")
        openers = [partial(io.FileIO, file) for file in files]
        return _of_files([str(file.relative_to(path)) for file in files], openers, str(path), None)
    if not path.is_file():  # A pipe can be read only once.
        return None
    if path.suffix.lower() != ".npy":
        return _in_archive(path, str(path), None, 100 * MOST_MEGABYTES)
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError, SyntaxError, TokenError, BadZipFile):
        return None  # The reader of tables says what is wrong with the file.
    return of_array(array, str(path)) if getattr(array, "ndim", 0) > 2 else None


def _in_archive(file: Path | IO[bytes], name: str, origin: bytes | None, megabytes: int) -> Pictures | None:
    if not (name.lower().endswith(".zip") and is_zipfile(file)):
        return None
    try:
        archive = ZipFile(file)
    except BadZipFile:
        return None
    parts = [part for part in archive.infolist() if _is_picture_file(PurePosixPath(part.filename))]
    parts = [part for part in parts if not part.is_dir()]
    if len(parts) < 2:
        return None
    check_bytes(sum(part.file_size for part in parts), megabytes, " unpacked")
    parts.sort(key=lambda part: PurePosixPath(part.filename))
    return _of_files(
        [part.filename for part in parts], [partial(archive.open, p) for p in parts], name, origin
    )


def _is_picture_file(path: PurePath) -> bool:
    return path.suffix.lower() in _FORMATS and not any(part.startswith(".") for part in path.parts)


def _of_files(
    names: Sequence[str], openers: Sequence[Callable[[], IO[bytes]]], name: str, origin: bytes | None
) -> Pictures:
    def decoded(at: int) -> Bytes:
        return _decoded(names[at], openers[at])

    step = math.ceil(len(names) / _FILES_SAMPLED)
    height, width = decoded(0).shape[:2]
    channels = max(decoded(at).shape[2] for at in range(0, len(names), step))

    def load(places: Indices) -> Bytes:
        batch = np.empty((len(places), height, width, channels), np.uint8)
        for row, at in enumerate(places):
            if (pixels := decoded(at)).shape[:2] != (height, width):
                raise InputError(
                    f"{names[at]!r} is {pixels.shape[0]} × {pixels.shape[1]}, and {names[0]!r} is "
                    f"{height} × {width}; resize the pictures to one size"
                )
            if pixels.shape[2] > channels and (pixels != pixels[..., :1]).any():
                raise InputError(f"{names[at]!r} has colour, and most other pictures are grey")
            batch[row] = pixels[..., :channels]
        return batch

    layout: Layout = "channels last" if channels > 1 else "no channels"
    return Pictures(
        name, len(names), (height, width, channels), load, layout, np.dtype(np.uint8), 255, origin
    )


def _decoded(name: str, opener: Callable[[], IO[bytes]]) -> Bytes:
    from PIL import Image

    try:
        with opener() as file, Image.open(file, formats=sorted(set(_FORMATS.values()))) as image:
            if image.width * image.height > _MOST_PIXELS:
                raise Image.DecompressionBombError
            return np.atleast_3d(_pixels(image))
    except Image.DecompressionBombError:
        raise InputError(f"{name!r} has more than {_MOST_PIXELS:,} pixels; shrink the pictures") from None
    except InputError:
        raise
    except Exception:  # Pillow's decoders and the zip reader raise many kinds.
        raise InputError(f"{name!r} is damaged, or is not a picture; save it again") from None


def _pixels(image: Any) -> Bytes:
    """Return a Pillow image as bytes, grey or in three colours, turned as its EXIF data says.

    Transparency is ignored.
    """
    from PIL import ImageOps

    image = ImageOps.exif_transpose(image)
    image.info.pop("transparency", None)  # Pillow warns when it drops a palette's.
    if image.mode in ("I", "F"):
        raise InputError("a picture has 32 bits for each pixel; save it with 8 or 16, or give an array")
    if image.mode.startswith("I;16"):
        return np.asarray(np.asarray(image) >> 8, np.uint8)
    return np.asarray(image.convert("L" if image.mode in _GREY_MODES else "RGB"))
