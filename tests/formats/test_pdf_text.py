"""The text of a PDF says what a viewer shows."""

import io
import re

import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageDraw

from evaluations.formats.documents import extract
from evaluations.formats.documents.paged import page_sizes, read_outline, read_page, render_page
from tests.formats.pdfs import FIRST, appearance, lines, pdf, picture, scan, stream, text
from tests.shared import SHARED, needs_shared

FAULTS, PDFS = SHARED / "faults/documents", SHARED / "formats/pdf"
SHOWN = text(20, 260, "Written by:")
SECRET = text(150, 260, "Heron Labs")
AT = "/Rect[145 253 345 273]"
AROUND = "/QuadPoints[145 273 345 273 145 253 345 253]"
DRAWN = f"/AP<</N {FIRST} 0 R>>"
LAYER = "<</Type/OCG/Name(notes)>>"
LAYER_OFF = f"/OCProperties<</OCGs[{FIRST} 0 R]/D<</OFF[{FIRST} 0 R]>>>>"


@pytest.fixture
def read(tmp_path):
    def read(content, **parts):
        (tmp_path / "a.pdf").write_bytes(pdf(content, **parts))
        return extract(tmp_path / "a.pdf", ocr=False)

    return read


def shades(path, left, top, right, bottom):
    """The darkest and lightest shade in a part of a page that is 400 points wide."""
    return Image.open(io.BytesIO(render_page(path, 1, 400))).convert("L").crop((left, top, right, bottom)).getextrema()


@needs_shared
def test_a_filled_form_has_its_values_in_text_and_picture():
    path = FAULTS / "pdf-filled-form/form.pdf"
    assert extract(path).text == "Date of last audit:\t14 May 2025\nAuditor:\tR. Okafor"
    assert shades(path, 150, 25, 350, 45)[0] < 100 > shades(path, 150, 65, 350, 85)[0]


@needs_shared
def test_covered_and_cropped_text_is_gone_and_hyphens_stay():
    path = FAULTS / "pdf-covered-text/report.pdf"
    assert extract(path).text == "Written by:\nThe captain will re-sign the log. Hull B-12 is sound."
    assert shades(path, 152, 27, 348, 43) == (0, 0)


@needs_shared
def test_arabic_reads_as_it_was_written():
    written = re.findall("<p>(.*?)</p>", (FAULTS / "pdf-arabic-order/notice.html").read_text())
    assert extract(FAULTS / "pdf-arabic-order/notice.pdf").text.splitlines() == written


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        ("ABC 25% DEF", "FED 25% CBA"),
        (".CBA )New York 7( FED", "DEF (New York 7) ABC."),
        ("The word FED CBA means peace.", "The word ABC DEF means peace."),
        ("FEDCBA FEDCBA FEDCBA\nSay CBA now.", "ABCDEF ABCDEF ABCDEF\nSay ABC now."),
    ],
)
def test_mixed_lines_read_in_their_own_order(read, drawn, expected):
    """The capitals A to F stand for Hebrew letters."""
    codes = "1 begincodespacerange <00> <FF> endcodespacerange"
    codes += " 3 beginbfrange <20> <40> <0020> <41> <46> <05D0> <47> <7E> <0047>"
    font = f"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode {FIRST + 1} 0 R>>"
    rows = drawn.replace("(", r"\(").replace(")", r"\)").splitlines()
    line = "".join(text(20, 260 - 40 * index, row, font="H") for index, row in enumerate(rows))
    parts = {"objects": [font, stream(f"{codes} endbfrange")], "resources": f"/Font<</H {FIRST} 0 R>>"}
    assert read(line, **parts).text == expected.translate({0x41 + index: 0x5D0 + index for index in range(6)})


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        ("/Widget/FT/Tx/T(a)/V(R. Okafor)", "R. Okafor"),
        (f"/Widget/FT/Tx/T(a)/V(R. Okafor)/AP<</N {FIRST + 1} 0 R>>", "R. Okafor"),
        (f"/Widget/FT/Tx/T(a)/V(0.05){DRAWN}", "5% paid"),
        ("/Widget/FT/Tx/T(a)/V<FEFF005A006F00EB00200418>", "Zoë И"),
        ("/Widget/FT/Tx/T(a)/Ff 8192/V(open)", "****"),
        ("/Widget/FT/Ch/T(a)/Ff 131072/V(n)/Opt[[(n)(Norway)]]", "Norway"),
        ("/Widget/FT/Ch/T(a)/V(two)/Opt[(one)(two)]", "two"),
        ("/FreeText/Contents(R. Okafor)/DA(/F 12 Tf)", "R. Okafor"),
        (f"/Stamp{DRAWN}", "5% paid"),
        ("/Stamp/Name/Approved", "Approved"),
    ],
)
@pytest.mark.parametrize("turn", [0, 90])
def test_what_was_put_on_a_page_stands_in_its_place(read, tmp_path, annotation, expected, turn):
    objects = [appearance(text(2, 7, "5% paid")), appearance("")]
    content = SHOWN + text(20, 200, "The end.")
    got = read(content, annotations=[f"/Subtype{annotation}{AT}"], objects=objects, page=f"/Rotate {turn}")
    assert got.text == f"Written by:\t{expected}\nThe end."
    assert turn or shades(tmp_path / "a.pdf", 146, 28, 300, 46)[0] < 130


