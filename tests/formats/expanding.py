"""Small files that expand hugely."""

import zipfile
import zlib
from pathlib import Path

import xlsxwriter

MEGABYTE = 1 << 20


def stray_workbook(path: Path, address: str) -> Path:
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["case", "text"])
        sheet.write_row("A2", ["one", "A text."])
        sheet.write("C3", "stray")
    # XlsxWriter would step through every row on the way there.
    return rewrite(path, {b'<row r="3"': b'<row r="%d"' % int(address.lstrip("ADFUX")), b"C3": address.encode()})


def repeating_workbook(path: Path, rows: int) -> Path:
    """Each row has one and the same shared string, of a megabyte."""
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write_column("A1", ["text", *["repeated"] * rows])
    return rewrite(path, {b"repeated": b"a" * MEGABYTE})


def long_docx(path: Path, megabytes: int, paragraph: bytes = b"<w:p><w:r><w:t>Some words.</w:t></w:r></w:p>") -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("word/document.xml", "w") as part:
        part.write(b'<w:document xmlns:w="w"><w:body>')
        for _ in range(megabytes):
            part.write(paragraph * (MEGABYTE // len(paragraph)))
        part.write(b"<w:p><w:r><w:t>The end.</w:t></w:r></w:p></w:body></w:document>")
    return path


def dense_pdf(path: Path, megabytes: int) -> Path:
    """One page that draws the same square again and again."""
    packer, square = zlib.compressobj(), b"0 0 9 9 re f\n"
    drawing = b"".join(packer.compress(square * (MEGABYTE // len(square))) for _ in range(megabytes)) + packer.flush()
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R>>",
        b"<</Length %d/Filter/FlateDecode>>\nstream\n%s\nendstream" % (len(drawing), drawing),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    path.write_bytes(b"%PDF-1.4\n" + body + b"trailer\n<</Root 1 0 R>>\n%%EOF\n")
    return path


def rewrite(path: Path, changes: dict[bytes, bytes]) -> Path:
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            for old, new in changes.items() if "sheet1" in name or "sharedStrings" in name else ():
                content = content.replace(old, new)
            archive.writestr(name, content)
    return path
