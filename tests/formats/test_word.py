"""A Word document's text means what the document means."""

import pytest

from evaluations.formats.documents import extract
from evaluations.formats.documents.structure import read_structure
from evaluations.formats.documents.word import read_word
from evaluations.formats.documents.word.numbering import write_number
from evaluations.templatetags.structure import structured
from tests.formats.test_structure import Drawn
from tests.formats.word_files import control, docx, field, item, level, math, p, r, style, tbl, tc, tr
from tests.shared import SHARED, needs_shared

HIDDEN, STRUCK = "<vanish/>", "<strike/>"
UP, DOWN = '<vertAlign val="superscript"/>', '<vertAlign val="subscript"/>'
PICTURE = '<r><drawing><inline><docPr descr="secret.png"/><graphic><pic/></graphic></inline></drawing></r>'
CLAUSES = (
    '<abstractNum abstractNumId="0">'
    + level(0, "upperRoman", "Article %1", '<pStyle val="Article"/>')
    + level(1, "decimal", "%1.%2", '<isLgl/><pStyle val="Clause"/>')
    + level(2, "lowerLetter", "(%3)")
    + '</abstractNum><num numId="1"><abstractNumId val="0"/></num><num numId="2"><abstractNumId val="0"/></num>'
    + '<num numId="3"><abstractNumId val="0"/><lvlOverride ilvl="0"><startOverride val="1"/></lvlOverride></num>'
)


@pytest.fixture
def read(tmp_path):
    """Reads a document, and checks that its structure is drawn over exactly its text."""

    def read(*blocks, **parts):
        found = read_word(docx(tmp_path / "a.docx", "".join(blocks), **parts))
        assert read_structure(found.structure, len(found.text)) == found.structure
        assert Drawn(structured(found.text, found.structure)).text == found.text
        return found

    return read


def drawn(found):
    return Drawn(structured(found.text, found.structure))


@needs_shared
def test_a_form_keeps_its_meaning():
    assert extract(SHARED / "faults/documents/docx-meaning-changed/form.docx").text.splitlines() == [
        "No audit was done.",
        "Pets are [struck out: not] allowed.",
        "Insured: ☐ Yes ☒ No",
        "Licensed: ☐ Yes ☑ No",
        "Dose: 5 µg",
        "Count: 10⁶",
        "Share: ½",
    ]


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        ([r("a"), r("b", HIDDEN), r("c", '<vanish val="0"/>'), r("d", "<webHidden/>")], "acd"),
        ([r("is "), r("no", STRUCK), r("t ", "<dstrike/><b/>"), r("due")], "is [struck out: not] due"),
        (["10", r("-", UP), r("6", f"{UP}<b/>"), " H", r("2", DOWN), "O"], "10⁻⁶ H₂O"),
        (["1", r("st", UP), " C", r("max", DOWN), " e", r("k", UP), r("t", UP)], "1st C_(max) e^(kt)"),
        (["10", r("3", '<position val="8"/>'), " ", r("4", '<position val="8"/>')], "10³ 4"),
        (["5 ", r("m", '<rFonts ascii="Symbol"/>'), "g ", r("\uf0a3 \uf0b1", '<rFonts ascii="Symbol"/>')], "5 µg ≤ ±"),
        (['<r><sym font="Wingdings 2" char="F052"/></r>', r("oý", '<rFonts ascii="Wingdings"/>')], "☑☐☒"),
        (["5 ", field(r'SYMBOL 109 \f "Symbol"'), "g"], "5 µg"),
        (["B", "<r><noBreakHyphen/></r>", "12 con", "<r><softHyphen/></r>", "tract"], "B-12 contract"),
        ([control('<checkbox><checked val="1"/></checkbox>', r("Y")), control("<checkbox/>", r("N")), "!"], "☒☐!"),
        ([field("FORMCHECKBOX", form='<checkBox><default val="1"/></checkBox>')], "☒"),
        ([field("FORMCHECKBOX", form='<checkBox><default val="1"/><checked val="0"/></checkBox>')], "☐"),
        (
            [field("FORMDROPDOWN", form='<ddList><result val="1"/><listEntry val="A"/><listEntry val="B"/></ddList>')],
            "B",
        ),
        ([field("FORMTEXT", r("14 May"), form='<textInput><default val="never"/></textInput>')], "14 May"),
        ([control('<dropDownList><listItem value="Low"/></dropDownList>', r("High"))], "High"),
        ([control("<showingPlcHdr/>", r("Approved")), "."], "[not filled in: Approved]."),
        ([field(f"<r><instrText>IF </instrText></r>{field('REF a', r('secret'))}", r("due"))], "due"),
        (["See ", field('XE "secret"'), f'<fldSimple instr="REF a">{r("4.2")}</fldSimple>'], "See 4.2"),
        ([f'<ins author="Zelda">{r("new")}</ins><del><r><delText>old</delText></r></del>'], "new"),
        ([f"<moveFrom>{r('a')}</moveFrom>", "b", f"<moveTo>{r('a')}</moveTo>"], "ba"),
        ([r("shown", f"<rPrChange><rPr>{HIDDEN}{STRUCK}</rPr></rPrChange>")], "shown"),
        (["By ", r("Zel", '<highlight val="black"/>'), r("da", '<highlight val="black"/>')], "By [blacked out]"),
        (["a", r("key", '<color val="FFFFFF"/>'), r("b", '<color val="FFFFFF"/><shd fill="003366"/>')], "a b"),
    ],
)
def test_words(read, runs, text):
    assert read(p(*runs)).text == text


