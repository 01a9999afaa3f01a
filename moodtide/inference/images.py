"""Loads a post's image as a person would see it, at the size that the backbone takes."""

import base64
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from moodtide.schemas import limits
from moodtide.schemas.post import is_inline

Pixels = NDArray[np.uint8]  # SIDE, SIDE, RGB
SIDE, GLYPH_SIDE = 224, 32
FORMATS = "JPEG", "PNG", "WEBP", "GIF", "AVIF", "BMP", "TIFF"

_LARGE = 8_000_000
_one_large_image = threading.Lock()  # so that peak memory does not grow with the cores


class BadImage(Exception):
    """The message completes "image 1 was left out: ..."."""


def load_image(reference: str | Path, root: Path | None) -> Pixels:
    return as_photo(read_image(reference, root))


def as_photo(data: bytes) -> Pixels:
    with _opened(data) as image:
        return np.asarray(flatten(image, SIDE))


def as_glyph(data: bytes) -> Pixels:
    with _opened(data) as image:
        whole = image.convert("RGBA")  # vendors leave different margins
        return np.asarray(flatten(whole.crop(whole.getbbox()), GLYPH_SIDE))


def read_image(reference: str | Path, root: Path | None) -> bytes:
    """A path given as a string is untrusted: it must lead into `root`."""
    with _reasons():
        return _read(reference, root)


def inline(data: bytes) -> str:
    return f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"


@contextmanager
def _reasons() -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError:
        raise BadImage(f"it is not an image in one of {', '.join(FORMATS)}") from None
    except BadImage:
        raise
    except Exception as error:  # Pillow's decoders raise many kinds on damaged data
        raise BadImage(f"it cannot be read ({str(error)[:200]})") from error


def _read(reference: str | Path, root: Path | None) -> bytes:
    if isinstance(reference, Path):
        data = _read_file(reference)
    elif is_inline(reference):
        data = base64.b64decode(unquote(reference.partition(",")[2]) + "==", altchars=b"-_")
    elif root is None:
        raise BadImage("it is a path, and this source has no image root to read it from")
    else:
        path = (root / reference.replace("\\", "/")).resolve()
        if not path.is_relative_to(root.resolve()):
            raise BadImage("its path leads outside the image root")
        data = _read_file(path)
    if len(data) > limits.IMAGE_BYTES:
        raise BadImage(f"it is larger than {limits.IMAGE_BYTES >> 20} MB")
    return data


def _read_file(path: Path) -> bytes:
    if not path.is_file():
        raise BadImage("there is no such file")
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, limits.IMAGE_BYTES + 1))


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    with _reasons(), Image.open(io.BytesIO(data), formats=FORMATS) as image:
        image.draft(None, (SIDE, SIDE))
        area = image.width * image.height
        if area > limits.IMAGE_PIXELS:
            raise BadImage(f"it has more than {limits.IMAGE_PIXELS:,} pixels")
        with _one_large_image if area > _LARGE else nullcontext():
            if image.format in ("GIF", "PNG", "WEBP", "AVIF"):
                # An animation often opens on a blank frame. Each frame passed costs a decode.
                frames = getattr(image, "n_frames", 1)
                image.seek(min(frames // 2, limits.IMAGE_PIXELS // area - 1, 30))
            ImageOps.exif_transpose(image, in_place=True)
            yield image


def flatten(image: Image.Image, side: int) -> Image.Image:
    """The whole image as an RGB square, on white where it is transparent."""
    if image.mode.startswith("I"):  # 16-bit grey, which a plain conversion would clip to white
        image = image.convert("I").point(lambda level: level / 257)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    small = image.resize((side, side), Image.Resampling.BILINEAR, reducing_gap=2.0)
    page = Image.new("RGB", small.size, "white")
    page.paste(small, mask=small if mode == "RGBA" else None)
    return page