def test_boxes_say_whether_they_are_ticked(read, tmp_path):
    states = f"/AP<</N<</On {FIRST} 0 R/Off {FIRST + 1} 0 R>>>>"
    fields = [f"/AS/On/V/On{states}", f"/AS/Off{states}", "/V/Yes", "", f"/Ff 32768/AS/On/V/On{states}"]
    boxes = [
        f"/Subtype/Widget/FT/Btn/T({n}){field}/Rect[20 {259 - 30 * n} 32 {271 - 30 * n}]"
        for n, field in enumerate(fields)
    ]
    drawn = "20 109 10 10 re S 20 109 m 30 119 l S 20 79 10 10 re S 20 49 10 10 re S 22 51 6 6 re f\n"
    labels = lines(38, 260, "Audited", "Insured", "Licensed", "Bonded", "Yearly", "Signed", "Dated", "Paid", pitch=30)
    objects = [appearance(text(1, 2, "4", font="Z"), 12, 12), appearance("", 12, 12)]
    got = read(labels + drawn, annotations=boxes, objects=objects)
    assert got.text == "☒ Audited\n☐ Insured\n☒ Licensed\n☐ Bonded\n☒ Yearly\n☒ Signed\n☐ Dated\n☒ Paid"
    inked = [shades(tmp_path / "a.pdf", 23, 32 + 30 * n, 29, 38 + 30 * n)[0] < 150 for n in range(5)]
    assert inked == [True, False, True, False, True]


HIDDEN = {
    "black box": {"content": f"{SECRET}145 253 200 20 re f"},
    "tight bar": {"content": f"{SECRET}145 259.5 200 8 re f"},
    "white box": {"content": f"{SECRET}1 g 145 253 200 20 re f"},
    "marker pen": {"content": f"{SECRET}16 w 145 263 m 345 263 l S"},
    "black on black": {"content": f"145 253 200 20 re f {SECRET}"},
    "white on white": {"content": f"1 g {SECRET}"},
    "unpainted": {"content": f"3 Tr {SECRET}"},
    "clipped": {"content": f"0 0 10 10 re W n {SECRET}"},
    "too small": {"content": text(150, 260, "Heron Labs", 0.5)},
    "cropped": {"content": SECRET, "page": "/CropBox[0 0 140 300]"},
    "picture": {
        "content": f"{SECRET}200 0 0 20 145 253 cm /P Do",
        "objects": [picture(Image.new("L", (2, 2), 128))],
        "resources": f"/XObject<</P {FIRST} 0 R>>",
    },
    "layer": {
        "content": f"/OC /L BDC {SECRET} EMC",
        "objects": [LAYER],
        "resources": f"/Properties<</L {FIRST} 0 R>>",
        "catalog": LAYER_OFF,
    },
    "annotation in a layer": {
        "annotations": [f"/Subtype/Stamp{AT}/OC {FIRST} 0 R/AP<</N {FIRST + 1} 0 R>>"],
        "objects": [LAYER, appearance(text(2, 7, "Heron Labs"))],
        "catalog": LAYER_OFF,
    },
    "square": {"content": SECRET, "annotations": [f"/Subtype/Square/IC[0 0 0]{AT}"]},
    "redaction": {"content": SECRET, "annotations": [f"/Subtype/Redact{AT}"]},
    "black highlight": {"content": SECRET, "annotations": [f"/Subtype/Highlight/C[0 0 0]{AT}{AROUND}"]},
    "hidden field": {"annotations": [f"/Subtype/Widget/FT/Tx/T(a)/V(Heron Labs)/F 2{AT}"]},
    "field that is only printed": {"annotations": [f"/Subtype/Widget/FT/Tx/T(a)/V(Heron Labs)/F 36{AT}"]},
    "note": {"annotations": [f"/Subtype/Text/T(Heron)/Contents(Heron Labs){AT}"]},
    "callout": {"annotations": [f"/Subtype/FreeText/IT/FreeTextCallout/Contents(Heron Labs)/DA(/F 12 Tf){AT}"]},
}