def test_styles_hide_and_strike_and_two_kinds_of_style_cancel_out(read):
    styles = style("Key", HIDDEN) + style("Note", base="Key") + style("Old", STRUCK) + style("Loop", base="Loop")
    found = read(
        p("secret", layout='<pStyle val="Note"/>'),
        p("a", r("secret", '<rStyle val="Note"/>'), r("b", '<rStyle val="Old"/>'), layout='<pStyle val="Loop"/>'),
        p(r("c", '<rStyle val="Key"/>'), r("d", '<vanish val="false"/>'), "secret", layout='<pStyle val="Key"/>'),
        tbl(tr("secret", layout="<hidden/>"), tr("secret", layout="<del/>"), tr("e")),
        tbl('<tblPr><tblStyle val="Key"/></tblPr>', tr("secret")),
        styles=styles,
    )
    assert found.text == "a[struck out: b]\ncd\ne"


@pytest.mark.parametrize(
    ("equation", "text"),
    [
        (r("2") + math("f", num="3", den="7"), "2 3/7"),
        (math("f", num="a+b", den="2c") + r("x"), "((a+b)/(2c))x"),
        (math("f", num=math("f", num="a", den="b"), den="c"), "(a/b)/c"),
        (math("sSup", e="x", sup="2") + r("+") + math("sSubSup", e="y", sub="k", sup="a+1"), "x²+y_(k)^(a+1)"),
        (math("rad", deg="3", e="x+1") + r("+2"), "³√(x+1)+2"),
        (math("nary", '<chr val="∑"/>', sub="k=1", sup="n", e="k"), "∑_(k=1)ⁿ k"),
        (math("d", '<begChr val="["/>', e="0,1"), "[0,1)"),
        (r("2") + math("func", fName="sin", e="x"), "2 sin(x)"),
        (f"<m><mr><e>{r('1')}</e><e>{r('2')}</e></mr><mr><e>{r('3')}</e><e>{r('4')}</e></mr></m>", "1, 2; 3, 4"),
        (r("x") + r("=7", HIDDEN) + f"<del>{r('+1')}</del>" + math("phant", '<show val="0"/>', e="9"), "x"),
    ],
)
def test_equations(read, equation, text):
    assert read(p(f"<oMath>{equation}</oMath>")).text == text


def test_clauses_are_numbered_as_word_numbers_them(read):
    styles = style("Article", layout='<outlineLvl val="0"/><numPr><numId val="1"/></numPr>')
    styles += style("Clause", layout='<numPr><numId val="1"/></numPr>')
    found = read(
        p("Fees", layout='<pStyle val="Article"/>'),
        p("Pay", layout='<pStyle val="Clause"/>'),
        item("now", 2),
        item(f"<del>{r('gone')}</del>", 2, more="<rPr><del/></rPr>"),
        item(r("unseen", HIDDEN), 2, more=f"<rPr>{HIDDEN}</rPr>"),
        item("in full", 2),
        p("Plain", layout='<pStyle val="Clause"/><numPr><numId val="0"/></numPr>'),
        item("Term", of=2),
        item("Years", 1),
        item("two", 2),
        item("Annex", of=3),
        item("Rates", of=3),
        styles=styles,
        numbering=CLAUSES,
    )
    assert found.text.splitlines() == [
        *("Article I Fees", "1.1 Pay", "(a) now", "(b) in full", "Plain", "Article II Term", "2.1 Years", "(a) two"),
        *("Article I Annex", "Article II Rates"),
    ]
    assert drawn(found).shown_in("h3") == ["Article I Fees"]
    assert [each.splitlines()[0] for each in drawn(found).shown_in("ul")] == ["1.1 Pay", "Article II Term"]


def test_a_bullet_that_is_a_box_stays_one(read):
    fonts = [f'<rPr><rFonts ascii="{font}"/></rPr>' for font in ("Symbol", "Wingdings")]
    levels = level(0, "bullet", "\uf0b7", fonts[0]) + level(1, "bullet", "\uf0fe", fonts[1])
    numbering = f'<abstractNum abstractNumId="0">{levels}</abstractNum><num numId="1"><abstractNumId val="0"/></num>'
    assert read(item("a"), item("b", 1), numbering=numbering).text == "• a\n☑ b"


def test_number_formats():
    forms = [(28, "lowerLetter"), (49, "lowerRoman"), (7, "decimalZero"), (22, "ordinal"), (21, "chineseCounting")]
    assert [write_number(*each) for each in forms] == ["bb", "xlix", "07", "22nd", "二十一"]


