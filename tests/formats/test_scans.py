"""Scans and photographs, read by OCR."""

import io
import random
import subprocess
import sys

import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageDraw, ImageFont

from evaluations.formats import limits
from evaluations.formats.documents import extract
from evaluations.formats.documents.paged import page_sizes, render_page
from tests.formats.pdfs import FIRST, pdf, picture, saved, scan, scribble, text

PAID = scan("Paid in full on 14 May", "by the tenant")
SAYS = "Paid in full on 14 May by the tenant"


@pytest.fixture
def read(tmp_path):
    def read(name, data, **options):
        (tmp_path / name).write_bytes(data)
        return extract(tmp_path / name, **options)

    return read


def joined(*pages):
    whole, file = pdfium.PdfDocument.new(), io.BytesIO()
    for page in pages:
        whole.import_pages(pdfium.PdfDocument(page))
    whole.save(file)
    return file.getvalue()


def turned_by_exif():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "Heron Labs"})
    return {"exif": exif}


def blank_scan():
    noise = random.Random(1)
    image = Image.new("L", (360, 480), 235)
    for _ in range(12):
        image.putpixel((noise.randrange(360), noise.randrange(480)), 90)
    image.paste(40, (0, 0, 4, 480))
    return image


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.png", saved("PNG", Image.merge("LA", [Image.new("L", PAID.size), PAID.point(lambda shade: 255 - shade)]))),
        ("a.JPG", saved("JPEG", PAID.rotate(90, expand=True), **turned_by_exif())),
        ("a.tif", saved("TIFF", PAID.rotate(90, expand=True), **turned_by_exif())),
        ("a.tiff", saved("TIFF", PAID.convert("I").point(lambda shade: shade * 257).convert("I;16"))),
        ("a.pdf", saved("PDF", PAID)),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_picture_is_read_and_drawn_upright_without_its_metadata(read, tmp_path, name, data):
    got = read(name, data)
    assert (got.text.split(), got.machine_read_pages, got.unreadable_pages) == (SAYS.split(), (1,), ())
    [(width, height)] = page_sizes(tmp_path / name)
    drawn = Image.open(io.BytesIO(render_page(tmp_path / name, 1, 360)))
    assert (drawn.size, drawn.info, round(width / height)) == ((360, 120), {}, 3)


@pytest.mark.parametrize("angle", [0, 90, 180, 270, 4])
def test_a_turned_scan_is_read_and_its_boxes_lie_on_its_words(read, angle):
    marks = Image.new("L", PAID.size)
    marks.paste(255, ImageDraw.Draw(marks).textbbox((20, 20), "Paid", ImageFont.load_default(22)))
    got = read("a.png", saved("PNG", PAID.rotate(angle, Image.Resampling.BICUBIC, True, fillcolor=255)))
    assert got.text.split() == SAYS.split()
    [(_, words)] = got.scanned
    assert [got.text[word.start : word.end] for word in words] == SAYS.split()
    marks = marks.rotate(angle, expand=True)
    assert [edge * side for edge, side in zip(words[0][2:6], marks.size * 2, strict=True)] == pytest.approx(
        marks.getbbox(), abs=12
    )


def test_a_scans_columns_are_read_one_after_the_other(read):
    left = "The tenant pays the rent on", "the first day of each month", "and keeps the rooms in order"
    right = "for as long as the lease runs", "and the owner sees to the roof", "within ten days of a request"
    page = Image.new("L", (720, 120))
    page.paste(scan(*left))
    page.paste(scan(*right, size=(380, 120)), (340, 0))
    assert read("a.png", saved("PNG", page)).text == " ".join(left + right)


def test_a_blank_page_is_not_unreadable_and_an_unknown_script_is(read):
    steps = []
    data = saved("TIFF", PAID, Image.new("L", (90, 90), 255), blank_scan(), scribble())
    got = read("a.tif", data, on_scan=lambda *step: steps.append(step))
    assert (got.text.split(), got.pages, got.machine_read_pages, got.unreadable_pages) == (SAYS.split(), 4, (1,), (4,))
    assert steps == [(0, 3), (1, 3), (2, 3)]
    alone = read("b.png", saved("PNG", scribble()))
    assert (alone.text, alone.unreadable_pages, bool(alone.failure)) == ("", (1,), True)


@pytest.mark.parametrize("kind", ["PNG", "PDF"])
def test_a_smudged_word_is_doubtful(read, kind):
    image = scan("Paid in full on 14 May", "by the tenant")
    ImageDraw.Draw(image).ellipse((166, 22, 182, 40), 0)
    got = read(f"a.{kind}", saved(kind, image))
    doubted = [got.text[word.start : word.end] for word in got.scanned[0][1] if word.doubtful]
    assert len(doubted) == 1
    assert doubted[0] not in ("Paid", "in", "full", "by", "the", "tenant")