@pytest.mark.parametrize("way", HIDDEN)
def test_what_a_viewer_hides_stays_hidden(read, tmp_path, way):
    parts = HIDDEN[way]
    got = read(**parts | {"content": SHOWN + parts.get("content", "")})
    assert got.text == "Written by:"
    assert "Heron" not in str(got)
    assert way == "cropped" or len(set(shades(tmp_path / "a.pdf", 155, 34, 215, 39))) == 1


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"145 253 200 20 re f 1 g {SECRET}", "Heron Labs"),
        (f"0.85 g {SECRET}", "Heron Labs"),
        (f"{SECRET}/T gs 1 1 0 rg 145 253 200 20 re f", "Heron Labs"),
        (f"{SECRET}184 253 100 20 re f", "Heron"),
        (f"{SECRET}1 g 145 253 200 20 re f 0 g {text(150, 260, 'Egret Works')}", "Egret Works"),
        (f"1 g {SECRET} 0 g {text(150, 260, 'Egret Works')}", "Egret Works"),
    ],
)
def test_what_a_viewer_shows_stays(read, content, expected):
    assert read(content, resources="/ExtGState<</T<</ca 0.4>>>>").text == expected


def test_a_scanners_text_is_used_where_its_picture_shows_it(read):
    image = scan("Paid in full", "by Heron Labs", size=(400, 300))
    layer = f"3 Tr {lines(20, 259, 'Paid in full', 'by Heron Labs', size=22, pitch=30)}{text(20, 60, 'Agree', 22)}"
    content = f"q 400 0 0 300 0 0 cm /P Do Q {layer} 47 222 200 28 re f"
    got = read(content, objects=[picture(image)], resources=f"/XObject<</P {FIRST} 0 R>>")
    assert (got.text, got.machine_read_pages, got.waiting_pages) == ("Paid in full by", (1,), 0)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("(10) Tj /F 8 Tf 5 Ts (6) Tj /F 12 Tf 0 Ts ( cells) Tj", "10⁶ cells"),
        ("(10) Tj 5 Ts (-3) Tj", "10⁻³"),
        ("(Fee: $500) Tj /F 8 Tf 5 Ts (1) Tj", "Fee: $500¹"),
        ("(H) Tj /F 8 Tf -3 Ts (2) Tj /F 12 Tf 0 Ts (O) Tj", "H₂O"),
        ("(the 3) Tj /F 8 Tf 5 Ts (rd) Tj", "the 3rd"),
        ("(5 ) Tj /S 12 Tf (m) Tj /F 12 Tf (g ) Tj /S 12 Tf (\xa3) Tj /F 12 Tf ( \xbd) Tj", "5 µg ≤ ½"),
        ("(Take 2) Tj /F 8 Tf 38 5 Td (1) Tj 0 -9 Td (2) Tj ET 57.5 263 5.5 0.4 re f BT", "Take 2 1/2"),
        ("(It is not due.) Tj ET 41 263.5 m 58 263.5 l S BT", "It is [struck out: not] due."),
        ("(It is unpaid now) Tj ET 41 263 13.5 0.6 re f BT", "It is [struck out: un]paid now"),
        ("(It is not due.) Tj ET 41 258.5 m 58 258.5 l S BT", "It is not due."),
        ("(It is not due.) Tj ET 0 263.5 m 400 263.5 l S BT", "It is not due."),
        ("(4.2) Tj 40 0 Td (Either party may end it.) Tj", "4.2 Either party may end it."),
        ("(a pay-) Tj 0 -14 Td (ment, well-) Tj 0 -14 Td (known) Tj", "a payment, well-known"),
        ("(both pre-) Tj 0 -14 Td (and post-war) Tj", "both pre- and post-war"),
    ],
)
def test_type_keeps_its_meaning(read, content, expected):
    assert read(f"BT /F 12 Tf 20 260 Td {content} ET").text.replace("μ", "µ") == expected


