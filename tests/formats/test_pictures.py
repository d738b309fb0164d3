import io
from random import Random

import pytest
from PIL import Image, ImageCms

from evaluations.errors import Invalid
from evaluations.formats import pictures
from evaluations.formats.pictures import redraw


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def noise(size=(8, 6)):
    return Image.frombytes("RGB", size, Random(0).randbytes(size[0] * size[1] * 3))


def test_one_picture_in_any_lossless_file_is_the_same_bytes():
    exif = Image.Exif()
    exif[0x0112], exif[0x0131] = 6, "Painter"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    files = [
        saved(noise(), dpi=(300, 300), icc_profile=profile) + b"Painter",
        saved(noise().convert("RGBA")),
        saved(noise().rotate(90, expand=True), "WEBP", lossless=True, exif=exif),
        saved(noise(), "TIFF", software="Painter"),
        saved(noise(), "BMP"),
    ]
    [redrawn] = set(map(redraw, files))
    opened = Image.open(io.BytesIO(redrawn.png))
    assert (opened.format, opened.info, opened.tobytes()) == ("PNG", {}, noise().tobytes())
    assert redraw(redrawn.png) == redrawn


def test_what_lies_under_clear_pixels_is_wiped():
    assert len({redraw(saved(Image.new("RGBA", (2, 2), (shade, 0, 0, 0)))) for shade in (0, 99)}) == 1


def test_sixteen_bit_greys_keep_their_shade():
    assert Image.open(io.BytesIO(redraw(saved(Image.new("I;16", (2, 2), 32896))).png)).getpixel((0, 0)) == (128,) * 3


def test_large_pictures_are_scaled_down_and_still_differ(monkeypatch):
    monkeypatch.setattr(pictures, "KEPT_PIXELS", 100)
    one, other = Image.new("RGB", (400, 100), "grey"), Image.new("RGB", (400, 100), "grey")
    other.putpixel((200, 50), (129, 128, 128))
    first, second = redraw(saved(one)), redraw(saved(other))
    assert Image.open(io.BytesIO(first.png)).size == (20, 5)
    assert first.digest != second.digest
    assert redraw(first.png) == first


def test_a_moving_picture_says_that_it_has_more():
    assert redraw(saved(noise(), "GIF", save_all=True, append_images=[noise().rotate(180)])).has_more


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (saved(noise())[:60], "damaged"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "is not a PNG"),
        (saved(Image.new("1", (9000, 9000))), "larger than the limit"),
    ],
    ids=["cut short", "svg", "too large"],
)
def test_a_bad_picture_is_refused(data, cause):
    with pytest.raises(Invalid, match=cause):
        redraw(data)
