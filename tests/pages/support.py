"""Small PDFs whose every word's place is known, and studies that hold them."""

from random import Random
from typing import NamedTuple

from evaluations.importers.folder import import_folder
from tests.cast import Team, write_study
from tests.shared import SHARED

PDFS = SHARED / "formats" / "pdf"
WIDTH, HEIGHT, SIZE = 600, 800, 11
# Courier's letters are all this wide.
LETTER = 0.6 * SIZE


class Placed(NamedTuple):
    """A word, and its middle in fractions of the displayed page."""

    text: str
    page: int
    x: float
    y: float


def pdf(contents, page_keys="", outline=(), info=""):
    """A PDF with a page for each content stream. `outline` has titles with their pages, and `info` is its metadata."""
    count = len(contents)
    pages, entries = [6 + 2 * n for n in range(count)], [6 + 2 * count + n for n in range(len(outline))]
    ends = f"/First {entries[0]} 0 R /Last {entries[-1]} 0 R" if outline else ""
    objects = [
        "<< /Type /Catalog /Pages 2 0 R /Outlines 4 0 R >>",
        f"<< /Type /Pages /Count {count} /Kids [{' '.join(f'{n} 0 R' for n in pages)}] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Courier >>",
        f"<< /Type /Outlines {ends} >>",
        f"<< {info} >>",
    ]
    for number, content in zip(pages, contents, strict=True):
        fixed = f"/Parent 2 0 R /MediaBox [0 0 {WIDTH} {HEIGHT}] /Resources << /Font << /F 3 0 R >> >>"
        objects.append(f"<< /Type /Page {fixed} /Contents {number + 1} 0 R {page_keys} >>")
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
    for number, (title, page) in zip(entries, outline, strict=True):
        later = f"/Next {number + 1} 0 R" if number < entries[-1] else ""
        objects.append(f"<< /Title ({title}) /Parent 4 0 R /Dest [{pages[page - 1]} 0 R /Fit] {later} >>")
    body, offsets = "%PDF-1.4\n", []
    for number, each in enumerate(objects, 1):
        offsets.append(len(body))
        body += f"{number} 0 obj\n{each}\nendobj\n"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n" + "".join(f"{at:010} 00000 n \n" for at in offsets)
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R /Info 5 0 R >>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + trailer).encode()


def line(text, x=60, y=700):
    return f"BT /F {SIZE} Tf {x} {y} Td ({text}) Tj ET\n"


def worded_pdf(seed, pages=1, columns=1, rotation=0, lines=14, page_keys="", **rest):
    """A PDF of words that are all different, and those words in reading order."""
    random, placed, contents = Random(seed), [], []
    for page in range(1, pages + 1):
        contents.append("")
        for column in range(columns):
            for row in range(lines):
                left, y, text = 60 + 260 * column, 700 - 16 * row, ""
                while len(text) < (22 if columns > 1 else 58):
                    word = "".join(random.choices("abcdefghijklmnopqrstuvwxyz", k=random.randint(2, 6)))
                    word += str(len(placed))
                    across, down = (left + LETTER * (len(text) + len(word) / 2)) / WIDTH, 1 - (y + SIZE / 4) / HEIGHT
                    for _ in range(rotation // 90):
                        across, down = 1 - down, across
                    placed.append(Placed(word, page, across, down))
                    text += f"{word} "
                contents[-1] += line(text.strip(), left, y)
    return pdf(contents, f"/Rotate {rotation} {page_keys}", **rest), placed


def team_with(parent, files, **contents):
    """The cast of a study with a case for each of these files, by name. The cases are c0, c1 and so on."""
    folder = write_study(parent, cases=[{"case": f"c{n}", "file": name} for n, name in enumerate(files)], **contents)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return Team(import_folder(folder, accept_masking=True).study)