def test_a_deleted_paragraph_mark_joins_two_paragraphs(read):
    assert read(p("It is ", layout="<rPr><del/></rPr>"), p("due."), p("Next")).text == "It is due.\nNext"


def test_merged_and_nested_cells_keep_their_columns(read):
    found = read(
        tbl(
            tr(tc("Item", layout='<gridSpan val="2"/>'), "Fee", layout="<tblHeader/>"),
            tr(tc("Boats", layout='<vMerge val="restart"/>'), tc("small", "old"), "5"),
            tr(tc("unseen", layout="<vMerge/>"), tc(), tc(tbl(tr("a", "6"), tr("b", "7")), "net")),
            tr(control("<checkbox/>", tc("x")), "8", layout='<gridBefore val="1"/>'),
        )
    )
    assert found.text.splitlines() == ["Item\t\tFee", "Boats\tsmall old\t5", "\t\ta | 6 ; b | 7 ;  net", "\t☐\t8"]
    html = structured(found.text, found.structure)
    assert '<th colspan="2"><p>Item</p>' in html
    assert '<td rowspan="2"><p>Boats</p>' in html
    assert html.count("<table>") == 2


def test_notes_are_numbered_by_place_and_only_if_their_mark_shows(read):
    def mark(note, kind="footnote", look=UP):
        return f'<r><rPr>{look}</rPr><{kind}Reference id="{note}"/></r>'

    notes = "".join(
        f'<footnote id="{n}">{p(text)}</footnote>' for n, text in [(2, " Net."), (3, "secret"), (9, "VAT.")]
    )
    found = read(
        p("5", mark(9), " or 6", mark(3, look=HIDDEN), mark(2), mark(2, "endnote")),
        footnotes=notes,
        endnotes=f'<endnote id="2">{p("Last.")}</endnote>',
    )
    assert found.text == "5[1] or 6[2][e1]\n\n[1] VAT.\n[2] Net.\n\n[e1] Last."


def test_only_headers_and_footers_that_a_page_shows(read):
    kinds = [("header", "default", 1), ("header", "first", 2), ("footer", "default", 1), ("footer", "even", 2)]
    section = "".join(f'<{kind}Reference type="{pages}" id="{kind}{n}"/>' for kind, pages, n in kinds)
    watermark = '<r><pict><shape><textpath string="DRAFT"/></shape></pict></r>'
    parts = {"header1": p(watermark), "header2": p("Cover"), "footer1": p("Void"), "footer2": p("secret")}
    expected = "[written across the page: DRAFT]\n\nBody\n\nVoid"
    assert read(p("Body"), f"<sectPr>{section}</sectPr>", **parts).text == expected
    assert read(p("Body"), f"<sectPr>{section}<titlePg/></sectPr>", **parts).text == f"Cover\n\n{expected}"


def test_a_text_box_is_read_once_after_its_paragraph(read):
    box = f"<txbxContent>{p('Boxed')}</txbxContent>"
    forms = (
        f'<Choice Requires="wps"><drawing><wsp>{box}</wsp></drawing></Choice><Fallback><pict>{box}</pict></Fallback>'
    )
    unseen = f'<r><drawing><anchor><docPr hidden="1"/><wsp>{box}</wsp></anchor></drawing></r>'
    found = read(p("It is ", f"<r><AlternateContent>{forms}</AlternateContent></r>", unseen, "due."))
    assert (found.text, found.omissions) == ("It is due.\nBoxed", ())


def test_right_to_left_text_keeps_its_order_and_its_direction(read):
    found = read(p(r("ABC "), r("שלום עולם", "<rtl/>"), layout="<bidi/>"))
    assert structured(found.text, found.structure) == '<p dir="rtl">ABC שלום עולם</p>'


def test_what_a_text_cannot_hold_is_named_without_its_words(read):
    found = read(
        p("a", PICTURE, PICTURE, "<r><drawing><chart/></drawing></r>", '<r><sym font="Odd" char="F041"/></r>'),
        p('<r><object><OLEObject ProgID="Equation.3"/></object></r>', f"<del>{r('secret')}</del>"),
        '<altChunk id="a"/>',
        comments=f'<comment author="Zelda">{p("secret")}</comment>',
    )
    assert found.text == "a[picture][picture][chart]\ufffd\n[equation]"
    assert found.omissions == (
        *("2 pictures", "1 chart", "1 symbol", "1 equation", "words that tracked changes delete"),
        *("1 embedded document", "1 comment"),
    )


def test_pictures_under_a_letterhead_are_not_a_text(read):
    section = '<sectPr><headerReference id="header1"/></sectPr>'
    assert "only pictures" in read(p(PICTURE), section, header1=p("Acme")).failure


def test_endless_nesting_is_damage(tmp_path):
    assert "damaged" in extract(docx(tmp_path / "a.docx", "<sdt>" * 5_000 + "</sdt>" * 5_000)).failure