def test_only_the_scanned_pages_of_a_pdf_are_machine_read_and_their_own_text_stays(read):
    parts = {"objects": [picture(PAID)], "resources": f"/XObject<</P {FIRST} 0 R>>"}
    pages = pdf(text(20, 260, "Typed.")), pdf(f"{text(20, 20, 'Exhibit 0O-l1')}400 0 0 133 0 150 cm /P Do", **parts)
    got = read("a.pdf", joined(*pages))
    assert (got.text.split(), got.machine_read_pages) == (f"Typed. {SAYS} Exhibit 0O-l1".split(), (2,))
    assert got.omissions == ()
    waiting = read("a.pdf", joined(*pages), ocr=False)
    assert (waiting.waiting_pages, waiting.scanned) == (1, ())


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ((107, 35, 166, 35), "[struck out: never] allowed"),
        ((106, 37, 250, 32), "[struck out: never allowed]"),
        ((107, 43, 166, 43), "never allowed"),
    ],
    ids=["level", "by hand", "underlined"],
)
def test_a_line_through_scanned_words_strikes_them_out(read, line, says):
    image = scan("Pets are never allowed")
    ImageDraw.Draw(image).line(line, 0, 2)
    assert read("a.png", saved("PNG", image)).text == f"Pets are {says}"


def test_words_pasted_as_a_small_picture_are_read_in_their_place(read):
    pasted = scan("5,000 euros", size=(150, 55)).crop((18, 18, 146, 48))
    typed = text(20, 260, "The fee is") + text(150, 260, "for each old year.") + "198 264 m 215 264 l S "
    parts = {"objects": [picture(pasted)], "resources": f"/XObject<</P {FIRST} 0 R>>"}
    got = read("a.pdf", pdf(f"{typed}70 0 0 16.4 77 256 cm /P Do", **parts))
    assert (got.text, got.machine_read_pages) == ("The fee is 5,000 euros for each [struck out: old] year.", (1,))


@pytest.mark.parametrize("image", [Image.linear_gradient("L"), scribble()], ids=["background", "ornament"])
def test_a_small_picture_without_print_leaves_a_typed_page_as_it_is(read, image):
    parts = {"objects": [picture(image)], "resources": f"/XObject<</P {FIRST} 0 R>>"}
    got = read("a.pdf", pdf(f"{text(20, 260, 'Typed.')}120 0 0 40 20 200 cm /P Do", **parts))
    assert (got.text, got.machine_read_pages, got.unreadable_pages, got.omissions) == ("Typed.", (), (), ("pictures",))


def signature():
    image, random_ = scan(), random.Random(1)
    ImageDraw.Draw(image).line([(20 + 11 * step, 60 + random_.randint(-35, 35)) for step in range(30)], 0, 2)
    return image


def chart():
    image = scan()
    for bar in range(5):
        image.paste(90, (30 + 60 * bar, 90 - 18 * bar, 70 + 60 * bar, 110))
    return image


@pytest.mark.parametrize(("draw", "unreadable"), [(signature, ()), (chart, ()), (scribble, (2,))])
def test_a_signature_or_chart_alone_on_a_page_is_a_picture_and_unknown_writing_is_unreadable(read, draw, unreadable):
    parts = {"objects": [picture(draw())], "resources": f"/XObject<</P {FIRST} 0 R>>"}
    got = read("a.pdf", joined(pdf(text(20, 260, "Typed.")), pdf("240 0 0 80 40 150 cm /P Do", **parts)))
    assert (got.text.strip(), got.unreadable_pages) == ("Typed.", unreadable)
    assert got.omissions == (() if unreadable else ("pictures (page 2)",))


def test_a_picture_that_is_too_large_or_damaged_fails_with_the_cause(read):
    side = int(limits.PICTURE_PIXELS**0.5) + 1
    assert "more pixels than the limit" in read("a.png", saved("PNG", Image.new("1", (side, side)))).failure
    assert "damaged" in read("a.png", saved("PNG", PAID)[:300]).failure


def test_the_caller_never_loads_the_models(tmp_path):
    (tmp_path / "a.png").write_bytes(saved("PNG", PAID))
    code = "import sys, pathlib; from evaluations.formats.documents import extract"
    code += "; print(extract(pathlib.Path(sys.argv[1])).text[:4], {'cv2', 'onnxruntime', 'rapidocr'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.png"], text=True) == "Paid set()\n"
