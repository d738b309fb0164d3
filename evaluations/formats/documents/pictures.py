"""PNG, JPEG and TIFF files as documents. Like a PDF, they are opened only in a `Reader`."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from evaluations.errors import Invalid, NotFound
from evaluations.formats import limits
from evaluations.formats.documents.extraction import DAMAGED_PICTURE, Bookmark, Page, PageReading
from evaluations.formats.documents.scans import Scan, count_ink

# In points: a page is taken to be as long as A4 is, whatever its file claims.
_LONGER_SIDE = 842
_TOO_LARGE = f"The picture has more pixels than the limit of {limits.PICTURE_PIXELS:,}."


def read_pages(path: Path) -> Iterator[PageReading | str]:
    for number in range(1, len(measure_pages(path)) + 1):
        yield PageReading(needs_ocr=count_ink(draw_page(path, number, 1400)) > 0)


def read_words(path: Path, number: int) -> Page:
    with _opened(path) as file:
        return Page(*_size(_turned_to(file, number)))


def measure_pages(path: Path) -> list[tuple[float, float]]:
    with _opened(path) as file:
        return [_size(_turned_to(file, number)) for number in range(1, _count(file) + 1)]


def list_bookmarks(path: Path) -> list[Bookmark]:
    return []


def draw_page(path: Path, number: int, pixels: int) -> Image.Image:
    """A page, upright and on white, with at most `pixels` on its longer side and none of its file's metadata."""
    with _opened(path) as file:
        width, height = _size(_turned_to(file, number))
        scale = min(pixels, max(file.size)) / _LONGER_SIDE
        file.draft(None, (pixels, pixels))
        ImageOps.exif_transpose(file, in_place=True)
        picture: Image.Image = file
        if picture.mode.startswith(("I", "F")):
            shades = np.asarray(picture)
            picture = Image.fromarray((shades // max(float(shades.max()) / 255, 1e-6)).clip(0, 255).astype(np.uint8))
        mode = "RGBA" if picture.has_transparency_data else "L" if picture.mode in ("1", "L") else "RGB"
        picture = picture if picture.mode == mode else picture.convert(mode)
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        picture = picture.resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
    page = Image.new("RGB", size, "white")
    page.paste(picture, mask=picture if mode == "RGBA" else None)
    return page


def prepare_scan(path: Path, number: int, pixels: int) -> Scan:
    width, height, *_ = read_words(path, number)
    return Scan(draw_page(path, number, pixels), width, height)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        # Given a path, Pillow maps a TIFF into memory, and then garbles one that is turned.
        with warnings.catch_warnings(action="ignore"), path.open("rb") as data:
            yield Image.open(data, formats=["PNG", "JPEG", "TIFF"])
    except Image.DecompressionBombError:
        raise Invalid(_TOO_LARGE) from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError):
        raise Invalid(DAMAGED_PICTURE) from None


def _count(file: Image.Image) -> int:
    """Only a TIFF has pages. A phone's JPEG can hold further pictures, which viewers do not show."""
    count = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
    if count > limits.PAGES:
        raise Invalid(f"The picture has more pages than the limit of {limits.PAGES:,}.")
    return count


def _turned_to(file: Image.Image, number: int) -> Image.Image:
    if not 1 <= number <= _count(file):
        raise NotFound("The document has no such page.")
    file.seek(number - 1)
    if file.width * file.height > limits.PICTURE_PIXELS:
        raise Invalid(_TOO_LARGE)
    return file


def _size(file: Image.Image) -> tuple[float, float]:
    width, height = map(float, file.size)
    across, down = map(float, file.info.get("dpi") or (1, 1))
    if file.format == "TIFF":
        # A fax has half as many lines as columns to the inch. Pillow has already turned a TIFF's size.
        height *= across / down if down > 0 and 0.4 < across / down < 2.5 else 1
    elif file.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
        width, height = height, width
    scale = _LONGER_SIDE / max(width, height)
    return width * scale, height * scale
