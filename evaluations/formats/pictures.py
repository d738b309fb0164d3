"""Draws a picture again from its pixels alone, so that nothing of its file can name its maker."""

import base64
import hashlib
import io
import math
import warnings
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from PIL import Image, ImageCms, ImageOps

from evaluations.errors import Invalid

FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
MOST_BYTES = 50 * 1024 * 1024
MOST_PIXELS = 64_000_000
# A 4K screenshot stays as it is.
KEPT_PIXELS = 8_400_000
TOO_LARGE = f"it is larger than the limit of {MOST_BYTES // 1024**2} MB or {MOST_PIXELS // 10**6} million pixels"


class Redrawn(NamedTuple):
    png: bytes
    # Of the pixels, so the same for one picture in any lossless file.
    digest: str
    # Whether the file has more frames or pages than this first one.
    has_more: bool


def read_data_url(url: str) -> bytes:
    """Raises ValueError if it is not whole base64."""
    heading, _, data = url.partition(",")
    raw = unquote_to_bytes(data)
    return base64.urlsafe_b64decode(raw + b"==") if heading.endswith("base64") else raw


def redraw(data: bytes) -> Redrawn:
    """Make an upright sRGB PNG with no metadata, which redraws as itself. Raises `Invalid` with a cause alone."""
    try:
        image, has_more = _read(data)
    except Image.DecompressionBombError:
        raise Invalid(TOO_LARGE) from None
    except Invalid:
        raise
    # Pillow's decoders raise errors of many kinds for a damaged file.
    except Exception:
        raise Invalid("it is damaged, or is not a PNG, JPEG, GIF, WebP, BMP, TIFF or AVIF picture") from None
    if image.width * image.height > KEPT_PIXELS:
        image = _shrink(image)
    file = io.BytesIO()
    Image.frombytes(image.mode, image.size, image.tobytes()).save(file, "PNG", compress_level=3)
    return Redrawn(file.getvalue(), _digest(image), has_more)


def _read(data: bytes) -> tuple[Image.Image, bool]:
    if len(data) > MOST_BYTES:
        raise Invalid(TOO_LARGE)
    Image.init()
    with warnings.catch_warnings(action="ignore"):
        opened = Image.open(io.BytesIO(data), formats=[name for name in FORMATS if name in Image.OPEN])
        if opened.width * opened.height > MOST_PIXELS:
            raise Invalid(TOO_LARGE)
        # A camera's JPEG may hold a preview as a second frame.
        has_more = opened.format != "MPO" and getattr(opened, "is_animated", False)
        return _in_srgb(ImageOps.exif_transpose(opened)), has_more


def _in_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):
        image = image.convert("I").point(lambda value: value / 257).convert("L")
    opacity = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    colours = image.convert("RGBA" if opacity else "RGB").convert("RGB")
    # Converting from sRGB to sRGB would move some colours by a step.
    with suppress(ImageCms.PyCMSError, OSError):
        if profile and "srgb" not in ImageCms.getProfileDescription(io.BytesIO(profile)).lower():
            source = image if image.mode in ("CMYK", "L") else colours
            srgb = ImageCms.createProfile("sRGB")
            colours = ImageCms.profileToProfile(source, io.BytesIO(profile), srgb, outputMode="RGB") or colours
    if opacity is None or opacity.getextrema() == (255, 255):
        return colours
    # What lies under a clear pixel is seen by nobody, and can carry a maker's mark.
    colours.paste(0, mask=opacity.point(lambda value: 0 if value else 255))
    colours.putalpha(opacity)
    return colours


def _shrink(image: Image.Image) -> Image.Image:
    """Scale a picture down. The lowest bits of 64 values take its digest, so that two pictures never become one."""
    scale = math.sqrt(KEPT_PIXELS / (image.width * image.height))
    size = [min(max(int(side * scale), 1), KEPT_PIXELS) for side in image.size]
    small = image.resize((size[0], size[1]), Image.Resampling.LANCZOS)
    values, mark = bytearray(small.tobytes()), int(_digest(image), 16)
    values[:64] = (value & 254 | mark >> place & 1 for place, value in enumerate(values[:64]))
    return _in_srgb(Image.frombytes(small.mode, small.size, bytes(values)))


def _digest(image: Image.Image) -> str:
    digest = hashlib.sha256(f"{image.mode} {image.size}".encode())
    digest.update(image.tobytes())
    return digest.hexdigest()