def test_a_page_with_only_a_frame_or_a_redaction_is_not_taken_for_a_scan(read):
    assert read(f"10 10 380 280 re S {SECRET} 145 253 200 20 re f").failure == "The document is blank."


def test_a_strike_out_annotation_strikes(read):
    strike = "/Subtype/StrikeOut/C[1 0 0]/Rect[41 257 58 271]/QuadPoints[41 271 58 271 41 257 58 257]"
    assert read(text(20, 260, "It is not due."), annotations=[strike]).text == "It is [struck out: not] due."


LEFT = [
    "The tenant pays the rent on",
    "the first day of each month",
    "and keeps the rooms in good",
    "order for as long as",
]
RIGHT = [
    "the lease runs. The owner sees",
    "to the roof and to the drains",
    "within ten days of a request",
    "in writing.",
]


@pytest.mark.parametrize("across", [False, True])
def test_columns_are_read_one_after_the_other(read, across):
    drawn = [text(x, 240 - 14 * n, line) for x, side in ((20, LEFT), (190, RIGHT)) for n, line in enumerate(side)]
    content = "".join(drawn[n // 2 + 4 * (n % 2)] for n in range(8)) if across else "".join(drawn)
    got = read(text(120, 270, "The terms of the lease", 14) + content + text(20, 30, "Page 1"))
    assert got.text.split() == f"The terms of the lease {' '.join(LEFT + RIGHT)} Page 1".split()


def test_a_short_line_under_two_columns_follows_both(read):
    got = read(lines(20, 240, *LEFT) + lines(190, 240, *RIGHT) + text(20, 174, "Signed by both."))
    assert got.text.split() == f"{' '.join(LEFT + RIGHT)} Signed by both.".split()


def test_a_redaction_leaves_a_sentences_words_in_their_order(read):
    first = text(20, 260, "The buyer of the house,") + "150 256 90 14 re f " + text(245, 260, "shall pay the price")
    got = read(first + text(20, 246, "within ten days."))
    assert " ".join(got.text.split()) == "The buyer of the house, shall pay the price within ten days."


@pytest.mark.parametrize("down", [False, True])
def test_a_tables_rows_stay_rows(read, down):
    rows = [
        ("Service", "Monthly", "Yearly"),
        ("Support by telephone", "20", "200"),
        ("on working days", "", ""),
        ("Storage", "", "50"),
        ("Training", "5", "55"),
    ]
    cells = [(x, 260 - 14 * n, cell) for n, row in enumerate(rows) for x, cell in zip((20, 180, 280), row, strict=True)]
    got = read("".join(text(*cell) for cell in (sorted(cells) if down else cells)))
    assert got.text.splitlines() == [
        "Service\tMonthly\tYearly",
        "Support by telephone on working days\t20\t200",
        "Storage\t\t50",
        "Training\t5\t55",
    ]


def test_a_drawn_tables_cells_keep_their_lines_together_and_its_groups_of_rows_apart(read):
    floors = "".join(f"20 {y} m 320 {y} l S\n" for y in (280, 260, 212, 176))
    walls = "".join(f"{x} 280 m {x} 176 l S\n" for x in (20, 120, 260, 320))
    heads = text(50, 266, "Service") + text(170, 266, "Terms") + text(280, 266, "Fee")
    centred = (
        text(22, 232, "Support") + lines(122, 246, "On working days,", "Monday to", "Friday") + text(284, 232, "1,200")
    )
    grouped = lines(22, 198, "Storage", "Training") + lines(298, 198, "50", "80")
    assert read(floors + walls + heads + centred + grouped + text(20, 150, "The end.")).text.splitlines() == [
        "Service\tTerms\tFee",
        "Support\tOn working days, Monday to Friday\t1,200",
        "Storage\t\t50",
        "Training\t\t80",
        "The end.",
    ]


def test_what_cannot_be_carried_over_is_named(read):
    annotations = [
        f"/Subtype/Text/Contents(Why?){AT}",
        f"/Subtype/FileAttachment{AT}",
        f"/Subtype/Widget/FT/Tx/T(a){AT}",
    ]
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding<</Differences[1/odd]>>>>"
    content = SHOWN + text(20, 200, "a\1b", font="H") + "40 0 0 40 20 20 cm /P Do"
    resources = f"/XObject<</P {FIRST} 0 R>>/Font<</F 5 0 R/H {FIRST + 1} 0 R>>"
    got = read(content, annotations=annotations, objects=[picture(scan()), font], resources=resources, form="/XFA[]")
    assert got.text == "Written by:\na\ufffdb"
    assert set(got.omissions) == {
        "what the form keeps in Adobe's XFA format",
        "attached files",
        "characters that could not be told",
        "comments",
        "pictures",
    }


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_words_box_holds_its_ink_on_a_turned_and_cropped_page(read, tmp_path, turn):
    got = read(lines(60, 200, "Paid in", "full"), page=f"/Rotate {turn}/CropBox[40 100 340 300]")
    page = read_page(tmp_path / "a.pdf", 1)
    assert [page.text[word.start : word.end] for word in page.words] == got.text.split() == ["Paid", "in", "full"]
    assert [page[:2]] == page_sizes(tmp_path / "a.pdf") == [(200, 300) if turn % 180 else (300, 200)]
    image = Image.open(io.BytesIO(render_page(tmp_path / "a.pdf", 1, 900))).convert("L")
    for word in page.words:
        box = [round(edge * side) for edge, side in zip(word[2:6], image.size * 2, strict=True)]
        assert image.crop(box).getextrema()[0] < 50
        image.paste(255, box)
    assert image.getextrema()[0] > 150


@needs_shared
def test_real_pdfs_keep_their_tables_formulas_and_outline(tmp_path):
    columns = extract(PDFS / "multicolumn.pdf").text
    assert "Area (km²)\tCapital\tOfficial Language\nAustria\t8.9\t83,879\tVienna\tGerman" in columns
    assert "dolor sit amet, consectetuer adipiscing elit. Ut purus elit" in columns
    assert "83,190,556²\t8,935,112³\t67,413,000\t453" in extract(PDFS / "google-doc-document.pdf").text
    assert "Punkte x ≠ y in X" in read_page(PDFS / "GeoTopo-komprimiert.pdf", 12).text
    assert [(each.title, each.page) for each in read_outline(PDFS / "pdflatex-outline.pdf")[:2]] == [
        ("Foo", 2),
        ("Bar", 2),
    ]
    with pdfium.PdfDocument(PDFS / "annotated_pdf.pdf") as annotated:
        annotated.new_page(100, 100)
        annotated.save(tmp_path / "a.pdf")
    assert extract(tmp_path / "a.pdf").omissions == ("comments (page 1)",)


def spread(words, gap):
    letters = (f"({each}) -{gap}" if each != "_" else "-330" for each in words)
    return f"BT /F 12 Tf 20 260 Td [{' '.join(letters)}] TJ ET"


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (spread("TERMS OF SALE 12", 150), "TERMS OF SALE 12"),
        (spread("TERMS_OF_SALE_12", 300), "TERMS OF SALE 12"),
        (f"10 Tc {text(20, 260, 'Terms of sale')}", "Terms of sale"),
        (spread("ABCDE", 330), "A B C D E"),
        (spread("YNYYNY", 330), "Y N Y Y N Y"),
        (spread("314159", 330), "3 1 4 1 5 9"),
        (text(20, 260, "Q W E R T Y"), "Q W E R T Y"),
    ],
)
def test_a_letter_spaced_heading_is_words_and_a_row_of_letters_is_not(read, content, says):
    assert read(content).text == says


def test_a_word_that_is_struck_out_in_a_scan_is_so_in_its_scanners_text(read):
    image = scan("Pets are never allowed")
    ImageDraw.Draw(image).line((107, 35, 166, 35), 0, 2)
    words = zip((20, 70, 108, 169), ("Pets", "are", "never", "allowed"), strict=True)
    content = "q 360 0 0 120 0 0 cm /P Do Q 3 Tr " + "".join(text(x, 78, each, 22) for x, each in words)
    got = read(content, objects=[picture(image)], resources=f"/XObject<</P {FIRST} 0 R>>")
    assert got.text == "Pets are [struck out: never] allowed"
